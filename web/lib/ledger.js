import { h } from "stoker/lib/dom.js";
import { share } from "stoker/lib/format.js";

/** @typedef {{name: string, tone: string, value: number, idle?: boolean}} Entry */

/** A tone has one colour in every view. @param {string} tone */
export const colourOf = (tone) => `var(--${tone}, var(--other))`;

/** @param {{tone: string, idle?: boolean}} entry @param {string} [style] */
const swatch = (entry, style = "") =>
  h("i", {
    class: entry.idle && "idle",
    style: `background-color:${colourOf(entry.tone)};${style}`,
  });

/** @param {{name: string, tone: string, idle?: boolean, figure?: string}[]} entries */
export function legend(entries) {
  return h(
    "ul",
    { class: "legend" },
    entries.map((one) => h("li", {}, swatch(one), one.name, one.figure && h("b", {}, one.figure))),
  );
}

/**
 * Entries side by side, in a bar that `whole` would fill.
 * @param {Entry[]} entries
 * @param {number} whole
 */
export function bar(entries, whole) {
  const parts = entries.map((entry) => {
    const part = swatch(entry, `width:${(100 * entry.value) / whole}%`);
    part.title = entry.name;
    return part;
  });
  return h("div", { class: "bar" }, parts);
}

/**
 * @param {string} title
 * @param {Entry[]} entries
 */
export function ledger(title, entries) {
  const whole = entries.reduce((sum, entry) => sum + entry.value, 0);
  const shown = entries
    .filter((entry) => entry.value >= 0.005 * whole)
    .sort((a, b) => Number(a.idle ?? 0) - Number(b.idle ?? 0) || b.value - a.value);
  return h(
    "div",
    { class: "ledger" },
    h("h3", {}, title),
    bar(shown, whole),
    legend(shown.map((entry) => ({ ...entry, figure: share(entry.value / whole) }))),
  );
}
