<template>
  <ul class="legend">
    <li v-for="key in keys" :title="key.label">
      <i :class="[lines ? 'stroke' : key.symbol || 'stroke', { dashed: key.dashed }]" :style="{ color: key.color }"></i>
      <span>{{ key.label }}</span>
    </li>
  </ul>
</template>

<script>
module.exports = { props: { keys: Array, lines: Boolean } };
</script>
