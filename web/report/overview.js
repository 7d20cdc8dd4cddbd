// The first screen's verdict, figures and ledger.

import { h } from "stoker/lib/dom.js";
import { count, counted, micros, number } from "stoker/lib/format.js";
import { ledger } from "stoker/lib/ledger.js";
import { figures, warningList } from "stoker/lib/shell.js";

/** @import {Answer} from "stoker/report/types.js" */

/** @type {Record<string, string>} */
export const IDLE_WORDS = {
  data: "data",
  launch: "launching",
  sync: "synchronising",
  allocation: "allocating",
  checkpoint: "checkpoints",
  gc: "gc",
  host: "other host code",
  dependency: "other streams",
  unknown: "unknown cause",
};

/** @param {Answer} answer @param {number} index */
export function rankName({ ranks }, index) {
  const { rank, host } = ranks[index];
  const first = ranks.findIndex((other) => other.rank === rank);
  const windows = first !== index || ranks[index + 1]?.rank === rank;
  return `Rank ${rank}${windows ? `, window ${index - first + 1}` : ""}${host ? ` on ${host}` : ""}`;
}

/** @param {Answer} answer */
function ledgers({ page, ranks }) {
  const { gpu_time: gpu, host_time: host } = page;
  const mean = ranks.length > 1 ? ", mean of the ranks" : "";
  const sampled = ranks[0]?.windows && ranks[0].windows.steps < ranks[0].steps.count;
  const phases = Object.entries(host)
    .filter(([key]) => key !== "span_us")
    .map(([key, value]) => ({ name: key.slice(0, -3), tone: key.slice(0, -3), value: value ?? 0 }));
  return [
    gpu.span_us > 0 &&
      ledger(`GPU time${mean}${sampled ? ", estimated from the steps that were traced" : ""}`, [
        { name: "compute", tone: "compute", value: gpu.compute_us },
        { name: "communication", tone: "communication", value: gpu.communication_us },
        { name: "copies", tone: "memory", value: gpu.memory_us },
        { name: "not recorded", tone: "unobserved", value: gpu.unobserved_us },
        ...Object.entries(IDLE_WORDS).map(([tone, words]) => ({
          name: `idle: ${words}`,
          tone,
          idle: true,
          value: gpu.idle_by_cause_us[tone],
        })),
      ]),
    (host.other_us ?? 0) < (host.span_us ?? 0) && ledger(`Training thread's time${mean}`, phases),
  ];
}

/** @param {Answer} answer */
export function overview(answer) {
  const { ranks, page, cost, energy } = answer;
  const steps = ranks.toSorted((a, b) => b.steps.count - a.steps.count)[0]?.steps;
  const distinct = [...new Map(ranks.map((rank) => [rank.rank, rank])).values()];
  const gpus = distinct.flatMap((rank) => rank.gpus.map((gpu) => gpu.name ?? "GPU"));
  const taken = Math.max(0, ...ranks.map((rank) => rank.machine?.cores_taken ?? 0));
  const world = ranks[0]?.world_size ?? 0;
  return [
    h("h1", {}, answer.verdict),
    figures([
      page.samples_per_second !== null && [number(page.samples_per_second), "samples/s"],
      steps?.median_us ? [micros(steps.median_us), "median step"] : null,
      steps?.p95_us && steps.count > 2 ? [micros(steps.p95_us), "95th percentile"] : null,
      steps?.count ? [count(steps.count), steps.count === 1 ? "step" : "steps"] : null,
      world > distinct.length
        ? [`${distinct.length} of ${world}`, "ranks"]
        : distinct.length > 1 && [count(distinct.length), "ranks"],
      gpus.length > 0 && [
        counted(gpus.length, "GPU"),
        [...new Set(gpus)].join(", ").replace(/^GPU$/, "model unknown"),
      ],
      taken >= 0.5 && [number(taken), "cores taken by other processes"],
      cost && [number(cost.total), cost.idle === null ? "cost" : `cost, ${number(cost.idle)} idle`],
      energy && [`${number(energy.watts)} W`, "GPU power"],
    ]),
    ...ledgers(answer),
    warningList(answer.warnings),
  ];
}
