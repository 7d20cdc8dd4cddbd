// Steps and the machine over the whole run, on one axis of time.

import { h, responsive, svg } from "stoker/lib/dom.js";
import { duration, inUnit } from "stoker/lib/format.js";
import { colourOf, legend } from "stoker/lib/ledger.js";
import { plot, SERIES } from "stoker/lib/plot.js";
import { timeTicks } from "stoker/lib/ticks.js";
import { withTip } from "stoker/lib/tooltip.js";

/** @import {Counter, Detail, Span, StepColumn} from "stoker/report/types.js" */
/** @import {Axis} from "stoker/lib/plot.js" */

const PHASES = [
  "forward",
  "backward",
  "optimizer",
  "communication",
  "data",
  "other",
  "gc",
  "checkpoint",
  "evaluation",
];

/** Each panel's title, and the counters that it draws. @type {[string, RegExp][]} */
const PANELS = [
  ["GPU", /^(computing|utilization|SMs? Active.*)$/],
  ["CPU, where 100% is one core", /^(job|process) CPU$/],
  ["GPU memory", /^memory (used|allocated|reserved|allocated since the start)$/],
  ["Host memory", /^(job|process) resident memory$/],
  ["Power", /^power$/],
  ["Disk", /^job (read from|written to) disk$/],
];

/** @param {StepColumn} column */
const meanOf = (column) => (column.end - column.begin) / column.count;

/** @param {StepColumn} column */
const nameOf = ({ first, count }) =>
  count > 1 ? `Steps ${first} to ${first + count - 1}` : `Step ${first}`;

/**
 * @param {StepColumn[]} columns
 * @param {number} width
 * @param {Axis} across
 * @param {(span: Span) => unknown} show
 */
function stepChart(columns, width, across, show) {
  const steady = columns.filter((column) => column.steady);
  const means = (steady.length ? steady : columns).map(meanOf).sort((a, b) => a - b);
  // One very slow step would flatten the rest.
  const high = 1.1 * Math.min(means[means.length - 1], 8 * means[means.length >> 1]);
  const chart = plot("Step time by phase", width, 200, across, { low: 0, high, ticks: timeTicks });
  const reached = columns.map(() => 0);
  for (const phase of PHASES) {
    const boxes = columns.map((column, i) => {
      const bottom = chart.y(reached[i]);
      const time = column.phases[phase] ?? 0;
      reached[i] = Math.min(high, reached[i] + time / column.count);
      const [left, right] = [chart.x(column.begin), chart.x(column.end)];
      const gap = right - left > 5 ? 1 : 0;
      return time ? `M${left} ${bottom}V${chart.y(reached[i])}H${right - gap}V${bottom}z` : "";
    });
    chart.root.append(svg("path", { d: boxes.join(""), style: `fill:${colourOf(phase)}` }));
  }
  for (const column of columns.filter((one) => meanOf(one) > high)) {
    chart.write("▲", { x: chart.x((column.begin + column.end) / 2), y: 8 });
  }
  const columnAt = (/** @type {number} */ x) => {
    const at = chart.valueAt(x);
    return columns.find((column) => column.begin <= at && at < column.end);
  };
  withTip(chart.root, (x) => {
    const column = columnAt(x);
    if (!column) return null;
    const parts = Object.entries(column.phases).sort((a, b) => b[1] - a[1]);
    return [
      `${nameOf(column)}: ${duration(meanOf(column))}${column.steady ? "" : " (warm-up)"}`,
      ...parts.map(([phase, time]) => `${phase} ${duration(time / column.count)}`),
    ];
  });
  chart.root.classList.add("clickable");
  chart.root.addEventListener("click", (/** @type {any} */ event) => {
    const column = columnAt(event.clientX - chart.root.getBoundingClientRect().left);
    if (column) show({ begin: column.begin, end: column.end });
  });
  return chart.root;
}

