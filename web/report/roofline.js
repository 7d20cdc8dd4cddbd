import { h, responsive } from "stoker/lib/dom.js";
import { amount, byKey, micros } from "stoker/lib/format.js";
import { legend } from "stoker/lib/ledger.js";
import { plot, SERIES } from "stoker/lib/plot.js";
import { note } from "stoker/lib/shell.js";

/** @param {Record<string, any>[]} rows Of the roofline view, the costliest first. */
export function roofline(rows) {
  const points = rows
    .filter((row) => row.flop_per_byte > 0 && row.flop_per_second > 0)
    .slice(0, 300);
  if (points.length === 0) return null;
  const precisions = [...new Set(points.map((row) => row.precision))];
  const toneOf = (/** @type {string} */ precision) =>
    SERIES[precisions.indexOf(precision) % SERIES.length];
  const roofs = precisions.flatMap(
    (precision) =>
      points.find((row) => row.precision === precision && row.peak_flop_per_second) ?? [],
  );
  const ridge = (/** @type {Record<string, any>} */ row) =>
    row.peak_flop_per_second / row.peak_bytes_per_second;
  const xs = [...points.map((row) => row.flop_per_byte), ...roofs.map(ridge)];
  const ys = [
    ...points.map((row) => row.flop_per_second),
    ...roofs.map((row) => row.peak_flop_per_second),
  ];
  /** @param {number[]} values */
  const decades = (values) => ({
    low: 10 ** Math.floor(Math.log10(Math.min(...values) / 1.2)),
    high: 10 ** Math.ceil(Math.log10(Math.max(...values) * 1.2)),
    log: true,
  });

  /** @param {number} width */
  function draw(width) {
    const across = { ...decades(xs), title: "FLOP a byte" };
    const up = { ...decades(ys), spell: (/** @type {number} */ value) => amount(value, "FLOP/s") };
    const chart = plot("The roofline", width, 360, across, up);
    for (const roof of roofs) {
      const start = Math.max(across.low, up.low / roof.peak_bytes_per_second);
      const peak = roof.peak_flop_per_second;
      chart.line(
        [
          [start, start * roof.peak_bytes_per_second],
          [ridge(roof), peak],
          [across.high, peak],
        ],
        toneOf(roof.precision),
      );
    }
    for (const row of points) {
      const title = `${row.name} ${row.shapes}\n${micros(row.gpu_us)}; of the roof: ${byKey(row.roof_percent, "_percent")}`;
      const radius = 3 + 9 * Math.sqrt(row.gpu_us / points[0].gpu_us);
      chart.dot([row.flop_per_byte, row.flop_per_second], toneOf(row.precision), title, radius);
    }
    return chart.root;
  }

  const lines = roofs.length
    ? "The lines are what the GPU can reach."
    : "This GPU's roof is unknown.";
  return h(
    "div",
    {},
    note(`A dot is an operator with one set of shapes, and its area is its time. ${lines}`),
    legend(precisions.map((name) => ({ name: name ?? "unknown precision", tone: toneOf(name) }))),
    responsive(draw),
  );
}
