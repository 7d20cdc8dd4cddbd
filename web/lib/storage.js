// The result of `stoker storage`: a page of its own, and a section of its recording's report.

import { h, responsive } from "stoker/lib/dom.js";
import { amount, count, micros, number } from "stoker/lib/format.js";
import { legend } from "stoker/lib/ledger.js";
import { plot, SERIES } from "stoker/lib/plot.js";
import { warningList } from "stoker/lib/shell.js";
import { table } from "stoker/lib/table.js";

/** @typedef {Record<string, any>} Row */
/** @typedef {{name: string, tone: string, points: [number, number][], dashed?: boolean}} Curve */

/** @param {number} rate */
const bytesPerSecond = (rate) => amount(rate, "B/s");

/**
 * @param {string} title
 * @param {Curve[]} curves
 * @param {Omit<import("stoker/lib/plot.js").Axis, "low" | "high">} across Logarithmic.
 * @param {(value: number) => string} spell
 */
function chart(title, curves, across, spell) {
  const [xs, ys] = [0, 1].map((axis) => curves.flatMap(({ points }) => points.map((p) => p[axis])));
  /** @param {number} width */
  function draw(width) {
    const x = { low: Math.min(...xs) / 1.3, high: Math.max(...xs) * 1.3, log: true, ...across };
    const drawing = plot(title, width, 240, x, {
      low: 1.1 * Math.min(0, ...ys),
      high: 1.1 * Math.max(...ys),
      spell,
    });
    for (const { name, tone, points, dashed } of curves) {
      drawing.line(points, tone, dashed);
      if (!dashed)
        for (const point of points) drawing.dot(point, tone, `${name}: ${spell(point[1])}`);
    }
    return drawing.root;
  }
  return h(
    "div",
    {},
    h("div", { class: "plot-head" }, h("h3", {}, title), legend(curves)),
    responsive(draw),
  );
}

/** A line across, to measure the curves by. @param {string} name @param {number[]} xs @param {number} y @returns {Curve} */
const level = (name, xs, y) => ({
  name,
  tone: "checkpoint",
  dashed: true,
  points: [
    [Math.min(...xs), y],
    [Math.max(...xs), y],
  ],
});

/** @param {Row} result */
function readingCharts({ curves, predicted }) {
  /** @type {number[]} */
  const readers = curves.cold.map((/** @type {Row} */ one) => one.readers);
  const across = { title: "readers", ticks: () => readers.map((at) => ({ at, text: count(at) })) };
  /** @param {string} name @param {string} tone @param {Row[]} rows @param {string} key @returns {Curve} */
  const curve = (name, tone, rows, key = "bytes_per_second") => ({
    name,
    tone,
    points: rows.map((one) => [one.readers, one[key]]),
  });
  const needed = predicted ? [level("needed", readers, predicted.needed_bytes_per_second)] : [];
  const latencies = ["p50", "p95", "p99"].map((name, i) =>
    curve(name, SERIES[i], curves.cold, `latency_${name}_us`),
  );
  return [
    chart(
      "Cold: from storage",
      [curve("cold", "backward", curves.cold), ...needed],
      across,
      bytesPerSecond,
    ),
    chart("Warm: from memory", [curve("warm", "data", curves.warm)], across, bytesPerSecond),
    chart("Cold latency", latencies, across, micros),
  ];
}

/** @param {Row[]} trials */
function ingestChart(trials) {
  const rows = trials.filter((one) => one.written_bytes_per_second > 0);
  if (rows.length === 0) return null;
  const rates = rows.map((one) => one.written_bytes_per_second).sort((a, b) => a - b);
  /** @type {Curve[]} */
  const curves = [...new Set(rows.map((one) => one.block_bytes))].map((block, i) => ({
    name: block % 2 ** 20 ? `${count(block / 1024)} KiB` : `${block / 2 ** 20} MiB`,
    tone: SERIES[i % SERIES.length],
    points: rows
      .filter((one) => one.block_bytes === block)
      .map((one) => [one.written_bytes_per_second, one.cost_percent]),
  }));
  const ends = [
    ...new Set([rates[0], Math.sqrt(rates[0] * rates[rates.length - 1]), rates[rates.length - 1]]),
  ];
  const across = {
    title: "written",
    ticks: () => ends.map((at) => ({ at, text: bytesPerSecond(at) })),
  };
  return chart(
    "What ingest costs",
    [...curves, level("2%", rates, 2)],
    across,
    (cost) => `${number(cost)}%`,
  );
}

/** All but its summary. @param {Row} result */
export function storageResult(result) {
  const rows = ["cold", "warm"].flatMap((cache) =>
    result.curves[cache].map((/** @type {Row} */ one) => ({ cache, ...one })),
  );
  return [
    warningList(result.warnings),
    h(
      "dl",
      { class: "remarks" },
      result.remarks.flatMap((/** @type {Row} */ one) => [
        h("dt", {}, one.label),
        h("dd", {}, one.text),
      ]),
    ),
    result.ingest?.command && h("pre", {}, result.ingest.command),
    h("div", { class: "charts" }, readingCharts(result), ingestChart(result.ingest?.trials ?? [])),
    h("details", {}, h("summary", {}, "Every reading"), table(Object.keys(rows[0]), rows)),
  ];
}
