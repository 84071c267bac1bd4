<template>
  <div class="control wide payoffs" :class="{ wrong: control.error }">
    <p class="about">{{ control.name }}: what the row earns against the column</p>
    <div class="cells" :style="{ '--arms': cells.length }">
      <span></span>
      <span v-for="(_, c) in cells" :title="name(c)">{{ name(c) }}</span>
      <template v-for="(row, r) in cells">
        <span :title="name(r)">{{ name(r) }}</span>
        <bandit-control v-for="(text, c) in row" :key="r + ' ' + c" class="count" :label="`${name(r)} against ${name(c)}`"
          :control="{ text, options: [] }" @edit="set(r, c, $event)"></bandit-control>
      </template>
    </div>
    <button class="link repeats" :disabled="cells.length >= most" @click="resize(1)">+ Add an arm</button>
    <button class="link" :disabled="cells.length <= 2" @click="resize(-1)">Remove the last</button>
    <p v-if="control.error" class="error-text" role="alert">{{ control.error }}</p>
  </div>
</template>

<script>
module.exports = {
  props: ["control"],
  inheritAttrs: false, // it stands where a plain control would, and needs fewer of its settings
  data() {
    return { cells: [], most: 8 };
  },
  watch: {
    control: {
      immediate: true,
      handler({ text, default: usual }) {
        this.cells = JSON.parse(text || usual || '[[""]]');
      },
    },
  },
  methods: {
    name(arm) {
      return this.control.names[arm] ?? arm;
    },
    // The cells change here at once, since the next edit may come before the reply.
    send(cells) {
      this.cells = cells;
      return this.$listeners.edit(JSON.stringify(cells));
    },
    set(r, c, text) {
      return this.send(this.cells.map((row, i) => row.map((cell, j) => (i === r && j === c ? text : cell))));
    },
    resize(more) {
      const arms = [...Array(this.cells.length + more).keys()];
      this.send(arms.map((r) => arms.map((c) => this.cells[r]?.[c] ?? "0")));
    },
  },
};
</script>
