<template>
  <footer class="command">
    <code>{{ text }}</code>
    <bandit-copy :text="text" label="Copy the command" :act="act"></bandit-copy>
  </footer>
</template>

<script>
module.exports = { props: ["text", "act"] };
</script>
