<template>
  <aside>
    <section>
      <h2>Preset</h2>
      <select aria-label="Preset" @change="act('preset', $event.target.value)">
        <option v-for="name in form.presets" :key="name" :value="name" :selected="name === form.preset">{{ name }}</option>
      </select>
    </section>

    <section>
      <h2>
        Population
        <button class="link repeats" :disabled="!form.may_add" @click="act('add_group')">+ Add a group</button>
      </h2>
      <bandit-choice v-for="group in form.groups" :key="group.number" class="group"
        :style="{ borderLeftColor: group.color }" :choice="group.rule" :owner="'rule' + group.number" label="Rule" folds :act="act">
        <template v-slot:before>
          <bandit-control class="count" :control="{ ...group.members.count, error: '' }"
            :class="{ wrong: group.members.count.error }" @edit="act('edit', 'members' + group.number, 'count', $event)">
          </bandit-control>
        </template>
        <template v-slot:after>
          <button class="icon" aria-label="Remove the group" title="Remove the group" :disabled="form.groups.length === 1"
            @click="act('remove_group', group.number)"><i class="mdi mdi-close"></i></button>
        </template>
        <template v-slot:default="{ open }">
          <bandit-control v-if="open || group.members.label.text" :control="{ ...group.members.label, wide: false }"
            @edit="act('edit', 'members' + group.number, 'label', $event)"></bandit-control>
          <bandit-control v-if="(open && form.evolution.name !== 'none') || group.members.cost.text" :control="group.members.cost"
            @edit="act('edit', 'members' + group.number, 'cost', $event)"></bandit-control>
          <bandit-choice v-if="group.until && (open || group.until.name !== 'none')" class="until" :choice="group.until"
            :owner="'until' + group.number" label="until" :act="act">
            <template v-slot:before><span title="The test that ends its experiment">until</span></template>
          </bandit-choice>
          <p v-if="group.members.count.error" class="error-text" role="alert">{{ group.members.count.error }}</p>
        </template>
      </bandit-choice>
      <p v-if="form.error" class="error-text" role="alert">{{ form.error }}</p>
    </section>

    <section v-for="part in parts" :key="part.title" :aria-label="part.title" :class="{ inline: part.owner }">
      <h2>{{ part.title }}</h2>
      <bandit-choice v-if="part.owner" :choice="form[part.owner]" :owner="part.owner" :label="part.title"
        :limit="form.upload_bytes" :act="act">
        <bandit-control v-for="name in part.settings" :key="name" :control="form.settings[name]"
          @edit="act('edit', 'settings', name, $event)"></bandit-control>
        <template v-slot:remedy>
          <button v-if="part.owner === 'network' && form.network.error && form.nodes" class="link"
            @click="act('fill_network')">Make the population {{ form.nodes }} agents</button>
        </template>
      </bandit-choice>
      <div v-else class="controls">
        <bandit-control v-for="name in part.settings" :key="name" :control="{ ...form.settings[name], wide: false }"
          @edit="act('edit', 'settings', name, $event)"></bandit-control>
      </div>
    </section>
  </aside>
</template>

<script>
module.exports = {
  props: ["form", "act"],
  computed: {
    parts() {
      const { draws_means, users_arms, arms, network, settings } = this.form;
      const gaussian = arms.name === "gaussian";
      // A setting that these arms do not use is hidden, unless it holds a value that must be cleared.
      const used = { num_arms: draws_means, mean_reward: draws_means && (gaussian || users_arms), std_dev: users_arms };
      return [
        { title: "Arms", owner: "arms", settings: Object.keys(used).filter((name) => used[name] || settings[name].text) },
        { title: "Drift", owner: "drift", settings: [] },
        { title: "Network", owner: "network", settings: network.name !== "none" || settings.placement.text ? ["placement"] : [] },
        { title: "Evolution", owner: "evolution", settings: [] },
        { title: "Rewards", settings: ["delay", "batch", "collisions"] },
        { title: "Run", settings: ["seed", "run", "horizon", ...(settings.stop_at.text ? ["stop_at"] : [])] },
      ];
    },
  },
};
</script>
