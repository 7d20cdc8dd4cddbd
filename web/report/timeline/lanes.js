// Stacks the open ranks' bands from top to bottom.

import { canLoad } from "stoker/report/detail.js";
import { rankName } from "stoker/report/overview.js";
import { counterName } from "stoker/report/run_charts.js";

/** @import {Answer, Detail, Lane, Pick} from "stoker/report/types.js" */

export const RULER = 26;
const ROW = 18;
/** How many rows a band shows until it is opened. @type {Record<string, number>} */
const FIRST_ROWS = { python: 1, stream: 4, sample: 8 };
const GROUP_ORDER = ["Training loop", "GPU", "Training thread", "Workers", "Thread"];
const KIND_ORDER = ["step", "phase", "path", "idle", "unobserved", "stream", "sample"];
const MOST_OPEN_THREADS = 3;

/** @param {string[]} order @param {string} name */
function placeIn(order, name) {
  const place = order.findIndex((start) => name.startsWith(start));
  return place < 0 ? order.length : place;
}

/** Each group's bands that have events, in the order shown. @param {Detail} detail */
function groupsOf({ bands }) {
  const shown = [...bands.keys()]
    .filter((band) => bands[band].rows.length > 0)
    .sort((a, b) => placeIn(KIND_ORDER, bands[a].kind) - placeIn(KIND_ORDER, bands[b].kind));
  return [...new Set(bands.map((band) => band.group))]
    .sort((a, b) => placeIn(GROUP_ORDER, a) - placeIn(GROUP_ORDER, b))
    .map((title) => ({ title, members: shown.filter((band) => bands[band].group === title) }))
    .filter(({ members }) => members.length > 0);
}

/** @param {Detail} detail @param {number} rank */
export function foldsOfThreads(detail, rank) {
  return groupsOf(detail).flatMap(({ title }, group) =>
    /^(Training loop|GPU)/.test(title) ? [] : `${rank}g${group}`,
  );
}

/** The keys of the folds that hide an event. @param {Detail} detail @param {Pick} pick */
export function foldsOver(detail, { rank, band, row }) {
  const group = groupsOf(detail).findIndex(({ members }) => members.includes(band));
  const hidden = row >= (FIRST_ROWS[detail.bands[band].kind] ?? 3);
  return [`${rank}g${group}`, ...(hidden ? [`${rank}b${band}`] : [])];
}

/**
 * @param {Answer} answer
 * @param {Map<number, Detail>} details Of the ranks that are open.
 * @param {Map<string, boolean>} folds
 */
export function stackLanes(answer, details, folds) {
  /** @type {Lane[]} */
  const lanes = [];
  let top = RULER;
  /** @param {Omit<Lane, "top">} lane */
  const add = (lane) => {
    lanes.push({ ...lane, top });
    top += lane.height;
    return lane.fold?.open;
  };
  const fold = (/** @type {string} */ key, /** @type {boolean} */ open) => ({
    key,
    open: folds.get(key) ?? open,
  });

  /** @param {number} rank @param {Detail} detail @param {number} band */
  function addBand(rank, detail, band) {
    const { rows, name, kind } = detail.bands[band];
    const few = FIRST_ROWS[kind] ?? 3;
    const deep = rows.length > few ? fold(`${rank}b${band}`, false) : undefined;
    for (let row = 0; row < (deep && !deep.open ? few : rows.length); row++) {
      const title = row > 0 ? "" : deep && !deep.open ? `${name} (+${rows.length - few})` : name;
      add({
        height: ROW,
        rank,
        depth: 2,
        title,
        fold: row ? undefined : deep,
        events: { band, row },
      });
    }
    top += 3;
  }

  /** @param {number} rank @param {Detail} detail */
  function addRank(rank, detail) {
    let threads = 0;
    for (const [group, { title, members }] of groupsOf(detail).entries()) {
      const open = !/^(Thread|Driver)/.test(title) || ++threads <= MOST_OPEN_THREADS;
      if (!add({ height: 22, rank, depth: 1, title, fold: fold(`${rank}g${group}`, open) }))
        continue;
      for (const band of members) addBand(rank, detail, band);
    }
    const counters = detail.counters.filter((counter) => counter.values.length > 0);
    const title = `Counters (${counters.length})`;
    if (counters.length === 0) return;
    if (!add({ height: 22, rank, depth: 1, title, fold: fold(`${rank}n`, counters.length <= 4) }))
      return;
    for (const counter of counters)
      add({ height: 30, rank, depth: 2, title: counterName(counter), counter });
  }

  for (const rank of answer.ranks.keys()) {
    if (!canLoad(answer, rank)) continue;
    const detail = details.get(rank);
    const own = { key: `${rank}r`, open: Boolean(detail) };
    if (answer.ranks.length > 1)
      add({ height: 26, rank, depth: 0, title: rankName(answer, rank), fold: own });
    if (detail) addRank(rank, detail);
  }
  return { lanes, height: top + 4 };
}
