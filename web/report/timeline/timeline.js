// The timeline's state, and what can be done to it.

import { fill, h } from "stoker/lib/dom.js";
import { count } from "stoker/lib/format.js";
import { note } from "stoker/lib/shell.js";
import { canLoad, load } from "stoker/report/detail.js";
import { rankName } from "stoker/report/overview.js";
import { HELP, listen } from "stoker/report/timeline/input.js";
import { aboutEvent, aboutRange } from "stoker/report/timeline/inspector.js";
import { foldsOfThreads, foldsOver, RULER, stackLanes } from "stoker/report/timeline/lanes.js";
import { Painter } from "stoker/report/timeline/painter.js";
import { Palette } from "stoker/report/timeline/palette.js";
import { eventAtSpot, eventNear, eventOf, launchOf, workOf } from "stoker/report/timeline/rows.js";
import { Matches } from "stoker/report/timeline/search.js";
import { View } from "stoker/report/timeline/view.js";

/** @import {Answer, Detail, Lane, Pick, Span, Spot} from "stoker/report/types.js" */

export class Timeline {
  view = new View();
  /** Of the ranks that are open. @type {Map<number, Detail>} */
  details = new Map();
  /** @type {Lane[]} */
  lanes = [];
  /** @type {Matches | null} */
  matches = null;
  /** The GPU work that the picked event is, or launched. @type {Pick[]} */
  linkedWork = [];

