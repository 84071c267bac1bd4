<template>
  <div class="chart" role="img" :aria-label="title"></div>
</template>

<script>
const GREY = "#5d6b7a";
const FORMATS = {}; // slow to make

function written(value, percent, digits, largest = value) {
  const clean = Math.abs(value) < 1e-14 ? 0 : value * (percent ? 100 : 1);
  const notation = Math.abs(largest) >= 1e12 ? "scientific" : Math.abs(largest) >= 1e4 ? "compact" : "standard";
  const key = notation + digits;
  FORMATS[key] ??= new Intl.NumberFormat("en", { maximumSignificantDigits: digits, notation });
  return FORMATS[key].format(clean) + (percent ? "%" : "");
}

// Built from nodes, since ECharts would take a string for HTML.
function tooltip(found, percent) {
  const box = document.createElement("div");
  const add = (text, color) => {
    const row = box.appendChild(document.createElement("div"));
    row.textContent = text;
    if (color) row.style.cssText = `border-left: 4px solid ${color}; padding-left: 6px`;
  };
  if (!Array.isArray(found)) add(found.name);
  else add(found[0].name || `Step ${found[0].value[0].toLocaleString("en")}`);
  for (const each of Array.isArray(found) ? found : []) {
    const value = [each.value].flat().pop();
    add(`${each.seriesName}: ${value === null ? "no value" : written(value, percent, 4)}`, each.color);
  }
  return box;
}

// Polygons and lines in the axes' units.
function drawn({ shapes, ...series }) {
  const renderItem = (_, api) => ({
    type: "group",
    $mergeChildren: false, // or an empty list would leave the last shapes in place
    children: shapes.map(({ points, style }) => ({
      type: style.fill ? "polygon" : "polyline",
      shape: { points: points.map((point) => api.coord(point)) },
      style: { fill: "none", ...style },
    })),
  });
  return { ...series, renderItem, data: [[0, 0]], clip: true, silent: true, tooltip: { show: false } };
}

// Marks and lines grow with the text, for a projector.
function enlarged(series, scale) {
  if (series.type === "scatter") return { ...series, symbolSize: scale * series.symbolSize };
  if (series.type !== "line") return series;
  // A value between two gaps has no line, so it gets a dot.
  const known = (i) => series.data[i]?.[1] != null;
  const lone = (_, i) => known(i) && !known(i - 1) && !known(i + 1);
  const showSymbol = series.data.some(lone);
  const symbolSize = showSymbol ? (value, { dataIndex }) => 4 * scale * lone(value, dataIndex) : 4;
  return { ...series, showSymbol, symbolSize, lineStyle: { ...series.lineStyle, width: scale * series.lineStyle.width } };
}

// A few arms are all named, aslant if they would touch. Of many, ECharts names those that fit.
function armLabels({ data: names, tags, unknown = [] }, fontSize, width) {
  const longest = 0.6 * fontSize * Math.max(...tags.map((tag) => tag.length));
  const room = (width - 5 * fontSize) / tags.length;
  const few = tags.length <= 12;
  const rotate = !few || longest <= room ? 0 : room > 3 * fontSize ? 45 : 90;
  const tag = (arm) => tags[arm] + (!unknown[arm] ? "" : rotate ? " ?" : "\n?");
  // Left to itself, ECharts takes a line's height from a Chinese character, which a computer may have no font for.
  return { rotate, lineHeight: 1.1 * fontSize, formatter: (name) => tag(names.indexOf(name)), interval: few ? 0 : "auto", hideOverlap: !few };
}

function completed(option, fontSize, width) {
  const labels = (axis) =>
    axis.type === "category"
      ? armLabels(axis, fontSize, width)
      : { formatter: (value) => written(value, axis.percent, 7, Math.max(axis.max, -axis.min)) };
  const dressed = (axis) => ({
    ...axis,
    nameLocation: "middle",
    nameGap: 1.8 * fontSize,
    nameTextStyle: { color: GREY, fontSize },
    axisLabel: { color: GREY, fontSize, hideOverlap: true, ...labels(axis) },
  });
  const formatter = (found) => tooltip(found, option.yAxis.percent);
  return {
    animation: false,
    textStyle: { fontFamily: "Roboto, sans-serif" },
    grid: { left: 4, right: 1.4 * fontSize, top: 10, bottom: option.xAxis.name ? 1.6 * fontSize : 6, containLabel: true },
    tooltip: { ...option.tooltip, formatter, confine: true, className: "tip", transitionDuration: 0 },
    xAxis: [option.xAxis].flat().map(dressed),
    yAxis: dressed(option.yAxis),
    series: option.series.map((series) => (series.shapes ? drawn(series) : enlarged(series, fontSize / 11.5))),
  };
}

module.exports = {
  props: ["option", "title"],
  mounted() {
    window.banditECharts.then((echarts) => {
      if (this.gone) return;
      this.chart = echarts.init(this.$el);
      this.chart.on("click", ({ seriesIndex, dataIndex }) => this.$emit("pick", seriesIndex, dataIndex));
      this.observer = new ResizeObserver(() => {
        this.size = [parseFloat(getComputedStyle(this.$el).fontSize), this.$el.clientWidth];
        this.chart.resize();
        this.draw();
      });
      this.observer.observe(this.$el);
    });
  },
  beforeDestroy() {
    this.gone = true;
    this.observer?.disconnect();
    this.chart?.dispose();
  },
  watch: {
    option() {
      this.draw();
    },
  },
  methods: {
    draw() {
      if (!this.size?.[1]) return; // not yet, or no longer, on screen
      const option = completed(this.option, ...this.size);
      // Merging is quicker, and keeps an open tooltip, but would leave old series behind.
      const outline = option.series.map((series) => series.type + series.name).join();
      this.chart.setOption(option, outline !== this.outline);
      this.outline = outline;
    },
  },
};
</script>
