<template>
  <div class="control" :class="{ wide: control.wide || control.text.length > 15 || control.error, wrong: control.error }">
    <label v-if="control.flag" class="flag">
      <input type="checkbox" :checked="shown === 'True'" @change="$emit('edit', $event.target.checked ? 'True' : 'False')">
      {{ label || control.name }}
    </label>
    <label v-else>
      <span>{{ label || control.name }}</span>
      <select v-if="control.options.length" :aria-label="label || control.name"
        @change="$emit('edit', $event.target.value)">
        <option v-for="option in control.options" :value="option" :selected="option === shown">{{ option || hint }}</option>
      </select>
      <textarea v-else-if="lines" v-model="draft" :rows="draft.split('\n').length" :placeholder="hint"
        spellcheck="false" @input="typing = true" @change="commit" @blur="commit"></textarea>
      <input v-else v-model="draft" :placeholder="control.default || hint" :title="draft" spellcheck="false"
        :aria-invalid="String(!!control.error)" @input="typing = true" @change="commit" @blur="commit">
    </label>
    <p v-if="control.error" class="error-text" role="alert">{{ control.error }}</p>
  </div>
</template>

<script>
module.exports = {
  props: { control: Object, label: String, hint: String, lines: Boolean },
  data() {
    return { draft: this.control.text, typing: false };
  },
  computed: {
    shown() {
      return this.control.text || this.control.default;
    },
  },
  watch: {
    // A reply must not overwrite what has been typed since.
    control({ text }) {
      if (!this.typing && !this.sending) this.draft = text;
    },
  },
  methods: {
    async commit() {
      if (!this.typing) return;
      this.typing = false;
      this.sending = true;
      await this.$listeners.edit(this.draft); // unlike $emit, this waits for the reply
      this.sending = false;
      if (!this.typing) this.draft = this.control.text;
    },
  },
};
</script>
