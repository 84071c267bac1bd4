<template>
  <div class="report">
    <bandit-legend :keys="report.legend" lines></bandit-legend>
    <div class="panels">
      <bandit-panel v-for="panel in report.panels" :key="panel.key" :panel="panel"></bandit-panel>
    </div>
    <section class="card verdict">
      <p v-for="line in report.verdict" :class="{ detail: line.startsWith(' ') }">{{ line }}</p>
      <p v-for="note in report.notes" class="note">{{ note }}</p>
    </section>
    <section class="card ranking">
      <table :class="{ wide: report.headings.length > 5 }">
        <thead>
          <tr><th v-for="heading in report.headings">{{ heading }}</th><th>watch a run</th></tr>
        </thead>
        <tbody>
          <tr v-for="row in report.rows" :class="{ member: !row.population }">
            <td>{{ row.cells[0] }}</td>
            <td class="name" :style="{ borderLeftColor: row.color }">{{ row.cells[1] }}</td>
            <td v-for="cell in row.cells.slice(2)"><b>{{ cell.split(" ")[0] }}</b> <small>{{ cell.replace(/^\S+/, "") }}</small></td>
            <td class="replays">
              <template v-if="row.population">
                <button v-for="which in ['best', 'median', 'worst']" class="link"
                  @click="act('replay', row.population, which)">{{ which }}</button>
                <input aria-label="Run number" placeholder="no." title="A run's number, from 0. Press Enter."
                  @keydown.enter="act('replay', row.population, $event.target.value.trim())">
              </template>
            </td>
          </tr>
        </tbody>
      </table>
      <p class="note">{{ report.caption }}</p>
    </section>
    <div class="downloads">
      <button v-for="name in report.downloads" @click="act('download', name)">
        <i class="mdi mdi-download" aria-hidden="true"></i>{{ name }}
      </button>
    </div>
  </div>
</template>

<script>
module.exports = { props: ["report", "act"] };
</script>
