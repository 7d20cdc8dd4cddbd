import { h, pageData, responsive } from "stoker/lib/dom.js";
import { counted, factor, micros, number } from "stoker/lib/format.js";
import { bar, legend } from "stoker/lib/ledger.js";
import { plot } from "stoker/lib/plot.js";
import { figures, note, shell, warningList } from "stoker/lib/shell.js";
import { table } from "stoker/lib/table.js";

/** @typedef {{name: string, before_us: number | null, after_us: number | null}} Move */
/** @typedef {{samples_per_second: number | null, step_us: number | null, runs: {path: string, time_us: number}[]}} Side */

const data = pageData();
/** @type {[string, Side][]} */
const sides = [
  ["before", data.before],
  ["after", data.after],
];

/** The estimate and its interval, against no change. @param {number} width */
function interval(width) {
  const low = Math.min(data.low, 1);
  const high = Math.max(data.high, 1);
  const room = (high - low) * 0.15;
  const chart = plot(
    "The speed-up and its interval",
    width,
    110,
    { low: Math.max(0, low - room), high: high + room, spell: factor, title: "speed-up" },
    { low: 0, high: 2, ticks: () => [] },
  );
  const tone = { faster: "optimizer", slower: "checkpoint" }[String(data.verdict)] ?? "other";
  chart.line(
    [
      [1, 0],
      [1, 1.6],
    ],
    "soft",
    true,
  );
  chart.write("no change", { x: chart.x(1), y: chart.y(1.75) });
  chart.line(
    [
      [data.low, 0.8],
      [data.high, 0.8],
    ],
    tone,
  );
  chart.dot([data.speedup, 0.8], tone, factor(data.speedup), 7);
  return chart.root;
}

/** Both sides' ledgers on one scale. @param {Move[]} moves */
function bars(moves) {
  const entries = /** @type {const} */ (["before_us", "after_us"]).map((key) =>
    moves.map((move) => ({
      name: move.name,
      tone: { idle: "other", copies: "memory" }[move.name] ?? move.name,
      idle: move.name === "idle",
      value: move[key] ?? 0,
    })),
  );
  const sums = entries.map((side) => side.reduce((sum, entry) => sum + entry.value, 0));
  return [
    ...entries.flatMap((side, i) => [
      h("h3", {}, `${sides[i][0]}: ${micros(sums[i])}`),
      bar(side, Math.max(...sums)),
    ]),
    legend(entries[0]),
  ];
}

const add = shell(sides.map(([, side]) => side.runs[0].path).join("  →  "));
add(
  "answer",
  "",
  h("h1", {}, data.summary),
  figures(
    sides.map(([name, side]) =>
      side.samples_per_second
        ? [
            number(side.samples_per_second),
            `samples/s ${name}, ${counted(side.runs.length, "run")}`,
          ]
        : side.step_us
          ? [micros(side.step_us), `a step ${name}, ${counted(side.runs.length, "run")}`]
          : [counted(side.runs.length, "run"), name],
    ),
  ),
  responsive(interval),
  note(data.method),
  warningList(data.warnings),
);
const scope = data.unit === "sample" ? "for the samples of one step before" : "in one step";
for (const [key, title] of Object.entries({
  phases: "Phases",
  gpu: "GPU",
  kernels: "Kernels",
  findings: "Findings",
})) {
  if (data[key].length === 0) continue;
  const rows = data[key].map((/** @type {Move} */ move) => ({
    ...move,
    before_us: move.before_us ?? 0,
    after_us: move.after_us ?? 0,
  }));
  add(
    key,
    title,
    note(
      `${key === "findings" ? "The time that each is about, which other work may overlap," : "Time"} ${scope}.`,
    ),
    (key === "phases" || key === "gpu") && bars(data[key]),
    table(["name", "before_us", "after_us", "change_us"], rows),
  );
}
const each = `time_a_${data.unit}_us`;
add(
  "runs",
  "Runs",
  table(
    ["side", "path", each],
    sides.flatMap(([side, { runs }]) =>
      runs.map((run) => ({
        side,
        path: run.path.replace(/^.{2,}(.{39})$/, "…$1"),
        [each]: run.time_us,
      })),
    ),
  ),
);
