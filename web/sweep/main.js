import { h, pageData, responsive } from "stoker/lib/dom.js";
import { amount, count, duration } from "stoker/lib/format.js";
import { legend } from "stoker/lib/ledger.js";
import { plot, SERIES } from "stoker/lib/plot.js";
import { note, shell } from "stoker/lib/shell.js";
import { table } from "stoker/lib/table.js";

/** @typedef {Record<string, any>} Cell */
/** @typedef {{path: string, device: string, command: string[], summary: string, notes: string[], cells: Cell[], best: Cell | null}} Sweep */

/** @type {{sweeps: Sweep[]}} */
const { sweeps } = pageData();
const cells = sweeps.flatMap(({ cells, device, path }) =>
  cells.map((cell) => /** @type {Cell} */ ({ sweep: path, device, ...cell })),
);
const batches = [...new Set(cells.map((cell) => cell.batch))].sort((a, b) => a - b);
const series = sweeps
  .flatMap((sweep) =>
    [...new Set(sweep.cells.map((cell) => cell.precision))].map((precision) => ({
      name: sweeps.length > 1 ? `${sweep.path} on ${sweep.device}, ${precision}` : precision,
      best: sweep.best?.precision === precision ? sweep.best?.batch : null,
      cells: sweep.cells.filter((cell) => cell.precision === precision),
    })),
  )
  .map((one, i) => ({ ...one, tone: SERIES[i % SERIES.length], dashed: i >= SERIES.length }));

/** @param {string} title @param {string} key @param {(value: number) => string} spell */
function curves(title, key, spell) {
  const values = cells
    .filter((cell) => cell.status === "ok" && cell[key] !== null)
    .map((cell) => cell[key]);
  if (values.length === 0) return [];
  /** @param {number} width */
  function draw(width) {
    const ticks = (
      /** @type {number} */ _low,
      /** @type {number} */ _high,
      /** @type {number} */ most,
    ) =>
      batches
        .filter((_, i) => i % Math.ceil(batches.length / most) === 0)
        .map((at) => ({ at, text: count(at) }));
    const across = {
      low: batches[0] / 1.3,
      high: batches[batches.length - 1] * 1.3,
      log: true,
      ticks,
      title: "samples a batch",
    };
    const chart = plot(title, width, 280, across, {
      low: 0,
      high: 1.1 * Math.max(...values),
      spell,
    });
    for (const [place, { cells, tone, dashed, best, name }] of series.entries()) {
      const ran = (/** @type {Cell} */ cell) => cell.status === "ok" && cell[key] !== null;
      chart.line(
        cells.map((cell) => (ran(cell) ? [cell.batch, cell[key]] : null)),
        tone,
        dashed,
      );
      for (const cell of cells) {
        if (ran(cell))
          chart.dot(
            [cell.batch, cell[key]],
            tone,
            `${name}: ${spell(cell[key])}`,
            cell.batch === best ? 8 : 4,
          );
        else
          chart.write(`${cell.precision}: ${cell.status}`, {
            x: chart.x(cell.batch),
            y: chart.y(0) - 6 - 13 * place,
          });
      }
    }
    return chart.root;
  }
  return [h("div", { class: "plot-head" }, h("h3", {}, title), legend(series)), responsive(draw)];
}

const add = shell(sweeps[0].command.join(" "));
add(
  "answer",
  "",
  sweeps.flatMap((sweep) => [
    h("h1", {}, sweeps.length > 1 ? `${sweep.path}: ${sweep.summary}` : sweep.summary),
    ...sweep.notes.map(note),
  ]),
  curves("Time to the target", "seconds_to_target", (seconds) => duration(seconds * 1e9)),
  curves("Speed; a large dot is the best", "samples_per_second", (rate) =>
    `${amount(rate, "")}/s`.replace(" /", "/"),
  ),
  curves("Samples for a dollar", "samples_per_dollar", (samples) => amount(samples, "")),
  curves("Peak memory", "peak_memory_bytes", (bytes) => amount(bytes, "B")),
);
const keys = [
  "sweep",
  "device",
  "precision",
  "batch",
  "status",
  "samples_per_second",
  "samples_per_dollar",
  "seconds_to_target",
  "peak_memory_bytes",
  "steps",
  "reason",
];
add("cells", "Cells", table(keys.slice(sweeps.length > 1 ? 0 : 2), cells));
