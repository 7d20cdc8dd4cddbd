// Mouse, trackpad and keys.

import { duration, inUnit } from "stoker/lib/format.js";
import { hideTip, withTip } from "stoker/lib/tooltip.js";
import { titleOf } from "stoker/report/timeline/inspector.js";
import { RULER } from "stoker/report/timeline/lanes.js";
import { GUTTER } from "stoker/report/timeline/painter.js";
import { bisect, eventNear, eventOf } from "stoker/report/timeline/rows.js";

export const HELP =
  "W and S, Ctrl+wheel or a pinch zoom. A and D, or dragging, pan. Drag on the ruler, or with Shift, " +
  "to total a range; M totals the view. Arrow keys move among events, F fits the pick, 0 fits all, / searches.";

/** A press that moves no farther is a click. */
const CLICK_PIXELS = 3;

/** @param {import("stoker/report/timeline/timeline.js").Timeline} timeline */
export function listen(timeline) {
  const { canvas, view, scroller } = timeline;
  const across = () => canvas.clientWidth - GUTTER;
  const timeAt = (/** @type {number} */ x) => view.begin + ((x - GUTTER) / across()) * view.length;
  const laneAt = (/** @type {number} */ y) => {
    const down = y + scroller.scrollTop;
    return y < RULER
      ? null
      : timeline.lanes.find((lane) => lane.top <= down && down < lane.top + lane.height);
  };
  /** @param {number} x @param {number} y */
  function pickAt(x, y) {
    const lane = laneAt(y);
    if (!lane?.events || x < GUTTER) return null;
    const index = eventNear(timeline.rowOf(lane).row, timeAt(x), (3 * view.length) / across());
    return index < 0 ? null : { rank: lane.rank, ...lane.events, index };
  }
  let pivot = 0.5;

  withTip(canvas, (x, y) => {
    pivot = Math.max(0, (x - GUTTER) / across());
    const [lane, pick] = [laneAt(y), pickAt(x, y)];
    if (lane && pick) {
      const event = eventOf(timeline.rowOf(lane).detail, pick);
      return [titleOf(event), duration(event.end - event.begin)];
    }
    if (!lane?.counter) return null;
    const { at, values, sampled, unit } = lane.counter;
    const value = values[bisect(at.length, (i) => at[i] < timeAt(x)) - (sampled ? 0 : 1)];
    return [lane.title, ...(x < GUTTER || value === undefined ? [] : [inUnit(value, unit)])];
  });
  canvas.addEventListener("pointerleave", () => {
    pivot = 0.5;
  });

  /** @type {{x: number, y: number, lastX: number, lastY: number, selects: boolean, moved: boolean} | null} */
  let press = null;
  canvas.addEventListener(
    "pointerdown",
    ({ offsetX: x, offsetY: y, shiftKey, pointerId, button }) => {
      if (button !== 0) return;
      press = { x, y, lastX: x, lastY: y, selects: shiftKey || y < RULER, moved: false };
      canvas.setPointerCapture(pointerId);
    },
  );
  canvas.addEventListener("pointermove", ({ offsetX: x, offsetY: y }) => {
    if (!press) return;
    press.moved ||= Math.hypot(x - press.x, y - press.y) > CLICK_PIXELS;
    if (!press.moved) return;
    if (press.selects) {
      const [begin, end] = [timeAt(press.x), timeAt(x)].sort((a, b) => a - b);
      view.range = end > begin ? { begin, end } : null;
    } else {
      view.pan((press.lastX - x) / across());
      scroller.scrollTop += press.lastY - y;
    }
    [press.lastX, press.lastY] = [x, y];
    timeline.moved();
  });
  canvas.addEventListener("pointercancel", () => {
    press = null;
  });
  canvas.addEventListener("pointerup", ({ offsetX: x, offsetY: y }) => {
    const lane = laneAt(y);
    if (press?.moved) {
      if (press.selects) timeline.select(null, view.range);
    } else if (press && lane?.fold && (x < GUTTER || lane.depth < 2)) {
      timeline.toggle(lane.fold);
    } else if (press) {
      timeline.select(pickAt(x, y));
    }
    press = null;
  });
  canvas.addEventListener("dblclick", () => timeline.fitSelection());

  canvas.addEventListener(
    "wheel",
    (event) => {
      const [dx, dy] = [event.deltaX, event.deltaY].map(
        (delta) => delta * (event.deltaMode ? 30 : 1),
      );
      // Browsers give a pinch as a wheel with Ctrl, in far smaller steps than a mouse's.
      if (event.ctrlKey || event.metaKey || event.offsetY < RULER) {
        view.zoom(
          Math.exp(-Math.max(-35, Math.min(35, dy)) / 100),
          Math.max(0, (event.offsetX - GUTTER) / across()),
        );
      } else if (event.shiftKey || Math.abs(dx) > Math.abs(dy)) {
        view.pan((dx || dy) / across());
      } else {
        return;
      }
      event.preventDefault();
      hideTip();
      timeline.moved();
    },
    { passive: false },
  );

  /** @type {Record<string, () => unknown>} */
  const keys = {
    w: () => view.zoom(1.4, pivot),
    s: () => view.zoom(1 / 1.4, pivot),
    a: () => view.pan(-0.12),
    d: () => view.pan(0.12),
    0: () => view.fit(view.bounds, 0.01),
    f: () => timeline.fitSelection(),
    m: () => timeline.select(null, { begin: view.begin, end: view.end }),
    "/": () => timeline.searchBox.focus(),
    escape: () => timeline.select(null),
    arrowleft: () => timeline.step(-1, 0),
    arrowright: () => timeline.step(1, 0),
    arrowup: () => timeline.step(0, -1),
    arrowdown: () => timeline.step(0, 1),
  };
  // Letters work with the pointer over it too, as in other profilers.
  addEventListener("keydown", (event) => {
    const act = keys[event.key.toLowerCase()];
    const typing =
      event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
    const aimed = event.target === canvas || (event.key.length === 1 && canvas.matches(":hover"));
    if (!act || !aimed || typing || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    hideTip();
    act();
    timeline.moved();
  });
}