  canvas = h("canvas", { tabindex: 0, role: "application", "aria-label": `Timeline. ${HELP}` });
  #sheet = h("div", {}, this.canvas);
  scroller = h("div", { class: "lanes", onscroll: () => this.#repaint() }, this.#sheet);
  #inspector = h("div", { class: "inspector", "aria-live": "polite" });
  #found = h("span", { class: "note", id: "found", role: "status" });
  /** @type {HTMLInputElement} */
  searchBox = h("input", {
    type: "search",
    placeholder: "Search events",
    "aria-label": "Search events; Enter goes to the next",
    oninput: () => this.#search(this.searchBox.value),
    onkeydown: (event) => event.key === "Enter" && this.#nextMatch(event.shiftKey ? -1 : 1),
  });
  #painter = new Painter(this);
  #frame = 0;
  /** @type {Promise<void> | null} */
  #started = null;

  /** @param {Answer} answer */
  constructor(answer) {
    this.answer = answer;
    /** @param {string} text @param {string} label @param {() => unknown} act */
    const button = (text, label, act) => {
      const onclick = () => {
        act();
        this.moved();
      };
      return h("button", { "aria-label": label, title: label, onclick }, text);
    };
    this.element = h(
      "div",
      {},
      h(
        "div",
        { class: "tools" },
        button("+", "Zoom in", () => this.view.zoom(2)),
        button("−", "Zoom out", () => this.view.zoom(0.5)),
        button("Whole run", "Whole run", () => this.view.fit(this.view.bounds, 0.01)),
        this.searchBox,
        button("‹", "Previous match", () => this.#nextMatch(-1)),
        button("›", "Next match", () => this.#nextMatch(1)),
        this.#found,
      ),
      this.scroller,
      this.#inspector,
      note(HELP),
      answer.page.shifted &&
        note("These ranks share no clock, so each is drawn from its own start."),
    );
    listen(this);
    new ResizeObserver(() => this.#repaint()).observe(this.canvas);
    addEventListener("theme", () => {
      this.#painter.palette = new Palette();
      this.#repaint();
    });
    addEventListener("hashchange", () => {
      this.comeIntoView();
      this.#restore();
    });
  }

  start() {
    this.#started ??= this.#restore();
    return this.#started;
  }

  /** Goes where the URL says, or else to a few typical steps. */
  async #restore() {
    const { view, answer } = this;
    const span = view.restore();
    const first = answer.page.held[0];
    const ranks = [...answer.ranks.keys()].filter(
      (rank) => canLoad(answer, rank) && (view.folds.get(`${rank}r`) ?? rank === first),
    );
    view.extend((await load(answer, first)).whole);
    this.details.clear();
    for (const rank of ranks) await this.#open(rank);
    const { typical, missing, whole } = await load(answer, first);
    const usual = typical
      ? { begin: typical.begin, end: typical.end + (typical.end - typical.begin) }
      : { begin: missing[0]?.end ?? whole.begin, end: missing[1]?.begin ?? whole.end };
    view.fit(span ?? usual, span ? 0 : 0.02);
    this.searchBox.value = view.search;
    this.#arrange();
    const { pick } = view;
    const exists =
      pick && this.details.get(pick.rank)?.bands[pick.band]?.rows[pick.row]?.label[pick.index];
    this.#inspect(typeof exists === "number" ? pick : null, view.range);
  }

  /** @param {number} rank */
  async #open(rank) {
    if (!this.details.has(rank)) this.#found.textContent = "Reading…";
    const detail = await load(this.answer, rank);
    this.details.set(rank, detail);
    this.view.extend(detail.whole);
    if (rank !== this.answer.page.held[0] || this.view.folds.has(`${rank}r`))
      this.view.folds.set(`${rank}r`, true);
    return detail;
  }

  /** After a change to what is open. */
  #arrange() {
    const { lanes, height } = stackLanes(this.answer, this.details, this.view.folds);
    this.lanes = lanes;
    this.#sheet.style.height = `${height}px`;
    this.scroller.style.setProperty("--content", `${height}px`);
    this.#find();
  }

  #find() {
    this.matches = this.view.search ? new Matches(this.view.search, this.details) : null;
    const lost = [...this.details.values()].reduce((sum, detail) => sum + detail.too_deep, 0);
    this.#found.textContent = this.matches
      ? `${count(this.matches.count)} found`
      : lost > 0
        ? `${count(lost)} events are nested too deep to draw`
        : "";
    this.#repaint();
  }

  #repaint() {
    if (this.#frame) return;
    this.#frame = requestAnimationFrame(() => {
      this.#frame = 0;
      this.#painter.paint();
    });
  }

  comeIntoView() {
    this.element.closest("section")?.scrollIntoView();
    this.canvas.focus({ preventScroll: true });
  }

  moved() {
    this.#repaint();
    this.view.save();
  }

  /** @param {Lane} lane One of events. */
  rowOf({ rank, events }) {
    const detail = /** @type {Detail} */ (this.details.get(rank));
    return { detail, row: detail.bands[events?.band ?? 0].rows[events?.row ?? 0] };
  }

  /** @param {Omit<Pick, "index">} place */
  laneOf({ rank, band, row }) {
    return this.lanes.find(
      (lane) => lane.rank === rank && lane.events?.band === band && lane.events.row === row,
    );
  }

  /** @param {{key: string, open: boolean}} fold */
  async toggle({ key, open }) {
    this.view.folds.set(key, !open);
    const rank = Number.parseInt(key, 10);
    if (key.endsWith("r") && !open) await this.#open(rank);
    if (key.endsWith("r") && open) this.details.delete(rank);
    this.#arrange();
    this.select(
      this.details.has(this.view.pick?.rank ?? -1) ? this.view.pick : null,
      this.view.range,
    );
  }

  /** @param {Pick | null} pick @param {Span | null} range */
  #inspect(pick, range) {
    const detail = pick && this.details.get(pick.rank);
    Object.assign(this.view, { pick, range });
    this.linkedWork = detail ? (launchOf(detail, pick) ? [pick] : workOf(detail, pick)) : [];
    fill(
      this.#inspector,
      detail
        ? aboutEvent(detail, pick, rankName(this.answer, pick.rank), (other) => this.#reveal(other))
        : range && aboutRange(this.answer, this.details, range),
    );
  }

  /** @param {Pick | null} pick @param {Span | null} [range] */
  select(pick, range = null) {
    this.#inspect(pick, range);
    this.moved();
  }

  /** Picks an event, and moves until it can be seen. @param {Pick} pick */
  #reveal(pick, zoom = true) {
    const { view, scroller } = this;
    const detail = /** @type {Detail} */ (this.details.get(pick.rank));
    if (!this.laneOf(pick)) {
      for (const key of foldsOver(detail, pick)) view.folds.set(key, true);
      this.#arrange();
    }
    const { begin, end } = eventOf(detail, pick);
    const middle = (begin + end) / 2;
    if (zoom && end - begin < view.length / 100) view.fit({ begin, end }, 15);
    else if (end < view.begin || begin > view.end)
      view.fit({ begin: middle - view.length / 2, end: middle + view.length / 2 });
    const top = (this.laneOf(pick)?.top ?? 0) - scroller.scrollTop;
    if (top < RULER || top > scroller.clientHeight - 24)
      scroller.scrollTop += top - scroller.clientHeight / 2;
    this.select(pick);
  }

  fitSelection() {
    const { pick, range } = this.view;
    const detail = pick && this.details.get(pick.rank);
    const span = detail ? eventOf(detail, pick) : range;
    if (span) this.view.fit(span, 0.1);
    this.moved();
  }

  /** Picks the next event along its row, or the nearest in the next row. @param {number} along @param {number} down */
  step(along, down) {
    const { pick, begin, end } = this.view;
    const rows = this.lanes.filter((lane) => lane.events);
    const from = pick && this.laneOf(pick);
    const lane = from ? rows[rows.indexOf(from) + down] : rows[0];
    if (!lane?.events) return;
    const { row } = this.rowOf(lane);
    const now = from ? eventOf(this.rowOf(from).detail, pick) : { begin, end };
    const index =
      from && along ? pick.index + along : eventNear(row, (now.begin + now.end) / 2, Infinity);
    if (index in row.label) this.#reveal({ rank: lane.rank, ...lane.events, index }, false);
  }

  /** @param {string} text */
  #search(text) {
    this.view.search = text;
    this.#find();
    this.moved();
  }

  /** @param {number} way */
  #nextMatch(way) {
    const { pick, begin, end } = this.view;
    const detail = pick && this.details.get(pick.rank);
    const next = this.matches?.next(
      detail ? eventOf(detail, pick).begin : way > 0 ? begin : end,
      way,
    );
    if (next) this.#reveal(next);
  }

  /** Goes to a place, and picks the event there or else the range. @param {Spot} spot */
  async show(spot) {
    await this.start();
    const detail = await this.#open(spot.rank);
    if (spot.finding?.id === "straggler") await this.#setBesideAnother(spot.rank);
    this.#arrange();
    this.view.fit(spot, spot.band === "step" ? 0.1 : 1);
    this.scroller.scrollTop =
      (this.lanes.find((lane) => lane.rank >= spot.rank - 1)?.top ?? 0) - RULER;
    const pick = eventAtSpot(detail, spot);
    if (pick) this.#reveal(pick, false);
    else this.select(null, { begin: spot.begin, end: spot.end });
    if (spot.finding) this.#inspector.prepend(note(`${spot.finding.title}: at its worst, here.`));
    this.comeIntoView();
  }

  /** Opens a rank that waits for this one, and folds both to their loops and GPUs. @param {number} rank */
  async #setBesideAnother(rank) {
    const near = [rank + 1, rank - 1, ...this.answer.page.held];
    const other = near.find((one) => one !== rank && canLoad(this.answer, one));
    for (const own of other === undefined ? [] : [rank, other]) {
      for (const key of foldsOfThreads(await this.#open(own), own)) this.view.folds.set(key, false);
    }
  }

  /** @param {number} rank @param {number} step */
  async showStep(rank, step) {
    if (!canLoad(this.answer, rank)) {
      fill(
        this.#inspector,
        note(`${rankName(this.answer, rank)} is not in this file. Use stoker report --serve.`),
      );
      return this.comeIntoView();
    }
    const column = (await load(this.answer, rank)).steps.findLast(({ first }) => first <= step);
    if (column) await this.show({ rank, band: "step", begin: column.begin, end: column.end });
  }
}