/** @param {string} title @param {Counter[]} counters @param {number} width @param {Axis} across */
function counterChart(title, counters, width, across) {
  const { unit } = counters[0];
  const values = counters.flatMap((counter) => counter.values);
  const least = { "%": 100, "bytes/s": 1e6 }[unit] ?? Number.MIN_VALUE;
  const chart = plot(title, width, across.unlabelled ? 76 : 110, across, {
    low: Math.min(0, ...values),
    high: Math.max(least, ...values),
    spell: (value) => inUnit(value, unit),
  });
  const inside = (/** @type {number} */ at) => Math.max(across.low, Math.min(across.high, at));
  for (const [i, { at, values: own, sampled }] of counters.entries()) {
    /** @type {[number, number][]} */
    const points = own.flatMap((value, j) => [
      [inside(sampled ? (at[j - 1] ?? across.low) : at[j]), value],
      [inside(sampled ? at[j] : (at[j + 1] ?? at[j])), value],
    ]);
    chart.line(points, SERIES[i % SERIES.length]);
  }
  withTip(chart.root, (x) => {
    const now = chart.valueAt(x);
    const lines = counters.map((counter) => {
      const next = counter.at.findIndex((at) => at >= now);
      const value = counter.values[counter.sampled ? next : next - 1];
      return `${counterName(counter)}: ${value === undefined ? "unknown" : inUnit(value, unit)}`;
    });
    return [`At ${duration(now)}`, ...lines];
  });
  return chart.root;
}

/** @param {Counter} counter */
export const counterName = ({ gpu, name }) =>
  gpu === null || gpu < 0 ? name : `GPU ${gpu} ${name}`;

/** @param {Detail} detail @returns {[string, Counter[]][]} */
function panelsOf({ counters, steps }) {
  const seen = steps.filter((column) => column.computing !== null);
  /** @type {Counter} */
  const computing = {
    name: "computing",
    unit: "%",
    gpu: -1,
    sampled: true,
    at: seen.map((column) => column.end),
    values: seen.map((column) => column.computing ?? 0),
  };
  const all = [...(seen.length > steps.length / 2 ? [computing] : []), ...counters].filter(
    (counter) => counter.values.length > 1,
  );
  const hasJob = all.some((counter) => counter.name === "job CPU");
  const wanted = all.filter((counter) => !hasJob || !counter.name.startsWith("process "));
  const own = all.filter((counter) => counter.gpu === null && !counter.sampled && !counter.unit);
  /** @type {[string, Counter[]][]} */
  const panels = PANELS.map(([title, pattern]) => [
    title,
    wanted.filter(
      (one) => pattern.test(one.name) && (one.gpu !== null) === /^(GPU|Power)/.test(title),
    ),
  ]);
  for (const counter of own.slice(0, 4)) panels.push([counter.name, [counter]]);
  return panels.filter(([, some]) => some.length > 0);
}

/**
 * @param {Detail} detail
 * @param {(span: Span) => unknown} show
 */
export function runCharts(detail, show) {
  const { steps, slow, whole } = detail;
  const panels = panelsOf(detail);
  if (steps.length < 2 && panels.length === 0) return null;
  /** @param {boolean} last @returns {Axis} */
  const across = (last) => ({
    low: steps.length > 1 ? steps[0].begin : whole.begin,
    high: steps.length > 1 ? steps[steps.length - 1].end : whole.end,
    ticks: timeTicks,
    unlabelled: !last,
    title: last ? "time since the first event" : undefined,
  });
  /** @param {string} title @param {{name: string, tone: string}[]} entries */
  const head = (title, entries) =>
    h("div", { class: "plot-head" }, h("h3", {}, title), legend(entries));
  const phases = PHASES.filter((phase) => steps.some((column) => column.phases[phase]));
  const jump = (/** @type {import("stoker/report/types.js").Step} */ step) =>
    h("button", { onclick: () => show(step) }, `step ${step.number}: ${duration(step.duration)}`);
  return h(
    "div",
    {},
    slow.length > 0 &&
      h("div", { class: "tools slow" }, h("h3", {}, "Slowest steps"), slow.map(jump)),
    steps.length > 1 && [
      head(
        "Step time",
        phases.map((name) => ({ name, tone: name })),
      ),
      responsive((width) => stepChart(steps, width, across(panels.length === 0), show)),
    ],
    panels.flatMap(([title, counters], place) => [
      head(
        title,
        counters.map((one, i) => ({ name: counterName(one), tone: SERIES[i % SERIES.length] })),
      ),
      responsive((width) =>
        counterChart(title, counters, width, across(place === panels.length - 1)),
      ),
    ]),
  );
}
