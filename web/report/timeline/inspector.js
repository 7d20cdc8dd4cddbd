// What is said below the timeline about an event or a range.

import { h } from "stoker/lib/dom.js";
import { counted, duration } from "stoker/lib/format.js";
import { table } from "stoker/lib/table.js";
import { IDLE_WORDS } from "stoker/report/overview.js";
import { eventOf, launchOf, totalsIn, workOf } from "stoker/report/timeline/rows.js";

/** @import {Answer, Band, Detail, Pick, Span} from "stoker/report/types.js" */

/** @param {{text: string, band: Band}} event */
export const titleOf = ({ text, band }) =>
  band.kind === "idle" ? `GPU idle: ${IDLE_WORDS[text]}` : text;

/**
 * @param {Detail} detail
 * @param {Pick} pick
 * @param {string} rank Its name.
 * @param {(pick: Pick) => unknown} reveal
 */
export function aboutEvent(detail, pick, rank, reveal) {
  const event = eventOf(detail, pick);
  const launch = launchOf(detail, pick);
  const work = workOf(detail, pick);
  const facts = [
    ["Duration", duration(event.end - event.begin)],
    [
      "Start",
      event.begin < 1e9
        ? `${(event.begin / 1e6).toFixed(3)} ms`
        : `${(event.begin / 1e9).toFixed(6)} s`,
    ],
    ["Track", `${rank}, ${event.band.group}, ${event.band.name}`],
    ...event.facts
      .split("\n")
      .filter(Boolean)
      .map((line) => line.split(/: (.*)/)),
  ];
  if (launch)
    facts.push(["After its launch", duration(event.begin - eventOf(detail, launch).begin)]);
  return [
    h("code", { class: "name" }, titleOf(event)),
    h(
      "dl",
      {},
      facts.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))),
    ),
    launch && h("button", { onclick: () => reveal(launch) }, "Go to its launch"),
    work.length > 0 &&
      h(
        "button",
        { onclick: () => reveal(work[0]) },
        `Go to its ${counted(work.length, "GPU operation")}`,
      ),
  ];
}

/**
 * @param {Answer} answer
 * @param {Map<number, Detail>} details
 * @param {Span} range
 */
export function aboutRange(answer, details, range) {
  const rows = [...details]
    .flatMap(([index, detail]) =>
      totalsIn(detail, range).map((row) => ({ ...row, rank: answer.ranks[index].rank })),
    )
    .sort((a, b) => b.total_us - a.total_us);
  const lacks = [...details.values()]
    .flatMap((detail) => [...detail.missing, ...detail.summed])
    .some((span) => span.begin < range.end && span.end > range.begin);
  const keys = [
    "name",
    "track",
    ...(details.size > 1 ? ["rank"] : []),
    "count",
    "total_us",
    "share_percent",
  ];
  return [
    h(
      "p",
      {},
      h("b", {}, `${duration(range.end - range.begin)} selected. `),
      lacks && "Some of its events are not here.",
    ),
    rows.length > 0 && table(keys, rows),
  ];
}
