<template>
  <select aria-label="Agent" @change="$emit('choose', Number($event.target.value))">
    <option v-for="(group, agent) in groups || scene.groups" :value="agent" :selected="agent === chosen">
      {{ scene.network && scene.network.names[agent] || agent + 1 }} · {{ scene.legend[group].label }}
      {{ stopped[agent] === "1" ? "(stopped)" : "" }}
    </option>
  </select>
</template>

<script>
// A part of its own, so that hundreds of options are not drawn again at every step.
module.exports = { props: ["scene", "groups", "stopped", "chosen"] };
</script>
