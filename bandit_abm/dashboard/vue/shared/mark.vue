<template>
  <span class="mark" :class="{ stroke: line || !look.shape, shaped: look.shape, dashed: look.dashed }"
    :style="{ color: look.color }">
    <i v-if="look.shape" :style="look.shape"></i>
  </span>
</template>

<script>
module.exports = { props: { look: Object, line: Boolean } };
</script>
