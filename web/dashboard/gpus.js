import { STATES } from "stoker/dashboard/states.js";
import { h, svg } from "stoker/lib/dom.js";
import { duration, trimmed } from "stoker/lib/format.js";
import { colourOf } from "stoker/lib/ledger.js";

/** @typedef {Record<string, any>} Row */
/** @typedef {{to: number, seconds: number, name: string}} Span */

/** @param {number | null} value @param {string} unit */
const figure = (value, unit) => (value === null ? "unknown" : `${Math.round(value)}${unit}`);

/** @param {Row} one */
function memory(one) {
  const [used, total] = [one.memory_used_bytes, one.memory_total_bytes].map((bytes) =>
    bytes === null ? "?" : (bytes / 2 ** 30).toFixed(1),
  );
  return `${used} of ${total} GiB`;
}

/** Time without samples stays blank. @param {Row | undefined} series @param {Span} span */
function utilizationChart(series, span) {
  const bars = (series?.points ?? [])
    .filter((/** @type {Row} */ point) => point.utilization_percent !== null)
    .map((/** @type {Row} */ point) => {
      const height = Math.max(2, point.utilization_percent);
      return `M${point.unix_seconds - span.to + span.seconds} 100v${-height}h${series?.step_seconds}v${height}z`;
    });
  const props = {
    viewBox: `0 0 ${span.seconds} 100`,
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": "Utilization over time",
  };
  return [
    svg("svg", props, svg("path", { d: bars.join("") })),
    h(
      "div",
      { class: "axis" },
      h("span", {}, `${span.name} ago`),
      h("span", {}, "utilization, 0 to 100%"),
      h("span", {}, "now"),
    ),
  ];
}

/**
 * @param {Row[]} gpus
 * @param {Row[]} history
 * @param {Span} span
 * @param {boolean} fleet
 */
export function gpuCards(gpus, history, span, fleet) {
  /** @param {Row} gpu */
  function card(gpu) {
    const tone = STATES.find(({ name }) => name === gpu.state)?.tone ?? "unknown";
    const users = [
      ...new Set(
        (gpu.processes ?? []).map(
          (/** @type {Row} */ one) => one.user ?? "a user who is not visible",
        ),
      ),
    ];
    const facts = [
      ["utilization", figure(gpu.utilization_percent, "%")],
      ["memory", memory(gpu)],
      ["power", figure(gpu.power_watts, " W")],
      ["temperature", figure(gpu.temperature_celsius, " °C")],
    ];
    const remarks = [
      gpu.evidence,
      gpu.throttled_by?.length && `throttled by ${gpu.throttled_by.join(", ")}`,
      users.length && `held by ${users.join(", ")}`,
      ...(gpu.slices ?? []).map((/** @type {Row} */ slice) => `${slice.profile}: ${memory(slice)}`),
    ];
    const lasted =
      gpu.state_seconds >= 1
        ? ` for ${trimmed(duration(Math.round(gpu.state_seconds) * 1e9))}`
        : "";
    return h(
      "article",
      { style: `--tone:${colourOf(tone)}` },
      h(
        "div",
        { class: "card-head" },
        h("b", {}, `${fleet ? `${gpu.host} ` : ""}GPU ${gpu.index}`),
        h("span", { class: "model", title: gpu.name }, gpu.name?.replace(/^NVIDIA /, "")),
        h("span", { class: "state" }, gpu.state, lasted),
      ),
      h(
        "dl",
        {},
        facts.map(([name, value]) => h("div", {}, h("dt", {}, name), h("dd", {}, value))),
      ),
      utilizationChart(
        history.find((one) => one.uuid === gpu.uuid && (!fleet || one.host === gpu.host)),
        span,
      ),
      h("p", { class: "note" }, remarks.filter(Boolean).join("; ")),
    );
  }
  return h("div", { class: "cards" }, gpus.map(card));
}
