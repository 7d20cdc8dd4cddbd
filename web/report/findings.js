import { h } from "stoker/lib/dom.js";
import { counted, factor, number, share } from "stoker/lib/format.js";
import { note } from "stoker/lib/shell.js";

/** @import {Answer, Finding, Spot} from "stoker/report/types.js" */

/** @param {Finding} finding */
function gain({ predicted, lost_percent }) {
  return h(
    "div",
    { class: "gain" },
    h(
      "b",
      { class: predicted ? "good" : "" },
      predicted ? factor(predicted.speedup) : share(lost_percent / 100),
    ),
    h("span", {}, predicted ? "predicted" : "of the time lost"),
    predicted && h("span", {}, `${number(predicted.low)} to ${number(predicted.high)}`),
  );
}

/** @param {Answer} answer @param {Finding} finding */
function places(answer, { where, ranks }) {
  const folder = `${answer.job?.directory}/`;
  const lines = where.map(({ file, line, function: name }) => {
    const path = file.startsWith(folder) ? file.slice(folder.length) : file;
    return h(
      "code",
      {},
      `${path}${line > 0 ? `:${line}` : ""}${name === "<module>" ? "" : ` (${name})`}`,
    );
  });
  const some = ranks.length > 8 ? counted(ranks.length, "rank") : `rank ${ranks.join(", ")}`;
  if (ranks.length > 0 && ranks.length < answer.ranks.length) lines.push(h("code", {}, some));
  return lines.length > 0 && h("p", { class: "places" }, lines);
}

/**
 * @param {Answer} answer
 * @param {((spot: Spot) => unknown) | undefined} show
 */
export function findings(answer, show) {
  const cards = answer.findings.map((finding, place) => {
    const spot = answer.page.spots[finding.id];
    const evidence = [...finding.evidence, finding.why_no_prediction ?? ""].filter(Boolean);
    return h(
      "li",
      { "data-finding": finding.id },
      gain(finding),
      h(
        "div",
        {},
        h("h2", {}, `${place + 1}. ${finding.title} `, h("code", {}, finding.id)),
        places(answer, finding),
        h("p", {}, h("b", {}, "Fix: "), finding.fix),
        h("details", { open: place === 0 }, h("summary", {}, "Measured"), evidence.map(note)),
      ),
      spot && show && h("button", { onclick: () => show({ ...spot, finding }) }, "Show me"),
    );
  });
  const together = answer.plan.length > 1 ? answer.plan.at(-1)?.predicted : null;
  const later = answer.plan.filter(
    ({ id }) => !answer.findings.some((finding) => finding.id === id),
  );
  return [
    answer.page.next && h("p", { class: "next" }, h("b", {}, "Next: "), answer.page.next),
    cards.length > 0 && h("ol", { class: "findings" }, cards),
    ...later.map(({ id, fix }) => h("p", {}, h("b", {}, `Then ${id}: `), fix)),
    together &&
      note(
        `Predicted for ${answer.plan.map((step) => step.id).join(", ")} together: ` +
          `${factor(together.speedup)} (${number(together.low)} to ${number(together.high)}).`,
      ),
  ];
}
