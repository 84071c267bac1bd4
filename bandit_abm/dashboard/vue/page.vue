<template>
  <div class="bandit" :class="{ folded, embedded: in_notebook }" :aria-busy="String(busy)" @pointerdown.capture="press" @click.capture="click">
    <header>
      <button class="icon" aria-label="Show or hide the set-up" title="Show or hide the set-up"
        :aria-expanded="String(!folded)" @click="folded = !folded"><i class="mdi mdi-menu"></i></button>
      <h1>Bandit populations</h1>
      <nav role="tablist">
        <button role="tab" :aria-selected="String(view === 'watch')" @click="open('watch')">Watch</button>
        <button role="tab" :aria-selected="String(view === 'compare')" @click="open('compare')">Compare</button>
      </nav>
      <p v-if="form && form.story">{{ form.story }}</p>
    </header>
    <template v-if="form">
      <bandit-setup v-show="!folded" :form="form" :act="act"></bandit-setup>
      <main :key="view">
        <p v-if="form.story" class="intro">{{ form.story }}</p>
        <bandit-watch v-if="view === 'watch'" :scene="scene" :frame="frame" :problem="form.problem" :speed="speed"
          :late="late" :act="act" @speed="speed = $event"></bandit-watch>
        <bandit-compare v-else :form="form" :progress="progress" :reports="reports" :failure="failure"
          :doing="doing" :cancelled="cancelled" :act="act"></bandit-compare>
      </main>
    </template>
    <p v-if="late" class="banner warn toast" role="status">Waiting for the server…</p>
    <p v-else-if="notice" class="banner bad toast" role="alert" @click="notice = ''">{{ notice }}</p>
  </div>
</template>

<script>
const NARROW = matchMedia("(max-width: 759px)"); // where the set-up covers the view, as in base.css
const PATIENCE = 3000; // milliseconds, before a request is sent again
const LONGEST_PRESS = 3000; // since a release can go unseen

module.exports = {
  data() {
    const results = { progress: null, doing: "", reports: [], failure: "", cancelled: false };
    const fromServer = { form: null, scene: null, frame: null, speed: 30, view: "watch", notice: "", ...results };
    return { ...fromServer, folded: NARROW.matches, busy: false, late: false };
  },
  created() {
    this.queue = []; // the first request is with the server
    this.views = {}; // that have arrived, and are not shown yet
    this.waiting = [];
    this.act("show");
    window.banditECharts = this.loadCharts(); // for chart.vue, since ipyvue lets a page provide nothing to its parts
  },
  beforeDestroy() {
    clearTimeout(this.retry);
  },
  methods: {
    // Asks the server's Tab for an action, and gives its reply once the page shows it. With none, it only waits.
    async act(action, ...values) {
      if (!action) return this.settled();
      const buffers = values.at(-1) instanceof ArrayBuffer ? [values.pop()] : undefined;
      const request = { message: [String(Math.random()), action, ...values], buffers };
      this.busy = true;
      if (this.queue.push(request) === 1) this.send();
      await this.settled();
      return request.reply;
    },
    async loadCharts() {
      const path = "echarts@5.4.0/dist/echarts.min.js";
      if (!this.in_notebook) return new Promise((resolve) => requirejs([`${window.solara.cdn}/${path}`], resolve));
      const exports = {};
      new Function("exports", "module", new TextDecoder().decode((await this.act("echarts")).bytes))(exports, {});
      return exports;
    },
    // Ends when the page shows all that has been asked for.
    async settled() {
      if (this.busy) await new Promise((resolve) => this.waiting.push(resolve));
      await this.$nextTick();
    },
    // A request or its reply may be lost with the connection.
    send(patience = PATIENCE) {
      this.retry = setTimeout(() => {
        this.late = true;
        this.send(Math.min(2 * patience, 5 * PATIENCE));
      }, patience);
      this.request(this.queue[0].message, this.queue[0].buffers);
    },
    jupyter_reply(ticket, text, buffers) {
      if (ticket !== this.queue[0]?.message[0]) return;
      clearTimeout(this.retry);
      this.late = false;
      const { save, refusal, bytes, ...views } = (this.queue.shift().reply = { ...JSON.parse(text), bytes: buffers?.[0] });
      Object.assign(this.views, views);
      if (save) this.save(save, bytes);
      if (this.queue.length) this.send();
      else this.show();
    },
    // Not while more is on its way, or a control would jump back. Not in mid-click, or a button would move away.
    show() {
      if (this.queue.length || (this.pressed && (this.views.form || this.views.reports))) return;
      // Frozen, so that Vue does not watch every point of every curve.
      for (const [name, value] of Object.entries(this.views)) this[name] = Object.freeze(value);
      this.views = {};
      this.busy = false;
      for (const resolve of this.waiting.splice(0)) resolve();
    },
    press(event) {
      if (event.target.closest("select")) return; // its list takes the release
      const press = (this.pressed = new AbortController());
      const release = () => {
        press.abort();
        if (this.pressed === press) this.pressed = null;
        this.show();
      };
      for (const type of ["pointerup", "pointercancel"]) {
        addEventListener(type, () => setTimeout(release), { signal: press.signal });
      }
      setTimeout(release, LONGEST_PRESS);
    },
    click(event) {
      const button = event.target.closest("button");
      if (!button) return;
      // The second half of a double click would undo the first, or hit whatever has taken the button's place.
      if (event.detail > 1 && !button.matches(".repeats")) return event.stopPropagation();
      this.notice = "";
      // Safari leaves the focus in the field, whose text would then not count.
      if (document.activeElement.matches("input, textarea")) document.activeElement.blur();
    },
    open(view) {
      this.view = view;
      this.folded ||= NARROW.matches;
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
