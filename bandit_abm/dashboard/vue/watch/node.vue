<template>
  <i :title="name" :style="[mark, { color: color || '#b8c2cc' }]"></i>
</template>

<script>
// A part of its own, so that only the nodes whose arm has changed are styled again.
module.exports = { props: ["mark", "name", "color"] };
</script>
