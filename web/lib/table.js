import { fill, h } from "stoker/lib/dom.js";
import { byKey, count, counted, heading } from "stoker/lib/format.js";

/** @typedef {Record<string, any>} Row */

const PAGE = 15;

/** Unknown values go last in either direction. @param {any} a @param {any} b @param {number} sign */
function order(a, b, sign) {
  if (a === null || b === null) return Number(a === null) - Number(b === null);
  return a === b ? 0 : a < b ? -sign : sign;
}

/**
 * Sorts by a click on a heading, and searches its texts if it is long. Units come from the keys,
 * and a column that no row knows is left out.
 * @param {string[]} keys
 * @param {Row[]} rows
 */
export function table(keys, rows) {
  const known = keys.filter((key) => rows.some((row) => row[key] !== null));
  const texts = new Set(known.filter((key) => rows.some((row) => typeof row[key] === "string")));
  const body = h("tbody");
  const foot = h("div", { class: "table-foot" });
  let sorted = rows;
  let shown = PAGE;
  const search = h("input", {
    type: "search",
    placeholder: "Search",
    "aria-label": "Search this table",
    oninput: draw,
  });

  /** @param {Row} row @param {string} key */
  function cell(row, key) {
    const text = byKey(row[key], key);
    const kind = `${texts.has(key) ? "text" : ""} ${row[key] === null ? "unknown" : ""}`;
    if (text.length <= 40) return h("td", { class: kind }, text);
    return h("td", { class: "text long", title: text.slice(0, 1000) }, text);
  }

  function draw() {
    const words = search.value.toLowerCase();
    const found = sorted.filter(
      (row) => !words || [...texts].some((key) => `${row[key]}`.toLowerCase().includes(words)),
    );
    const line = (/** @type {Row} */ row) => known.map((key) => cell(row, key));
    fill(
      body,
      found.slice(0, shown).map((row) => h("tr", {}, line(row))),
    );
    const more = () => {
      shown *= 5;
      draw();
    };
    const cut = found.length > shown;
    fill(
      foot,
      (cut || words) && `${cut ? `${count(shown)} of ` : ""}${counted(found.length, "row")}`,
      cut && h("button", { onclick: more }, "Show more"),
    );
  }

  const heads = known.map((key) => {
    const sort = () => {
      const rising = head.ariaSort ? head.ariaSort === "descending" : texts.has(key);
      for (const other of heads) other.ariaSort = null;
      head.ariaSort = rising ? "ascending" : "descending";
      sorted = rows.toSorted((a, b) => order(a[key], b[key], rising ? 1 : -1));
      draw();
    };
    const button = h("button", { onclick: sort }, heading(key));
    /** @type {HTMLElement} */
    const head = h("th", { scope: "col", class: texts.has(key) && "text" }, button);
    return head;
  });
  draw();
  return h(
    "div",
    { class: "table" },
    rows.length > 8 && texts.size > 0 && search,
    h("div", { class: "scrolls" }, h("table", {}, h("thead", {}, h("tr", {}, heads)), body)),
    foot,
  );
}
