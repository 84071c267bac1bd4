<template>
  <div class="choice">
    <div class="pick">
      <slot name="before"></slot>
      <select :aria-label="label" :title="choice.about" @change="pick($event.target.value)">
        <option v-for="name in choice.names" :value="name" :selected="name === choice.name">{{ name }}</option>
      </select>
      <button v-if="folds" class="icon" aria-label="All parameters" title="All parameters" :aria-expanded="String(open)"
        @click="open = !open"><i class="mdi" :class="open ? 'mdi-chevron-up' : 'mdi-tune'"></i></button>
      <slot name="after"></slot>
    </div>
    <p v-if="choice.about && (open || !folds)" class="about">{{ choice.about }}</p>
    <p v-if="choice.rule && open" class="about">Rule: {{ choice.rule }}</p>
    <label v-if="choice.takes_upload" class="upload" @dragover.prevent @drop.prevent="upload($event.dataTransfer.files[0])">
      <i class="mdi mdi-upload"></i> {{ reading ? `Reading ${reading.name}…` : choice.file || "Choose a file, or drop one here" }}
      <input type="file" :aria-label="label + ' file'" @change="upload($event.target.files[0]); $event.target.value = ''">
    </label>
    <div class="controls">
      <component :is="control.grid ? 'bandit-grid' : 'bandit-control'" v-for="control in shown" :key="choice.name + control.name" :control="control"
        :lines="control.lines" :label="control.lines ? control.name + ', a line for each segment' : ''"
        :hint="control.hint || (control.name === 'means' ? 'drawn in each run, or 0.2, 0.5, …' : control.options.length || control.wide ? '' : 'optional')"
        @edit="act('edit', owner, control.name, $event)"></component>
      <slot :open="open"></slot>
    </div>
    <p v-if="unread || choice.error" class="error-text" role="alert">{{ unread || choice.error }}</p>
    <slot name="remedy"></slot>
    <pre v-if="choice.summary" class="summary">{{ choice.summary }}</pre>
  </div>
</template>

<script>
const CHUNK = 4e6; // well under the size of message that the server takes

module.exports = {
  props: { choice: Object, owner: String, label: String, folds: Boolean, limit: Number, act: Function },
  data() {
    return { open: false, reading: null, unread: "" };
  },
  computed: {
    shown() {
      return this.choice.controls.filter((control) => !this.folds || this.open || control.text || control.error);
    },
  },
  methods: {
    pick(name) {
      this.open = this.folds;
      this.act("pick", this.owner, name);
    },
    // A later file takes the place of one that is still on its way.
    async upload(file) {
      if (!file) return;
      this.reading = file;
      this.unread = "";
      try {
        // The server refuses a file that is too large from its size alone.
        const end = file.size > this.limit ? 0 : file.size;
        for (let offset = 0; offset === 0 || offset < end; offset += CHUNK) {
          const chunk = await file.slice(offset, Math.min(end, offset + CHUNK)).arrayBuffer();
          if (this.reading !== file) return;
          await this.act("upload", this.owner, file.name, file.size, offset, chunk);
        }
      } catch {
        this.unread = `${file.name} cannot be opened. Choose a file that is not a folder, and not being changed.`;
      } finally {
        if (this.reading === file) this.reading = null;
      }
    },
  },
};
</script>
