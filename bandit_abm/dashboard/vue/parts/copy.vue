<template>
  <button class="link" @click="copy">{{ copied === text ? "Copied" : label }}</button>
</template>

<script>
module.exports = {
  props: ["text", "label"],
  inject: ["settled"],
  data() {
    return { copied: null };
  },
  methods: {
    async copy() {
      await this.settled(); // this very click may have sent an edit
      const text = this.text;
      await navigator.clipboard.writeText(text);
      this.copied = text;
    },
  },
};
</script>
