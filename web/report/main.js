import { fill, h, pageData } from "stoker/lib/dom.js";
import { note, shell } from "stoker/lib/shell.js";
import { storageResult } from "stoker/lib/storage.js";
import { canLoad, load } from "stoker/report/detail.js";
import { findings } from "stoker/report/findings.js";
import { flames } from "stoker/report/flames.js";
import { heatMap } from "stoker/report/heat_map.js";
import { overview, rankName } from "stoker/report/overview.js";
import { roofline } from "stoker/report/roofline.js";
import { runCharts } from "stoker/report/run_charts.js";
import { tables } from "stoker/report/tables.js";
import { Timeline } from "stoker/report/timeline/timeline.js";

/** @type {import("stoker/report/types.js").Answer} */
const answer = pageData();
const add = shell(answer.job?.command.join(" ") ?? answer.page.inputs.join(" "));
const timeline = answer.page.held.length > 0 ? new Timeline(answer) : null;
const show = timeline?.show.bind(timeline);

/** A section that is there only while it has content. @param {string} id @param {string} title */
function optional(id, title) {
  const box = h("div");
  const { section, link } = add(id, title, box);
  /** @param {import("stoker/lib/dom.js").Child[]} content */
  const set = (...content) => {
    section.hidden = link.hidden = !fill(box, content).hasChildNodes();
  };
  set();
  return set;
}

add("answer", "", overview(answer), findings(answer, show));
const setSteps = optional("steps", "Over time");
const setRanks = optional("ranks", "Ranks");
const setTimeline = optional("timeline", "Timeline");
const setStorage = optional("storage", "Storage");
const setTables = optional("tables", "Tables");
const setRoofline = optional("roofline", "Roofline");
const setFlames = optional("flames", "Python");

const loadable = [...answer.ranks.keys()].filter((index) => canLoad(answer, index));
/** @type {HTMLSelectElement} */
const picker = h(
  "select",
  { "aria-label": "The rank to draw", onchange: () => drawRank(Number(picker.value)) },
  loadable.map((index) => h("option", { value: index }, rankName(answer, index))),
);

/** @param {number} rank */
async function drawRank(rank) {
  const detail = await load(answer, rank);
  const charts = runCharts(detail, (span) => show?.({ ...span, rank, band: "step" }));
  setSteps(charts && loadable.length > 1 && picker, charts);
  setFlames(flames(detail.flames));
}

async function drawRest() {
  const linked = location.hash.includes("view=");
  setRanks(heatMap(answer, (rank, step) => timeline?.showStep(rank, step)));
  if (answer.storage)
    setStorage(h("p", {}, h("b", {}, answer.storage.summary)), ...storageResult(answer.storage));
  setTables(tables(answer));
  setRoofline(roofline(answer.views.roofline ?? []));
  const shortfall = answer.page.shortfall && h("p", { class: "warnings" }, answer.page.shortfall);
  setTimeline(shortfall, timeline?.element);
  try {
    if (timeline) await Promise.all([drawRank(answer.page.held[0]), timeline.start()]);
  } catch (error) {
    setTimeline(note(`The timeline could not be read: ${error}`));
  }
  // The charts above the timeline take their room a frame after they are measured.
  for (let frame = 0; frame < 3; frame++) await new Promise(requestAnimationFrame);
  if (linked) timeline?.comeIntoView();
  document.body.dataset.ready = "true";
}

// The answer is painted before anything is unpacked.
setTimeout(drawRest, document.hidden ? 0 : 30);
