<template>
  <section class="card panel" :class="panel.key">
    <h3>{{ panel.title }} <slot></slot></h3>
    <p v-if="panel.context" class="context" :title="panel.context">{{ panel.lead }} <b>{{ panel.context }}</b></p>
    <p v-if="panel.story" class="story">{{ panel.story }}</p>
    <bandit-legend v-if="panel.keys" class="small" :keys="panel.keys"></bandit-legend>
    <bandit-chart :option="panel.option" :title="panel.title" @pick="(...bar) => $emit('pick', ...bar)"></bandit-chart>
    <p v-if="panel.note" class="note">{{ panel.note }}</p>
  </section>
</template>

<script>
module.exports = { props: ["panel"] };
</script>
