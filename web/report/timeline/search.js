import { bisect, rowsOf } from "stoker/report/timeline/rows.js";

/** @import {Detail, Pick, Row} from "stoker/report/types.js" */

/** The events whose names hold some text, in the ranks that are open. */
export class Matches {
  /** @param {string} text @param {Map<number, Detail>} details */
  constructor(text, details) {
    /** @type {Map<Row, {place: Omit<Pick, "index">, indices: number[]}>} */
    this.rows = new Map();
    this.count = 0;
    const wanted = text.toLowerCase();
    for (const [rank, detail] of details) {
      const named = Uint8Array.from(detail.labels, (label) =>
        Number(label.text.toLowerCase().includes(wanted)),
      );
      for (const { place, events, kind } of rowsOf(detail, rank)) {
        if (kind === "path") continue;
        const indices = [];
        for (let i = 0; i < events.label.length; i++) if (named[events.label[i]]) indices.push(i);
        if (indices.length > 0) this.rows.set(events, { place, indices });
        this.count += indices.length;
      }
    }
  }

  /**
   * The nearest that begins after `at` or, with a `way` of -1, before it. It wraps around.
   * @param {number} at
   * @param {number} way
   */
  next(at, way) {
    return this.#nearest(at, way) ?? this.#nearest(-way * Infinity, way);
  }

  /** @param {number} at @param {number} way @returns {Pick | null} */
  #nearest(at, way) {
    let best = null;
    let bestAt = way * Infinity;
    for (const [{ begin }, { place, indices }] of this.rows) {
      const after = bisect(indices.length, (i) =>
        way > 0 ? begin[indices[i]] <= at : begin[indices[i]] < at,
      );
      const index = indices[way > 0 ? after : after - 1];
      if (index === undefined || way * begin[index] >= way * bestAt) continue;
      [best, bestAt] = [{ ...place, index }, begin[index]];
    }
    return best;
  }
}
