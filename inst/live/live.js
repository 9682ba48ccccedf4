// Draws the run that R describes in data.js; see R/history-page.R. The charting library writes its
// labels as HTML, so it gets none of the user's text, which only ever goes into `textContent`.
"use strict";

// Some viewers move a page's scripts to another address, so the data is sought beside this file.
const dataAddress = new URL("data.js", document.currentScript.src).href;
const panels = new Map();
let run = null;
let lastText = "";

const byId = (id) => document.getElementById(id);
const formatCount = (x) => x.toLocaleString("en-US");
const formatTick = (x) => (x >= 1e6 ? `${formatCount(x / 1e6)}M` : formatCount(x));

function formatValue(x) {
  const rounded = Number(x.toPrecision(4));
  const size = Math.abs(rounded);
  return size >= 1e6 || (size > 0 && size < 1e-4) ? rounded.toExponential() : String(rounded);
}

function nearestIndex(xs, x) {
  return xs.reduce((best, each, i) => (Math.abs(each - x) <= Math.abs(xs[best] - x) ? i : best), 0);
}

// Returns the rows that the library takes: a step, and then each line's value or null.
function asRows(lines) {
  const rows = new Map();
  lines.forEach((line, column) => {
    line.x.forEach((x, i) => {
      if (!rows.has(x)) rows.set(x, [x, ...lines.map(() => null)]);
      rows.get(x)[column + 1] = line.y[i];
    });
  });
  return [...rows.values()].sort((a, b) => a[0] - b[0]);
}

// The library's own padding cuts off the ends of a log scale.
function valueRange(lines, isLog) {
  const values = lines.flatMap((line) => line.y).map((y) => (isLog ? Math.log(y) : y));
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const margin = 0.06 * (high - low || Math.abs(high) || 1);
  return [low - margin, high + margin].map((y) => (isLog ? Math.exp(y) : y));
}

function drawMark(canvas, area, chart) {
  if (run.mark === null) return;
  const x = Math.round(chart.toDomXCoord(run.mark));
  for (let y = area.y; y < area.y + area.h; y += 7) {
    canvas.fillStyle = "#555";
    canvas.fillRect(x, y, 1, 4);
  }
}

class Panel {
  constructor(name) {
    this.element = byId("panel").content.firstElementChild.cloneNode(true);
    this.element.querySelector("h2").textContent = name;
    this.logBox = this.element.querySelector("input");
    this.logBox.onchange = () => {
      this.chosenLog = this.logBox.checked;
      this.draw();
    };
    this.hovered = null;
  }

  // Shows each line's value nearest to the pointer, or else its last one.
  showValues() {
    const values = this.element.querySelector(".values");
    values.textContent = "";
    const add = (text, colour) => {
      const span = values.appendChild(document.createElement("span"));
      span.textContent = text;
      span.style.color = colour;
    };
    if (this.hovered !== null) add(`${run.axis} ${formatCount(this.hovered)}`, "#666");
    for (const line of this.data.lines.filter((each) => each.label !== "batch")) {
      const i = this.hovered === null ? line.x.length - 1 : nearestIndex(line.x, this.hovered);
      add(`${line.label} ${formatValue(line.y[i])}`, line.colour);
    }
  }

  hover(x) {
    this.hovered = x;
    this.showValues();
  }

  draw(steps = this.steps) {
    const { lines, isPositive, suitsLog } = this.data;
    this.steps = steps;
    this.logBox.disabled = !isPositive;
    this.logBox.checked = isPositive && (this.chosenLog === undefined ? suitsLog : this.chosenLog);
    const options = {
      labels: ["x", ...lines.map((line) => line.label)],
      colors: lines.map((line) => line.colour),
      logscale: this.logBox.checked,
      dateWindow: steps,
      valueRange: valueRange(lines, this.logBox.checked),
      series: {},
    };
    for (const { label, x } of lines) {
      const isSparse = x.length === 1 || (x.length <= 60 && !["batch", "training"].includes(label));
      options.series[label] = { drawPoints: isSparse, strokeWidth: label === "batch" ? 1 : 1.6 };
    }
    if (this.chart) {
      this.chart.updateOptions({ file: asRows(lines), ...options });
    } else {
      this.chart = new Dygraph(this.element.querySelector(".chart"), asRows(lines), {
        ...options,
        connectSeparatedPoints: true, showLabelsOnHighlight: false, interactionModel: {},
        pointSize: 2, gridLineColor: "#e4e8ee", axisLineColor: "#999", axisLabelFontSize: 11,
        underlayCallback: drawMark,
        highlightCallback: (event, x) => this.hover(x),
        unhighlightCallback: () => this.hover(null),
        axes: {
          x: { axisLabelFormatter: formatTick, pixelsPerLabel: 55 },
          y: { axisLabelFormatter: formatValue, axisLabelWidth: 46, pixelsPerLabel: 20 },
        },
      });
    }
    this.chart.resize();
    this.showValues();
  }
}

// data.js calls this.
function showRun(latest) {
  const text = JSON.stringify(latest);
  if (text === lastText) return;
  lastText = text;
  run = latest;
  byId("title").textContent = run.title;
  byId("progress").textContent = run.progress;
  byId("notes").textContent = run.notes.join(" \u00b7 ");
  byId("done").style.width = `${100 * Math.min(run.share, 1)}%`;
  run.panels.forEach((data, place) => {
    if (!panels.has(data.name)) {
      panels.set(data.name, new Panel(data.name));
      const list = byId("panels");
      list.insertBefore(panels.get(data.name).element, list.children[place] || null);
    }
    panels.get(data.name).data = data;
  });
  // All panels span the same steps, and are drawn only once each has its place on the page.
  const lines = run.panels.flatMap((data) => data.lines);
  const first = Math.min(...lines.map((line) => line.x[0]));
  const last = Math.max(first + 1, ...lines.map((line) => line.x[line.x.length - 1]));
  panels.forEach((panel) => panel.draw([first, last]));
}

function poll() {
  const script = document.createElement("script");
  script.charset = "utf-8";
  script.src = `${dataAddress}?${Date.now()}`;
  script.onload = script.onerror = () => {
    script.remove();
    if (run === null || !run.isOver) setTimeout(poll, 400);
  };
  document.head.appendChild(script);
}

poll();
