<template>
  <ul class="legend">
    <li v-for="key in keys"><bandit-mark :look="key" :line="lines"></bandit-mark>{{ key.label }}</li>
  </ul>
</template>

<script>
module.exports = { props: { keys: Array, lines: Boolean } };
</script>
