<template>
  <section class="card ranking">
    <table :class="{ wide: report.headings.length > 5 }">
      <thead>
        <tr><th v-for="heading in report.headings">{{ heading }}</th><th>watch a run</th></tr>
      </thead>
      <tbody>
        <tr v-for="row in report.rows" :class="{ member: !row.population }">
          <td class="rank">{{ row.cells[0] }}</td>
          <td class="name" :title="row.population">
            <bandit-mark v-if="row.look" :look="row.look" line></bandit-mark> {{ row.cells[1] }}
            <span v-if="row.size" class="size">{{ row.size }}</span>
          </td>
          <td v-for="(cell, i) in row.cells.slice(2)" :data-heading="report.headings[i + 2]">
            <b>{{ cell.split(" ")[0] }}</b> <small>{{ cell.replace(/^\S+/, "") }}</small>
          </td>
          <td v-if="row.population" class="replays">
            <button v-for="which in ['best', 'median', 'worst']" class="link" @click="replay(row, which)">{{ which }}</button>
            <input aria-label="Run number" placeholder="no." title="A run's number, from 0. Press Enter."
              @keydown.enter="replay(row, $event.target.value.trim())">
            <p v-if="refused === row" class="error-text" role="alert">{{ refusal }}</p>
          </td>
        </tr>
      </tbody>
    </table>
    <p class="note">{{ report.caption }}</p>
  </section>
</template>

<script>
module.exports = {
  props: ["report", "act"],
  data() {
    return { refused: null, refusal: "" };
  },
  methods: {
    async replay(row, which) {
      this.refusal = (await this.act("replay", row.population, which, this.report.pinned)).refusal;
      this.refused = this.refusal ? row : null;
    },
  },
};
</script>
