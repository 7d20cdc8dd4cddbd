// Questions about events.

/** @import {Detail, Pick, Row} from "stoker/report/types.js" */

/**
 * The first of `count` places that is not `before`.
 * @param {number} count
 * @param {(index: number) => boolean} before
 */
export function bisect(count, before) {
  let [low, high] = [0, count];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (before(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The first event that ends at `at` or later. @param {Row} row @param {number} at */
export const firstFrom = (row, at) => bisect(row.end.length, (i) => row.end[i] < at);

/**
 * The event at `at`, or else the nearest within `reach`; -1 if there is none.
 * @param {Row} row
 * @param {number} at
 * @param {number} reach
 */
export function eventNear(row, at, reach) {
  const next = firstFrom(row, at);
  const ahead = next < row.end.length ? row.begin[next] - at : Infinity;
  const behind = next > 0 ? at - row.end[next - 1] : Infinity;
  return Math.min(ahead, behind) > reach ? -1 : ahead <= behind ? next : next - 1;
}

/** @param {Detail} detail @param {Pick} pick */
export function eventOf(detail, { band, row, index }) {
  const own = detail.bands[band].rows[row];
  return {
    ...detail.labels[own.label[index]],
    begin: own.begin[index],
    end: own.end[index],
    facts: detail.details[own.detail?.[index] ?? 0],
    band: detail.bands[band],
  };
}

/** @param {Detail} detail @param {number} rank */
export function* rowsOf(detail, rank) {
  for (const [band, { rows, kind }] of detail.bands.entries()) {
    for (const [row, events] of rows.entries()) yield { place: { rank, band, row }, events, kind };
  }
}

/** The call that launched this GPU work. @param {Detail} detail @param {Pick} work @returns {Pick | null} */
export function launchOf(detail, work) {
  const { launchBand, launched } = detail.bands[work.band].rows[work.row];
  if (!launched || !launchBand?.[work.index]) return null;
  const [band, at] = [launchBand[work.index] - 1, launched[work.index]];
  for (const [row, { begin }] of detail.bands[band].rows.entries()) {
    const index = bisect(begin.length, (i) => begin[i] < at);
    if (begin[index] === at) return { rank: work.rank, band, row, index };
  }
  return null;
}

/** The GPU work that this call launched. @param {Detail} detail @param {Pick} call */
export function workOf(detail, call) {
  const { begin, band } = eventOf(detail, call);
  /** @type {Pick[]} */
  const work = [];
  if (band.kind !== "call") return work;
  for (const { place, events } of rowsOf(detail, call.rank)) {
    const { launched, launchBand } = events;
    for (
      let i = launched?.indexOf(begin) ?? -1;
      i >= 0;
      i = launched?.indexOf(begin, i + 1) ?? -1
    ) {
      if (launchBand?.[i] === call.band + 1) work.push({ ...place, index: i });
    }
  }
  return work;
}

/**
 * The event of this kind of band that fits a span best.
 * @param {Detail} detail
 * @param {import("stoker/report/types.js").Spot} spot
 */
export function eventAtSpot(detail, { rank, band, begin, end }) {
  /** @type {Pick | null} */
  let best = null;
  let bestFit = 0.3;
  for (const { place, events, kind } of rowsOf(detail, rank)) {
    const index = kind === band ? eventNear(events, (begin + end) / 2, 0) : -1;
    if (index < 0) continue;
    const [from, to] = [events.begin[index], events.end[index]];
    const fit =
      (Math.min(to, end) - Math.max(from, begin)) / (Math.max(to, end) - Math.min(from, begin));
    if (fit > bestFit) [best, bestFit] = [{ ...place, index }, fit];
  }
  return best;
}

/**
 * By name, the events that touch a span and their time inside it.
 * @param {Detail} detail
 * @param {import("stoker/report/types.js").Span} span
 */
export function totalsIn(detail, { begin, end }) {
  return detail.bands.flatMap((band) => {
    const counts = new Uint32Array(detail.labels.length);
    const times = new Float64Array(detail.labels.length);
    for (const row of band.kind === "step" ? [] : band.rows) {
      for (let i = firstFrom(row, begin); i < row.end.length && row.begin[i] <= end; i++) {
        counts[row.label[i]]++;
        times[row.label[i]] += Math.min(end, row.end[i]) - Math.max(begin, row.begin[i]);
      }
    }
    const present = [...counts.keys()].filter((label) => counts[label] > 0);
    return present.map((label) => ({
      name: detail.labels[label].text,
      track: band.name,
      count: counts[label],
      total_us: times[label] / 1000,
      share_percent: (100 * times[label]) / (end - begin),
    }));
  });
}
