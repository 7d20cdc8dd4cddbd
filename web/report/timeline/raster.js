// Turns a row into one line of pixels, so that a frame's cost follows its width and not its events.

import { bisect, firstFrom } from "stoker/report/timeline/rows.js";

/** @import {Row, Span} from "stoker/report/types.js" */

/** Wide enough for a name. */
const NAMED_WIDTH = 30;
/** The opacity, of 255, of a pixel that holds next to nothing. */
const FAINTEST = 90;
const DIMMED = 36;

export class Raster {
  /** @param {number} width */
  constructor(width) {
    this.width = width;
    /** How much of each pixel is covered, and the most that any one event covers. */
    this.covered = new Float32Array(width);
    this.strongest = new Float32Array(width);
  }

  /**
   * Returns the events that are wide enough to name.
   * @param {Uint32Array} line
   * @param {Row} row
   * @param {Uint32Array} colours By label.
   * @param {Span} span
   */
  draw(line, row, colours, span) {
    const { width, covered, strongest } = this;
    const { begin, end, label } = row;
    const scale = width / (span.end - span.begin);
    const level = row.levels.findLast(({ resolution }) => resolution * scale <= 1);
    const start = firstFrom(row, span.begin);
    const count = level ? level.busy.length : begin.length;
    const wide = [];
    covered.fill(0);
    strongest.fill(0);
    for (
      let i = level ? bisect(count, (j) => level.first[j + 1] <= start) : start;
      i < count;
      i++
    ) {
      const from = (begin[level ? level.first[i] : i] - span.begin) * scale;
      if (from >= width) break;
      let to = (end[level ? level.first[i + 1] - 1 : i] - span.begin) * scale;
      const event = level ? level.dominant[i] : i;
      const busy = level ? (level.busy[i] + 1) / 256 : 1;
      if (to - from > 5) to = Math.floor(to) - 1;
      if (Math.min(to, width) - Math.max(from, 0) > NAMED_WIDTH) wide.push(event);
      const last = Math.min(width - 1, Math.max(Math.floor(from), Math.ceil(to) - 1));
      for (let x = Math.max(0, Math.floor(from)); x <= last; x++) {
        const part = busy * (Math.min(to, x + 1) - Math.max(from, x)) + 1e-9;
        covered[x] += part;
        if (part <= strongest[x]) continue;
        strongest[x] = part;
        line[x] = colours[label[event]];
      }
    }
    for (let x = 0; x < width; x++) {
      const opacity = FAINTEST + (255 - FAINTEST) * Math.min(1, covered[x]);
      line[x] = covered[x] > 0 ? line[x] | (opacity << 24) : 0;
    }
    return wide;
  }

  /**
   * Dims a drawn line but for these events, which are shown however short they are.
   * @param {Uint32Array} line
   * @param {Row} row
   * @param {number[]} indices
   * @param {Uint32Array} colours
   * @param {Span} span
   */
  highlight(line, row, indices, colours, span) {
    const { width } = this;
    const scale = width / (span.end - span.begin);
    for (let x = 0; x < width; x++) if (line[x]) line[x] = (line[x] & 0xffffff) | (DIMMED << 24);
    for (let x = 0; x < width && indices.length > 0; ) {
      const at = span.begin + x / scale;
      const index = indices[bisect(indices.length, (i) => row.end[indices[i]] < at)];
      if (index === undefined) break;
      const from = Math.max(x, Math.floor((row.begin[index] - span.begin) * scale));
      x = Math.max(from + 1, Math.ceil((row.end[index] - span.begin) * scale));
      line.fill(colours[row.label[index]] | (255 << 24), from, x);
    }
  }
}
