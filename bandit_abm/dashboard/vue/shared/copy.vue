<template>
  <button class="link" @click="copy">{{ copied === text ? "Copied" : label }}</button>
</template>

<script>
module.exports = {
  props: ["text", "label", "act"],
  data() {
    return { copied: null };
  },
  methods: {
    async copy() {
      await this.act(); // this very click may have sent an edit
      const text = this.text;
      await navigator.clipboard.writeText(text);
      this.copied = text;
    },
  },
};
</script>
