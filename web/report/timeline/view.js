// What the timeline shows, which the URL keeps.

/** @import {Pick, Span} from "stoker/report/types.js" */

const SHORTEST = 200;

export class View {
  begin = 0;
  end = 1;
  /** All that there is to see. @type {Span} */
  bounds = { begin: Infinity, end: -Infinity };
  /** Where the user's choice differs from the default. @type {Map<string, boolean>} */
  folds = new Map();
  /** @type {Pick | null} */
  pick = null;
  /** @type {Span | null} */
  range = null;
  search = "";
  #saving = 0;

  get length() {
    return this.end - this.begin;
  }

  /** @param {Span} span */
  extend({ begin, end }) {
    this.bounds = {
      begin: Math.min(this.bounds.begin, begin),
      end: Math.max(this.bounds.end, end),
    };
  }

  /** Shows a span, with `margin` times its length on each side. @param {Span} span */
  fit({ begin, end }, margin = 0) {
    const all = Math.max(SHORTEST, this.bounds.end - this.bounds.begin);
    const length = Math.min(all * 1.02, Math.max(SHORTEST, (end - begin) * (1 + 2 * margin)));
    const first = this.bounds.begin - all * 0.01;
    this.begin = Math.max(first, Math.min(first + all * 1.02 - length, (begin + end - length) / 2));
    this.end = this.begin + length;
  }

  /** @param {number} times Above 1 is closer. @param {number} pivot The fraction that stays put. */
  zoom(times, pivot = 0.5) {
    const length = Math.max(SHORTEST, this.length / times);
    const begin = this.begin + pivot * (this.length - length);
    this.fit({ begin, end: begin + length });
  }

  /** @param {number} fraction Of what is shown. */
  pan(fraction) {
    const by = fraction * this.length;
    this.fit({ begin: this.begin + by, end: this.end + by });
  }

  /** Browsers limit how often the URL may change, so it waits for a pause. */
  save() {
    clearTimeout(this.#saving);
    this.#saving = setTimeout(() => {
      const { pick, range } = this;
      const folds = [...this.folds].map(([key, open]) => `${key}${open ? "o" : "c"}`);
      const parts = Object.entries({
        view: `${Math.round(this.begin)}_${Math.round(this.end)}`,
        pick: pick ? [pick.rank, pick.band, pick.row, pick.index].join("_") : "",
        range: range ? `${Math.round(range.begin)}_${Math.round(range.end)}` : "",
        folds: folds.join("_"),
        search: this.search,
      });
      // In a notebook's frame there is no URL to change.
      if (location.protocol === "about:") return;
      history.replaceState(null, "", `#${new URLSearchParams(parts.filter(([, value]) => value))}`);
    }, 150);
  }

  /** Takes what the URL has, and returns its span, if it has one. */
  restore() {
    const saved = new URLSearchParams(location.hash.slice(1));
    const list = (/** @type {string} */ name) => saved.get(name)?.split("_") ?? [];
    const span = (/** @type {string} */ name) => {
      const [begin, end] = list(name).map(Number);
      return end > begin && Number.isFinite(end - begin) ? { begin, end } : null;
    };
    const [rank, band, row, index] = list("pick").map(Number);
    this.pick = index >= 0 ? { rank, band, row, index } : null;
    this.range = span("range");
    this.folds = new Map(list("folds").map((fold) => [fold.slice(0, -1), fold.endsWith("o")]));
    this.search = saved.get("search") ?? "";
    return span("view");
  }
}
