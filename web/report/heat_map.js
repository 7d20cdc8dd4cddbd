// Ranks against steps.

import { choices, fill, h, responsive } from "stoker/lib/dom.js";
import { micros } from "stoker/lib/format.js";
import { LEFT, plot, RIGHT } from "stoker/lib/plot.js";
import { roundValues } from "stoker/lib/ticks.js";
import { withTip } from "stoker/lib/tooltip.js";
import { rankName } from "stoker/report/overview.js";

/** @import {Answer, HeatCell} from "stoker/report/types.js" */
/** @typedef {(cell: HeatCell) => number} Measure */

/** From short to long. It grows lighter throughout, so it reads without colour vision. */
const RAMP = [
  [0, 42, 92],
  [92, 102, 116],
  [176, 164, 112],
  [255, 224, 60],
];

/** Ranks that meet take equally long, and a straggler shows only once the waiting is taken out.
 * @type {[string, Measure][]} */
const MEASURES = [
  ["Time in communication", (cell) => cell[3]],
  ["Time outside communication", (cell) => Math.max(0, cell[2] - cell[3])],
  ["Step time", (cell) => cell[2]],
];

/** @param {number} fraction */
function shade(fraction) {
  const place = Math.max(0, Math.min(0.999, fraction)) * (RAMP.length - 1);
  const [from, to] = RAMP.slice(Math.floor(place));
  return `rgb(${from.map((part, i) => Math.round(part + (to[i] - part) * (place % 1)))})`;
}

/** At least a fifth of the longest wide, so that noise stays one colour. @param {number[]} values */
function rangeOf(values) {
  const sorted = Float64Array.from(values).sort();
  const low = sorted[0] ?? 0;
  // Of one rank among hundreds, most cells lie above this.
  const high = sorted[Math.floor(0.999 * sorted.length)] ?? 1;
  return { low, high: Math.max(high, low * 1.25, 1) };
}

/**
 * @param {Answer} answer
 * @param {Measure} measure
 * @param {{low: number, high: number}} range
 * @param {number} width
 * @param {(rank: number, step: number) => unknown} show
 */
function draw(answer, measure, range, width, show) {
  const { heat } = answer.page;
  const cells = heat.flat();
  const low = cells.reduce((least, cell) => Math.min(least, cell[0]), Infinity);
  const high = cells.reduce((most, cell) => Math.max(most, cell[0] + cell[1]), 0);
  const tall = Math.max(1, Math.min(22, Math.floor(560 / heat.length)));
  /** @param {(value: number) => string} spell */
  const whole =
    (spell) => (/** @type {number} */ a, /** @type {number} */ b, /** @type {number} */ most) =>
      roundValues(Math.min(a, b), Math.max(a, b) - 1, most)
        .values.filter(Number.isInteger)
        .map((value) => ({ at: value + 0.5, text: spell(value) }));
  const ranks = whole((index) => `rank ${answer.ranks[index].rank}`);
  const chart = plot(
    "Ranks against steps",
    width,
    tall * heat.length + 50,
    { low, high, title: "step", ticks: whole(String) },
    { low: heat.length, high: 0, ticks: (a, b, most) => ranks(a, b, most * 2) },
  );
  const across = width - LEFT - RIGHT;
  const canvas = h("canvas", {
    width: across,
    height: tall * heat.length,
    style: `left:${LEFT}px`,
  });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  for (const [row, own] of heat.entries()) {
    for (const cell of own) {
      const [from, to] = [cell[0], cell[0] + cell[1]].map((step) =>
        Math.round(chart.x(step) - LEFT),
      );
      context.fillStyle = shade((measure(cell) - range.low) / (range.high - range.low));
      context.fillRect(
        from,
        row * tall,
        Math.max(1, to - from - Number(to - from > 8)),
        tall - Number(tall > 8),
      );
    }
  }
  /** @param {number} x @param {number} y */
  const cellAt = (x, y) => {
    const [rank, step] = [Math.floor(y / tall), chart.valueAt(x + LEFT)];
    return { rank, cell: heat[rank]?.findLast((cell) => cell[0] <= step) };
  };
  withTip(canvas, (x, y) => {
    const { rank, cell } = cellAt(x, y);
    const lines = MEASURES.map(([name, of]) => `${name}: ${cell && micros(of(cell))}`);
    return (
      cell && [`${rankName(answer, rank)}, step ${cell[0]}${cell[1] > 1 ? " on" : ""}`, ...lines]
    );
  });
  canvas.addEventListener("click", (event) => {
    const { rank, cell } = cellAt(event.offsetX, event.offsetY);
    if (cell) show(rank, cell[0]);
  });
  return h("div", { class: "heat" }, chart.root, canvas);
}

/**
 * @param {Answer} answer
 * @param {(rank: number, step: number) => unknown} show
 */
export function heatMap(answer, show) {
  const { heat } = answer.page;
  const steady = heat.map((row) => row.filter((cell) => cell[4]));
  if (answer.ranks[0]?.rank === answer.ranks.at(-1)?.rank || steady.flat().length === 0)
    return null;
  const measures = steady.flat().some((cell) => cell[3] > 0) ? MEASURES : MEASURES.slice(2);
  const box = h("div");
  const names = measures.map(([name]) => name);
  const buttons = choices("What the colour shows", names, (index) => {
    const measure = measures[index][1];
    const range = rangeOf(steady.flat().map(measure));
    const means = steady.map(
      (row) => row.reduce((sum, cell) => sum + measure(cell), 0) / (row.length || 1),
    );
    const rankWith = (/** @type {number} */ mean) =>
      `${rankName(answer, means.indexOf(mean))} (${micros(mean)})`;
    const known = means.filter((_, rank) => steady[rank].length > 0);
    fill(
      box,
      h(
        "div",
        { class: "tools note" },
        micros(range.low),
        h("i", {
          class: "ramp",
          style: `background:linear-gradient(90deg,${RAMP.map((c) => `rgb(${c})`)})`,
        }),
        `${micros(range.high)} a step. Least: ${rankWith(Math.min(...known))}. Most: ${rankWith(Math.max(...known))}.`,
      ),
      responsive((width) => draw(answer, measure, range, width, show)),
    );
  });
  return h("div", {}, buttons, box);
}
