<template>
  <footer class="command">
    <code :title="text">{{ text }}</code>
    <button class="link" @click="copy">{{ copied === text ? "Copied" : "Copy the command" }}</button>
  </footer>
</template>

<script>
module.exports = {
  props: ["text"],
  data() {
    return { copied: null };
  },
  methods: {
    async copy() {
      await navigator.clipboard.writeText(this.text);
      this.copied = this.text;
    },
  },
};
</script>
