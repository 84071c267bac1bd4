<template>
  <div class="bandit" :class="{ folded }" :aria-busy="String(pending > 0)">
    <header>
      <button class="icon" aria-label="Show or hide the set-up" title="Show or hide the set-up" @click="folded = !folded">
        <i class="mdi mdi-menu"></i>
      </button>
      <h1>Bandit populations</h1>
      <nav role="tablist">
        <button role="tab" :aria-selected="String(view === 'watch')" @click="view = 'watch'">Watch</button>
        <button role="tab" :aria-selected="String(view === 'compare')" @click="view = 'compare'">Compare</button>
      </nav>
      <p v-if="form" :title="form.story">{{ form.story }}</p>
    </header>
    <template v-if="form">
      <bandit-setup v-show="!folded" :form="form" :act="act"></bandit-setup>
      <main>
        <p v-if="notice" class="banner bad" role="alert">{{ notice }}</p>
        <bandit-watch v-if="view === 'watch'" :scene="scene" :frame="frame" :problem="form.problem" :speed="speed"
          :act="act" @speed="speed = $event"></bandit-watch>
        <bandit-compare v-else :form="form" :progress="progress" :report="report" :failure="failure" :act="act">
        </bandit-compare>
      </main>
    </template>
  </div>
</template>

<script>
module.exports = {
  data() {
    const fromServer = { form: null, scene: null, frame: null, progress: null, report: null, failure: "", speed: 30 };
    return { ...fromServer, view: "watch", notice: "", folded: false, pending: 0 };
  },
  created() {
    this.sent = 0;
    this.waiting = [];
    this.act("show");
  },
  methods: {
    // Asks the server's Tab for an action. Replies come in the order of the requests.
    act(action, ...values) {
      const buffers = values.at(-1) instanceof ArrayBuffer ? [values.pop()] : undefined;
      this.request([++this.sent, action, ...values], buffers);
      this.pending += 1;
      return new Promise((resolve) => this.waiting.push(resolve));
    },
    jupyter_reply(number, text, buffers) {
      const { save, ...views } = JSON.parse(text);
      this.notice = "";
      // Frozen, so that Vue does not watch every point of every curve.
      for (const [name, value] of Object.entries(views)) this[name] = Object.freeze(value);
      if (save) this.save(save, buffers[0]);
      // Earlier requests whose replies were lost with the connection end here too.
      this.pending = this.sent - number;
      while (this.waiting.length > this.pending) this.waiting.shift()();
    },
    save(name, bytes) {
      const link = document.createElement("a");
      link.href = URL.createObjectURL(new Blob([bytes]));
      link.download = name;
      link.click();
      setTimeout(() => URL.revokeObjectURL(link.href), 10000);
    },
  },
};
</script>
