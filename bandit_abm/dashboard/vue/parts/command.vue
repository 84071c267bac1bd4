<template>
  <footer class="command">
    <code>{{ text }}</code>
    <bandit-copy :text="text" label="Copy the command"></bandit-copy>
  </footer>
</template>

<script>
module.exports = { props: ["text"] };
</script>
