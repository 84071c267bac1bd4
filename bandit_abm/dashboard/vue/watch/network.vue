<template>
  <section class="card panel network" :class="{ labelled: net.labelled }">
    <h3>The network</h3>
    <div class="stage">
      <div class="square" :style="{ '--node': net.size + (net.labelled ? 'cqmin' : '%') }">
        <svg viewBox="0 0 100 100" preserveAspectRatio="none"><path :d="net.edges" :opacity="net.opacity"></path></svg>
        <b class="ring" :style="places[frame.chosen]"></b>
        <b v-for="agent in frame.born" :key="frame.step + ' ' + agent" class="birth" :style="places[agent]"></b>
        <bandit-node v-for="(mark, agent) in marks" :key="agent" :mark="mark[groups[agent]]" :name="net.names[agent] || 'Agent ' + (agent + 1)"
          :color="net.colors[frame.pulled[agent]]" @click.native="$emit('choose', agent)"></bandit-node>
        <span v-for="(name, agent) in net.labelled ? net.names : []" :style="labels[agent]">{{ name }}</span>
      </div>
    </div>
    <bandit-legend v-if="keys.length <= 12" class="small" :keys="keys"></bandit-legend>
    <p class="note">{{ net.about }} Coloured by the arm pulled. {{ frame.groups ? "A halo is a birth." : "" }} Click an agent.</p>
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
    groups() {
      return this.frame.groups || this.scene.groups;
    },
    // Each node's mark for each group, since a birth may change its group.
    marks() {
      return this.places.map((place) => this.scene.legend.map(({ shape }) => Object.freeze({ ...place, ...shape })));
    },
    // Near an edge, a name leans inwards, so that it stays in the panel.
    labels() {
      return this.places.map((place) => Object.freeze({ ...place, translate: `-${place.left} 0` }));
    },
    keys() {
      return this.scene.arms.map((label, arm) => ({ label, color: this.net.colors[arm], shape: { borderRadius: "50%" } }));
    },
  },
};
</script>
