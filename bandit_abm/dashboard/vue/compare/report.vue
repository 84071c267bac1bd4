<template>
  <div class="report" :class="{ pinned: report.pinned }">
    <div class="heading">
      <h3>{{ report.pinned ? "Pinned" : "Latest results" }}<span v-if="report.differs"> · {{ report.differs }}</span></h3>
      <bandit-copy v-if="report.command !== command" :text="report.command" label="Copy their command" :act="act">
      </bandit-copy>
      <button v-if="report.pinned" @click="act('unpin')"><i class="mdi mdi-pin-off" aria-hidden="true"></i>Unpin</button>
      <button v-else title="Keep these results, and draw the next ones beside them" @click="act('pin')">
        <i class="mdi mdi-pin" aria-hidden="true"></i>Pin
      </button>
    </div>
    <section class="card verdict">
      <p v-for="line in verdict" :class="{ detail: line.startsWith(' '), price: line.startsWith('    ') }">{{ line }}</p>
      <button v-if="verdict !== report.verdict" class="link" @click="whole = true">Show the whole verdict</button>
      <p v-for="note in report.notes" class="note">{{ note }}</p>
    </section>
    <bandit-ranking :report="report" :act="act"></bandit-ranking>
    <bandit-legend :keys="report.legend" lines></bandit-legend>
    <div class="panels" :class="{ four: report.panels.length === 4, crowded: report.legend.length > 5 }">
      <bandit-panel v-for="panel in report.panels" :key="panel.key" :panel="panel"></bandit-panel>
    </div>
    <div class="downloads">
      <button v-for="name in report.downloads" @click="act('download', name, report.pinned)">
        <i class="mdi mdi-download" aria-hidden="true"></i>{{ name }}
      </button>
    </div>
  </div>
</template>

<script>
const LINES = 7; // of a verdict, so that it leaves room for the table

module.exports = {
  props: ["report", "command", "act"],
  data() {
    return { whole: false };
  },
  computed: {
    verdict() {
      const lines = this.report.verdict;
      if (this.whole || lines.length <= LINES + 1) return lines;
      return lines.slice(0, lines[LINES - 1].endsWith(":") ? LINES - 1 : LINES);
    },
  },
};
</script>
