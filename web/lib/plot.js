// Axes and marks in SVG, which takes its colours from the theme.

import { svg } from "stoker/lib/dom.js";
import { number, trimmed } from "stoker/lib/format.js";
import { colourOf } from "stoker/lib/ledger.js";
import { roundValues } from "stoker/lib/ticks.js";

/** @typedef {import("stoker/lib/ticks.js").Tick} Tick */
/**
 * @typedef {object} Axis
 * @property {number} low
 * @property {number} high
 * @property {boolean} [log]
 * @property {(value: number) => string} [spell] With the unit.
 * @property {(low: number, high: number, most: number) => Tick[]} [ticks]
 * @property {string} [title]
 * @property {boolean} [unlabelled] A plot below has the labels.
 */

export const LEFT = 84;
export const RIGHT = 24;
const TOP = 8;

/** @param {Axis} axis @param {number} most @returns {Tick[]} */
function ticksOf(axis, most) {
  if (axis.ticks) return axis.ticks(axis.low, axis.high, most);
  const values = axis.log
    ? roundValues(Math.log10(axis.low), Math.log10(axis.high), most)
        .values.filter(Number.isInteger)
        .map((power) => 10 ** power)
    : roundValues(axis.low, axis.high, most).values;
  return values.map((at) => ({ at, text: trimmed((axis.spell ?? number)(at)) }));
}

/** @param {Axis} axis @param {number} from @param {number} to */
function scaleOf(axis, from, to) {
  const warp = axis.log ? Math.log : Number;
  const span = warp(axis.high) - warp(axis.low) || 1;
  return (/** @type {number} */ value) =>
    from + ((warp(value) - warp(axis.low)) / span) * (to - from);
}

/**
 * @param {string} label For screen readers.
 * @param {number} width
 * @param {number} height
 * @param {Axis} across
 * @param {Axis} up
 */
export function plot(label, width, height, across, up) {
  const bottom = height - (across.unlabelled ? 8 : across.title ? 42 : 24);
  const left = LEFT + (up.title ? 16 : 0);
  const x = scaleOf(across, left, width - RIGHT);
  const y = scaleOf(up, bottom, TOP);
  const root = svg("svg", { class: "plot", width, height, role: "img", "aria-label": label });
  /** @param {string} text @param {import("stoker/lib/dom.js").Props} props */
  const write = (text, props) =>
    root.append(svg("text", { "text-anchor": "middle", ...props }, text));

  for (const { at, text } of ticksOf(up, Math.max(2.5, (bottom - TOP) / 36))) {
    root.append(svg("path", { class: "grid", d: `M${left} ${y(at)}H${width - RIGHT}` }));
    write(text, { x: left - 8, y: y(at) + 4, "text-anchor": "end" });
  }
  for (const { at, text } of ticksOf(across, (width - left) / 90)) {
    root.append(svg("path", { class: "grid", d: `M${x(at)} ${TOP}V${bottom}` }));
    if (!across.unlabelled) write(text, { x: x(at), y: bottom + 17 });
  }
  if (across.title) write(across.title, { x: (left + width) / 2, y: height - 5 });
  if (up.title) write(up.title, { transform: `translate(12 ${bottom / 2}) rotate(-90)` });

  return {
    root,
    x,
    y,
    write,
    /** The value at a pixel of a linear axis. @param {number} pixel */
    valueAt: (pixel) =>
      across.low + ((pixel - left) / (width - RIGHT - left)) * (across.high - across.low),

    /** A null breaks the line. @param {([number, number] | null)[]} points @param {string} tone */
    line(points, tone, dashed = false) {
      const parts = points.map((p, i) =>
        p ? `${points[i - 1] ? "L" : "M"}${x(p[0])} ${y(p[1])}h0` : "",
      );
      const style = `stroke:${colourOf(tone)};stroke-dasharray:${dashed ? "5 5" : "none"}`;
      root.append(svg("path", { class: "line", d: parts.join(""), style }));
    },

    /** @param {[number, number]} point @param {string} tone @param {string} title */
    dot([px, py], tone, title, r = 4) {
      const props = { class: "dot", cx: x(px), cy: y(py), r, style: `fill:${colourOf(tone)}` };
      root.append(svg("circle", props, svg("title", {}, title)));
    },
  };
}

/** The tones of series that have no meaning of their own. */
export const SERIES = ["backward", "data", "optimizer", "communication", "forward", "checkpoint"];
