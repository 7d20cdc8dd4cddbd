import { gpuCards } from "stoker/dashboard/gpus.js";
import { hoursOf } from "stoker/dashboard/hours.js";
import { choices, fill, h, pageData } from "stoker/lib/dom.js";
import { counted, duration } from "stoker/lib/format.js";
import { note, shell, warningList } from "stoker/lib/shell.js";
import { table } from "stoker/lib/table.js";

/** @typedef {Record<string, any>} Row */

const SPANS = [
  { name: "10 minutes", seconds: 600 },
  { name: "1 hour", seconds: 3600 },
  { name: "1 day", seconds: 86400 },
  { name: "1 week", seconds: 604800 },
  { name: "30 days", seconds: 2592000 },
];

/** @type {{title: string, fleet: boolean}} */
const { title, fleet } = pageData();
const token = new URLSearchParams(location.search).get("token");
const [trouble, headline, cards, hours, processes, queue] = Array.from({ length: 6 }, () =>
  h("div"),
);
let span = SPANS[1];
/** @type {Row[]} */
let history = [];
/** @type {Row | undefined} */
let now;

/** Nothing, with a word on the page, if the server does not answer. @param {string} route */
async function ask(route) {
  try {
    const reply = await fetch(route, {
      headers: token ? { Authorization: `Bearer ${token}` } : {},
    });
    if (!reply.ok) throw new Error(await reply.text());
    fill(trouble);
    return await reply.json();
  } catch (error) {
    fill(trouble, warningList([{ message: `These figures are stale: ${error}` }]));
  }
}

/** Leaves a box alone while someone selects or types in it. @param {Element} box @param {any[]} content */
function refill(box, ...content) {
  const selection = getSelection();
  const selects = selection && !selection.isCollapsed && box.contains(selection.anchorNode);
  if (!selects && !box.contains(document.activeElement)) fill(box, ...content);
}

/** @param {number | null} bytes */
const gib = (bytes) => (bytes === null ? null : bytes / 2 ** 30);

/** @param {Row[]} gpus */
function summary(gpus) {
  const states = ["likely hung", "held but idle", "starved", "working", "free", "unknown"];
  const parts = states.flatMap((state) => {
    const many = gpus.filter((gpu) => gpu.state === state).length;
    return many ? [`${many} ${state}`] : [];
  });
  return gpus.length ? `${counted(gpus.length, "GPU")}: ${parts.join(", ")}.` : "No GPU answers.";
}

function drawNow() {
  if (!now) return;
  refill(headline, h("h1", {}, summary(now.gpus)), warningList(now.warnings));
  refill(cards, gpuCards(now.gpus, history, { to: now.unix_seconds, ...span }, fleet));
  const rows = now.gpus.flatMap((/** @type {Row} */ gpu) =>
    (gpu.processes ?? []).map((/** @type {Row} */ one) => ({
      ...one,
      gpu: gpu.index,
      pid: `${one.pid}`,
      memory_gib: gib(one.memory_bytes),
    })),
  );
  refill(
    processes,
    rows.length === 0
      ? note("No process is listed.")
      : table(
          ["gpu", "pid", "user", "memory_gib", "share_percent", "utilization_percent", "command"],
          rows,
        ),
    now.jobs.length > 0 && [
      h("h3", {}, "Under stoker run"),
      table(["user", "steps", "samples_per_second", "command"], now.jobs),
    ],
  );
}

async function refreshNow() {
  now = (await ask("api/now")) ?? now;
  drawNow();
  const jobs = fleet ? undefined : (await ask("api/queue"))?.jobs;
  if (!jobs) return;
  const rows = jobs.map((/** @type {Row} */ job) => ({
    ...job,
    for: duration(
      1e9 *
        Math.max(
          0,
          Math.round(now?.unix_seconds - (job.started_unix_seconds ?? job.submitted_unix_seconds)),
        ),
    ),
    memory_gib: job.memory_bytes === null ? "" : `${gib(job.memory_bytes)?.toFixed(1)} GiB`,
    reason: job.reason ?? "",
  }));
  const keys = ["id", "user", "state", "for", "gpus", "memory_gib", "command", "reason"];
  refill(queue, rows.length ? table(keys, rows) : note("No job of stoker submit waits or runs."));
}

async function refreshPast() {
  const asked = span;
  const [series, usage] = await Promise.all(
    ["history", "usage"].map((route) => ask(`api/${route}?since=${asked.seconds}`)),
  );
  if (asked !== span) return;
  history = series?.gpus ?? history;
  drawNow();
  if (usage) refill(hours, hoursOf(usage));
}

/** Never two at once, and none while the tab is hidden. @param {() => Promise<void>} refresh @param {number} ms */
function keepFresh(refresh, ms) {
  setTimeout(async () => {
    if (!document.hidden) await refresh();
    keepFresh(refresh, ms);
  }, ms);
}

const add = shell(title);
const spans = choices(
  "Time shown",
  SPANS.map(({ name }) => name),
  (index) => {
    span = SPANS[index];
    refreshPast();
  },
  1,
);
add("now", "", trouble, headline, spans, cards);
add("hours", "Hours", hours);
if (!fleet) {
  add("processes", "Processes", processes);
  add("queue", "Queue", queue);
}
refreshNow();
keepFresh(refreshNow, fleet ? 15000 : 2000);
keepFresh(refreshPast, fleet ? 120000 : 10000);
