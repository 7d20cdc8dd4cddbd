// Draws one frame of the timeline.

import { duration, inUnit, shortened } from "stoker/lib/format.js";
import { timeTicks } from "stoker/lib/ticks.js";
import { RULER } from "stoker/report/timeline/lanes.js";
import { inkOn, Palette } from "stoker/report/timeline/palette.js";
import { Raster } from "stoker/report/timeline/raster.js";
import { bisect, eventOf, firstFrom } from "stoker/report/timeline/rows.js";

/** @import {Counter, Detail, Lane, Pick, Span} from "stoker/report/types.js" */
/** @typedef {import("stoker/report/timeline/timeline.js").Timeline} Timeline */

export const GUTTER = 168;
const FONT = "Inter, system-ui, sans-serif";
/** With no more GPU operations than this in sight, each gets its arrow. */
const FEW_ARROWS = 40;

/** @param {HTMLCanvasElement} canvas */
const contextOf = (canvas) => /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));

export class Painter {
  palette = new Palette();
  #strips = document.createElement("canvas");
  #image = new ImageData(1, 1);
  #raster = new Raster(1);
  #width = 0;
  #height = 0;
  #scrolled = 0;

  /** @param {Timeline} timeline */
  constructor(timeline) {
    this.timeline = timeline;
    this.context = contextOf(timeline.canvas);
  }

