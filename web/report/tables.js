import { choices, fill, h } from "stoker/lib/dom.js";
import { count, heading } from "stoker/lib/format.js";
import { note } from "stoker/lib/shell.js";
import { table } from "stoker/lib/table.js";

const FIRST = ["kernels", "operators", "ranges", "copies", "collectives", "lines"];

/** The views that have rows. @param {import("stoker/report/types.js").Answer} answer */
export function tables({ views, view_columns, page }) {
  const names = [...new Set([...FIRST, ...Object.keys(views)])].filter(
    (name) => views[name]?.length,
  );
  if (names.length === 0) return null;
  const box = h("div");
  const buttons = choices("Tables", names.map(heading), (index) => {
    const name = names[index];
    const [kept, all] = [views[name].length, page.row_counts[name]];
    const summary = page.view_summaries[name].replace(/^./, (first) => first.toUpperCase());
    const cut = ` The first ${count(kept)} of ${count(all)} rows; stoker analyze --json has all.`;
    fill(box, note(`${summary}.${kept < all ? cut : ""}`), table(view_columns[name], views[name]));
  });
  return h("div", {}, buttons, box);
}
