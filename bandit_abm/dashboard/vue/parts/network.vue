<template>
  <section class="card panel network">
    <h3>The network</h3>
    <div class="stage">
      <div class="square" :style="{ '--node': net.size + '%' }">
        <svg viewBox="0 0 100 100"><path :d="net.edges" :opacity="net.opacity"></path></svg>
        <b class="ring" :style="places[frame.chosen]"></b>
        <i v-for="(place, agent) in places" :class="scene.legend[scene.groups[agent]].symbol"
          :style="[place, { color: net.colors[frame.pulled[agent]] || '#b8c2cc' }]" :title="'Agent ' + (agent + 1)"
          @click="$emit('choose', agent)"></i>
      </div>
    </div>
    <bandit-legend v-if="keys.length <= 12" class="small" :keys="keys"></bandit-legend>
    <p class="note">Coloured by the arm pulled. Click an agent.</p>
  </section>
</template>

<script>
module.exports = {
  props: ["scene", "frame"],
  computed: {
    net() {
      return this.scene.network;
    },
    places() {
      return this.net.nodes.map(([x, y]) => Object.freeze({ left: x + "%", top: y + "%" }));
    },
    keys() {
      return this.scene.arms.map((label, arm) => ({ label, color: this.net.colors[arm], symbol: "circle" }));
    },
  },
};
</script>
