<template>
  <div class="watch" :data-step="frame.step">
    <div class="dock">
      <div class="toolbar">
        <button class="main" @click="playing ? pause() : play()">
          <i class="mdi" :class="playing ? 'mdi-pause' : 'mdi-play'" aria-hidden="true"></i>
          {{ !playing ? "Play" : late ? "Waiting" : "Pause" }}
        </button>
        <!-- Never disabled, since the click may come with an edit that starts a new run. -->
        <button class="repeats" :class="{ spent: frame.ended }" @click="pause(); act('advance', 1, true)">
          <i class="mdi mdi-skip-next" aria-hidden="true"></i>Step
        </button>
        <button @click="pause(); act('reset')"><i class="mdi mdi-replay" aria-hidden="true"></i>Reset</button>
        <label class="speed">
          <input type="range" aria-label="Speed" min="0" :max="speeds.length - 1" :value="speeds.indexOf(speed)"
            @input="$emit('speed', speeds[$event.target.value])">
          {{ speed === speeds[speeds.length - 1] ? "Top speed" : speed.toLocaleString("en") + (speed > 1 ? " steps/s" : " step/s") }}
        </label>
        <dl class="totals">
          <div>
            <dt>step</dt>
            <dd>{{ [frame.step, scene.last_step || []].flat().map((n) => n.toLocaleString("en")).join(" of ") }}</dd>
          </div>
          <div v-for="(value, name) in frame.totals" :class="name"><dt>{{ name }}</dt><dd>{{ value }}</dd></div>
        </dl>
      </div>
      <bandit-legend :keys="scene.legend"></bandit-legend>
    </div>
    <p v-if="frame.error" class="banner bad" role="alert">{{ frame.error }}</p>
    <p v-if="scene.replay" class="banner replay">
      <span>{{ scene.replay }}</span>
      <button class="link" @click="act('rebuild')">Back to the set-up's run</button>
    </p>
    <p v-if="problem" class="banner warn">This is still the last good set-up. In the new one: {{ problem }}</p>
    <ul v-if="scene.long_names.length" class="legend small arm-key" aria-label="The arms' names">
      <li v-for="(name, arm) in scene.long_names"><b>{{ arm }}</b> {{ name }}</li>
    </ul>
    <div v-for="(panels, row) in frame.rows" class="panels"
      :class="{ upper: row === 0, four: panels.length + (row === 0 && !!scene.network) === 4 }">
      <bandit-network v-if="row === 0 && scene.network" :scene="scene" :frame="frame" @choose="act('choose', $event)">
      </bandit-network>
      <bandit-panel v-for="panel in panels" :key="panel.key" :panel="panel"
        @pick="(group, arm) => panel.key === 'crowd' && chooseOn(group, arm)">
        <bandit-agents v-if="panel.key === 'closeup'" :scene="scene" :groups="frame.groups" :stopped="frame.stopped"
          :chosen="frame.chosen" @choose="act('choose', $event)">
        </bandit-agents>
      </bandit-panel>
    </div>
    <bandit-command :text="scene.command" :act="act"></bandit-command>
  </div>
</template>

<script>
const SPEEDS = [1, 3, 10, 30, 100, 300, 1000, 3000, 1e6];
const SLOW = 3; // steps a second, up to which each choice can be read

module.exports = {
  props: ["scene", "frame", "problem", "speed", "late", "act"],
  data() {
    return { playing: null, speeds: SPEEDS };
  },
  beforeDestroy() {
    this.pause();
  },
  methods: {
    pause() {
      this.playing = null;
    },
    // Each click takes the next of the group's agents on that arm.
    chooseOn(group, arm) {
      const { groups, pulled, chosen } = this.frame;
      const there = [...pulled.keys()].filter((i) => pulled[i] === arm && (groups || this.scene.groups)[i] === group);
      if (there.length) this.act("choose", there.find((i) => i > chosen) ?? there[0]);
    },
    // The browser asks for steps only when it has drawn the last ones, so nothing queues up or races.
    async play() {
      const turn = (this.playing = Symbol());
      await this.act(); // this very click may have sent an edit
      if (this.frame.ended) await this.act("reset");
      const scene = this.scene;
      let owed = 1;
      let then = performance.now();
      while (this.playing === turn) {
        if (this.frame.ended || this.scene !== scene) return this.pause();
        if (owed >= 1) await this.act("advance", Math.floor(owed), this.speed <= SLOW);
        await new Promise(requestAnimationFrame);
        await this.act();
        const now = performance.now();
        owed = (owed % 1) + this.speed * Math.min((now - then) / 1000, 0.25);
        then = now;
      }
    },
  },
};
</script>
