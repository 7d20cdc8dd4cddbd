// What every page has: its bar, its sections and its theme.

import { h } from "stoker/lib/dom.js";

/** @typedef {import("stoker/lib/dom.js").Child} Child */

const root = document.documentElement;
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

/** @param {boolean} dark */
function setTheme(dark) {
  root.dataset.theme = dark ? "dark" : "light";
  dispatchEvent(new Event("theme"));
}

/**
 * Fills the body, and returns a function that adds a section.
 * @param {string} subject
 */
export function shell(subject) {
  setTheme(prefersDark.matches);
  prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
  const links = h("nav", { "aria-label": "Sections" });
  const main = h("main");
  const toggle = () => setTheme(root.dataset.theme !== "dark");
  document.body.append(
    h(
      "header",
      {},
      h("span", { class: "brand" }, "stoker"),
      h("span", { class: "subject", title: subject }, subject),
      links,
      h("button", { onclick: toggle, "aria-label": "Switch between light and dark" }, "◐"),
    ),
    main,
  );
  /**
   * @param {string} id
   * @param {string} title Empty for the first, which has its own heading.
   * @param {(Child | Child[])[]} content
   */
  return (id, title, ...content) => {
    const section = h("section", { id }, title && h("h2", {}, title), ...content);
    const link = h("button", { onclick: () => section.scrollIntoView() }, title);
    if (title) links.append(link);
    main.append(section);
    return { section, link };
  };
}

/**
 * Large figures with a caption each.
 * @param {([string, string] | false | null | undefined)[]} items
 */
export function figures(items) {
  const shown = items.flatMap((item) => (item ? [item] : []));
  return h(
    "dl",
    { class: "figures" },
    shown.map(([value, name]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))),
  );
}

/** @param {string} text */
export const note = (text) => h("p", { class: "note" }, text);

/** @param {{message: string}[]} warnings */
export function warningList(warnings) {
  if (warnings.length === 0) return null;
  const lines = warnings.map((warning) => h("p", {}, warning.message));
  return warnings.length <= 2
    ? h("div", { class: "warnings" }, lines)
    : h("details", { class: "warnings" }, h("summary", {}, `${lines.length} warnings`), lines);
}
