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
      <bandit-control class="metric" :control="form.question.rank_by" label="rank by" hint="automatic"
        @edit="act('ask', 'rank_by', $event)"></bandit-control>
      <button class="main" @click="act('compare')">Run</button>
    </div>
    <p v-if="form.problem" class="banner warn">The set-up is not ready: {{ form.problem }}</p>
    <p v-else-if="form.refusal" class="banner bad" role="alert">Cannot run: {{ form.refusal }}</p>
    <p v-if="failure" class="banner bad" role="alert">The comparison stopped. {{ failure }}</p>
    <p v-if="cancelled" class="banner" role="status">
      The comparison was cancelled.{{ latest ? " These are the results from before it." : "" }}
    </p>
    <div v-if="running" class="card running">
      <h3>{{ progress ? Math.floor(100 * progress) + "% done" : "Getting ready" }}</h3>
      <progress v-if="progress" :value="progress"></progress>
      <progress v-else></progress>
      <button @click="act('cancel')">Cancel</button>
      <p class="note">{{ doing }}</p>
    </div>
    <p v-if="latest && latest.key !== form.key" class="banner warn stale">
      The settings or files have changed since these results.{{ running ? "" : " Press Run for new ones." }}
    </p>

    <div v-if="latest" class="reports" :class="{ paired: reports.length > 1 }">
      <bandit-report v-for="(report, i) in reports" :key="i" :report="report" :command="form.command" :act="act">
      </bandit-report>
    </div>
    <div v-else class="card empty">
      <i class="mdi mdi-chart-line"></i>
      <h3>One run can be luck. Many runs give an answer.</h3>
      <p v-if="form.planned.length">Each of these plays the same arms, run after run:</p>
      <ul><li v-for="label in form.planned">{{ label }}</li></ul>
    </div>
    <bandit-command v-if="form.command" :text="form.command" :act="act"></bandit-command>
  </div>
</template>

<script>
module.exports = {
  props: ["form", "progress", "doing", "reports", "failure", "cancelled", "act"],
  computed: {
    latest() {
      return this.reports.at(-1);
    },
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
