import { STATES } from "stoker/dashboard/states.js";
import { h } from "stoker/lib/dom.js";
import { number, share } from "stoker/lib/format.js";
import { ledger } from "stoker/lib/ledger.js";
import { figures, note } from "stoker/lib/shell.js";
import { table } from "stoker/lib/table.js";

/** @typedef {Record<string, any>} Row */

const KEYS = ["hours", "idle_hours", "mean_utilization_percent", "energy_kwh", "cost", "idle_cost"];

/** Where the hours went, by state, GPU, user and job. @param {Row} usage */
export function hoursOf(usage) {
  const { total } = usage;
  if (!total.hours) return [note("There are no samples from this time yet.")];
  const known = total.idle_hours !== null;
  /** @param {string} title @param {string[]} keys @param {Row[] | null} rows */
  const part = (title, keys, rows) =>
    rows?.length ? [h("h3", {}, title), table([...keys, ...KEYS], rows)] : [];
  const sharers = usage.could_share.map((/** @type {Row} */ group) =>
    note(
      `${group.jobs.join(" + ")}: ${share(group.predicted_memory_percent / 100)} of its memory, ${share(group.predicted_utilization_percent / 100)} utilization`,
    ),
  );
  return [
    figures([
      [number(total.hours), "GPU hours"],
      known && [number(total.held_idle_hours + total.hung_hours), "held idle, or hung"],
      known && [number(total.free_hours), "free"],
      total.idle_cost !== null && [
        `${number(total.idle_cost)} ${usage.currency ?? ""}`,
        "cost of idle, hung and free",
      ],
      total.energy_kwh !== null && [`${number(total.energy_kwh)} kWh`, "energy"],
    ]),
    ledger(
      "GPU time",
      STATES.map((state) => ({ ...state, value: total[state.key] ?? 0 })),
    ),
    ...part("By user", ["user"], usage.users),
    ...part("By job", ["user", "command"], usage.jobs),
    ...part("By GPU", ["host", "index", "name"], usage.gpus),
    sharers.length > 0 && h("h3", {}, "Predicted to fit on one GPU"),
    ...sharers,
  ];
}