  paint() {
    const { canvas, scroller, lanes, details } = this.timeline;
    [this.#width, this.#height] = [canvas.clientWidth, canvas.clientHeight];
    if (this.#width <= GUTTER) return;
    this.#scrolled = scroller.scrollTop;
    const [across, down] = [this.#width, this.#height].map((size) =>
      Math.round(size * devicePixelRatio),
    );
    if (canvas.width !== across || canvas.height !== down)
      [canvas.width, canvas.height] = [across, down];
    this.context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    this.context.textBaseline = "middle";
    this.context.imageSmoothingEnabled = false;
    this.#box("card", 0, 0, this.#width, this.#height);

    const seen = lanes.filter(
      (lane) => this.#top(lane) + lane.height > RULER && this.#top(lane) < this.#height,
    );
    const { begin, end } = this.timeline.view;
    const ticks = timeTicks(begin, end, (this.#width - GUTTER) / 120);
    for (const { at } of ticks) this.#box("rule", Math.round(this.#x(at)), 0, 1, this.#height);
    for (const [rank, detail] of details) this.#absences(rank, detail);
    this.#events(seen.filter((lane) => lane.events));
    for (const lane of seen) if (lane.counter) this.#counter(lane, lane.counter);
    this.#box("card", 0, 0, GUTTER, this.#height);
    for (const lane of seen) this.#title(lane);
    this.context.save();
    this.context.beginPath();
    this.context.rect(GUTTER, 0, this.#width, this.#height);
    this.context.clip();
    this.#arrows(seen);
    this.#selection();
    this.context.restore();
    this.#ruler(ticks);
  }

  /** Kept near the canvas, since far larger coordinates are drawn wrong. @param {number} at */
  #x(at) {
    const { begin, length } = this.timeline.view;
    return Math.max(-1e5, Math.min(1e5, GUTTER + ((at - begin) / length) * (this.#width - GUTTER)));
  }

  /** @param {Lane} lane */
  #top(lane) {
    return lane.top - this.#scrolled;
  }

  /** @param {string} colour @param {[number, number, number, number]} place */
  #box(colour, ...place) {
    this.context.fillStyle = this.palette.css(colour);
    this.context.fillRect(...place);
  }

  /** @param {string} colour @param {string} text @param {number} x @param {number} y */
  #text(colour, text, x, y) {
    this.context.fillStyle = this.palette.css(colour);
    this.context.fillText(text, x, y);
  }

  /** @param {Lane[]} lanes */
  #events(lanes) {
    const { context } = this;
    const { view, matches } = this.timeline;
    const width = this.#width - GUTTER;
    if (lanes.length === 0) return;
    if (this.#raster.width !== width) this.#raster = new Raster(width);
    if (this.#image.width !== width || this.#image.height < lanes.length) {
      this.#image = new ImageData(width, lanes.length + 16);
      [this.#strips.width, this.#strips.height] = [width, this.#image.height];
    }
    const image = this.#image;
    const drawn = lanes.map((lane, place) => {
      const { detail, row } = this.timeline.rowOf(lane);
      const colours = this.palette.pixelsOf(detail);
      const line = new Uint32Array(image.data.buffer, place * width * 4, width);
      const wide = this.#raster.draw(line, row, colours, view);
      if (matches)
        this.#raster.highlight(line, row, matches.rows.get(row)?.indices ?? [], colours, view);
      return { detail, row, colours, wide, line };
    });
    contextOf(this.#strips).putImageData(image, 0, 0);
    context.font = `11px ${this.palette.css("mono")}`;
    const letter = context.measureText("m").width;
    for (const [place, { detail, row, colours, wide, line }] of drawn.entries()) {
      const top = this.#top(lanes[place]);
      context.drawImage(
        this.#strips,
        0,
        place,
        width,
        1,
        GUTTER,
        top,
        width,
        lanes[place].height - 1,
      );
      for (const i of wide) {
        const left = Math.max(GUTTER, this.#x(row.begin[i])) + 4;
        const room = Math.floor((Math.min(this.#width, this.#x(row.end[i])) - left - 3) / letter);
        const dimmed = line[Math.floor(left - GUTTER)] >>> 24 < 128;
        context.fillStyle = dimmed ? this.palette.css("soft") : inkOn(colours[row.label[i]]);
        const name = detail.labels[row.label[i]].text.slice(0, room + 6).replace(/^void /, "");
        context.fillText(shortened(name, room), left, top + 9);
      }
    }
  }

  /** @param {Lane} lane @param {Counter} counter */
  #counter(lane, { at, values, sampled, unit }) {
    const { context } = this;
    const { begin, end } = this.timeline.view;
    const most = Math.max(...values.map(Math.abs));
    const bottom = this.#top(lane) + lane.height - 2;
    context.beginPath();
    for (let i = Math.max(0, bisect(at.length, (j) => at[j] < begin) - 1); i < at.length; i++) {
      const [from, to] = sampled ? [at[i - 1] ?? at[i], at[i]] : [at[i], at[i + 1] ?? at[i]];
      if (from > end) break;
      const height = (Math.abs(values[i]) / (most || 1)) * (lane.height - 5) + 1;
      const left = Math.floor(this.#x(from));
      context.rect(left, bottom - height, Math.max(1, Math.floor(this.#x(to)) - left), height);
    }
    context.fillStyle = this.palette.css("range");
    context.fill();
    context.font = `10px ${FONT}`;
    this.#text(
      "ink",
      `${lane.title}: up to ${inUnit(most, unit)}`,
      GUTTER + 4,
      this.#top(lane) + 9,
    );
  }

  /** Shades the times whose events the file or the recording lacks. @param {number} rank @param {Detail} detail */
  #absences(rank, detail) {
    const own = this.timeline.lanes.filter((lane) => lane.rank === rank && lane.depth > 0);
    if (own.length === 0) return;
    const [top, last] = [this.#top(own[0]), own[own.length - 1]];
    const height = this.#top(last) + last.height - top;
    /** @type {[Span[], string][]} */
    const kinds = [
      [detail.summed, "recorded only as sums"],
      [detail.missing, "not kept in this file"],
    ];
    this.context.font = `12px ${FONT}`;
    for (const [spans, words] of kinds) {
      for (const span of spans) {
        const [left, right] = [
          Math.max(GUTTER, this.#x(span.begin)),
          Math.min(this.#width, this.#x(span.end)),
        ];
        if (right > left) this.#box("raised", left, top, right - left, height);
        if (right - left > 150)
          this.#text("soft", words, (left + right) / 2 - 60, Math.max(top, RULER) + 50);
      }
    }
  }

  /** @param {Lane} lane */
  #title(lane) {
    const top = this.#top(lane);
    if (lane.depth < 2) {
      this.#box(lane.depth ? "page" : "raised", 0, top, this.#width, lane.height - 2);
      this.#box("rule", 0, top, this.#width, 1);
    }
    const mark = lane.fold ? (lane.fold.open ? "▾ " : "▸ ") : "";
    const text = mark + (lane.depth < 2 ? shortened(lane.title, 160) : shortened(lane.title, 24));
    this.context.font = `${lane.depth < 2 ? 600 : 400} ${lane.depth ? 11 : 12}px ${FONT}`;
    this.#text(lane.depth < 2 ? "ink" : "soft", text, 6 + 6 * lane.depth, top + lane.height / 2);
  }

  /** @param {number} launched @param {Lane} from @param {number} began @param {Lane} to */
  #arrow(launched, from, began, to) {
    const { context } = this;
    const way = to.top > from.top ? 1 : -1;
    const [x0, y0] = [this.#x(launched), this.#top(from) + 9];
    const [x1, y1] = [this.#x(began), this.#top(to) + 9 - 9 * way];
    context.beginPath();
    context.moveTo(x0, y0);
    context.bezierCurveTo(x0, (y0 + y1) / 2, x1, (y0 + y1) / 2, x1, y1);
    context.moveTo(x1 - 3, y1 - 6 * way);
    context.lineTo(x1, y1);
    context.lineTo(x1 + 3, y1 - 6 * way);
    context.stroke();
  }

  /** From launches to their work: those of the event picked, or else all if they are few. @param {Lane[]} seen */
  #arrows(seen) {
    const { timeline, context } = this;
    /** @type {Pick[]} */
    let work = timeline.linkedWork;
    if (work.length === 0) {
      work = seen.flatMap((lane) => {
        if (!lane.events) return [];
        const { row } = timeline.rowOf(lane);
        const first = firstFrom(row, timeline.view.begin);
        const count = row.launched
          ? bisect(row.begin.length, (i) => row.begin[i] < timeline.view.end) - first
          : 0;
        const place = { rank: lane.rank, ...lane.events };
        return Array.from({ length: Math.min(count, FEW_ARROWS + 1) }, (_, i) => ({
          ...place,
          index: first + i,
        }));
      });
      if (work.length > FEW_ARROWS) return;
    }
    context.strokeStyle = this.palette.css("ink");
    context.lineWidth = 1.2;
    context.globalAlpha = timeline.linkedWork.length > 0 ? 1 : 0.3;
    for (const one of work.slice(0, FEW_ARROWS)) {
      const to = timeline.laneOf(one);
      if (!to) continue;
      const { launchBand, launched, begin } = timeline.rowOf(to).row;
      const from = timeline.laneOf({
        rank: one.rank,
        band: (launchBand?.[one.index] ?? 0) - 1,
        row: 0,
      });
      if (from && launched) this.#arrow(launched[one.index], from, begin[one.index], to);
    }
    context.globalAlpha = 1;
  }

  #selection() {
    const { context, timeline } = this;
    const { pick, range } = timeline.view;
    if (range) {
      context.globalAlpha = 0.14;
      this.#box(
        "accent",
        this.#x(range.begin),
        0,
        this.#x(range.end) - this.#x(range.begin),
        this.#height,
      );
      context.globalAlpha = 1;
      for (const at of [range.begin, range.end])
        this.#box("accent", Math.round(this.#x(at)), 0, 1, this.#height);
    }
    const lane = pick && timeline.laneOf(pick);
    if (!lane) return;
    const { begin, end } = eventOf(timeline.rowOf(lane).detail, pick);
    context.strokeStyle = this.palette.css("ink");
    context.lineWidth = 2;
    context.strokeRect(
      this.#x(begin) - 1,
      this.#top(lane) - 1,
      this.#x(end) - this.#x(begin) + 1,
      lane.height + 1,
    );
  }

  /** @param {import("stoker/lib/ticks.js").Tick[]} ticks */
  #ruler(ticks) {
    this.#box("card", 0, 0, this.#width, RULER);
    this.#box("rule", 0, RULER - 1, this.#width, 1);
    this.context.font = `11px ${FONT}`;
    this.#text("soft", `${duration(this.timeline.view.length)} in view`, 6, RULER / 2);
    for (const { at, text } of ticks) {
      const x = Math.round(this.#x(at));
      this.#box("soft", x, RULER - 8, 1, 8);
      if (x + this.context.measureText(text).width + 6 < this.#width)
        this.#text("soft", text, x + 4, RULER / 2);
    }
  }
}
