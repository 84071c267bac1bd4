<template>
  <div class="compare">
    <div class="card question">
      <bandit-control v-for="name in ['runs', 'steps']" :key="name" class="number" :control="form.question[name]"
        @edit="act('ask', name, $event)"></bandit-control>
      <div class="flags">
        <bandit-control :control="form.question.alone" label="Each group on its own" @edit="act('ask', 'alone', $event)">
        </bandit-control>
        <bandit-control :control="form.question.together" label="All groups together"
          @edit="act('ask', 'together', $event)"></bandit-control>
      </div>
      <bandit-control class="others" :control="form.question.others" label="more populations, one on each line" lines
        hint="such as 5*ucb(c=1) + 5*greedy" @edit="act('ask', 'others', $event)"></bandit-control>
      <button v-if="running" @click="act('cancel')">Cancel</button>
      <button v-else class="main" @click="act('compare')">Run</button>
    </div>
    <p v-if="form.problem" class="banner warn">The set-up is not ready: {{ form.problem }}</p>
    <p v-else-if="form.refusal" class="banner bad" role="alert">Cannot run: {{ form.refusal }}</p>
    <p v-else-if="report && form.command && report.command !== form.command" class="banner warn">
      The settings have changed since these results. Press Run for new ones.
    </p>
    <p v-if="failure" class="banner bad" role="alert">The comparison stopped. {{ failure }}</p>

    <bandit-report v-if="report" :report="report" :act="act"></bandit-report>
    <div v-else class="card empty">
      <template v-if="running">
        <h3>{{ progress ? Math.floor(100 * progress) + "% done" : "Getting ready" }}</h3>
        <progress v-if="progress" :value="progress"></progress>
        <progress v-else></progress>
        <p>A rule is compiled the first time that it is used, which takes several seconds.</p>
      </template>
      <template v-else>
        <i class="mdi mdi-chart-line"></i>
        <h3>One run can be luck. Many runs give an answer.</h3>
        <p v-if="form.planned.length">Press Run, and each of these plays the same arms, run after run:</p>
        <ul><li v-for="label in form.planned">{{ label }}</li></ul>
      </template>
    </div>
    <bandit-command v-if="report || form.command" :text="(report || form).command"></bandit-command>
  </div>
</template>

<script>
module.exports = {
  props: ["form", "progress", "report", "failure", "act"],
  computed: {
    running() {
      return this.progress !== null;
    },
  },
  mounted() {
    this.timer = setInterval(async () => {
      if (!this.running || this.asking) return;
      this.asking = true;
      await this.act("poll");
      this.asking = false;
    }, 150);
  },
  beforeDestroy() {
    clearInterval(this.timer);
  },
};
</script>
