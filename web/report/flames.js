import { choices, fill, h } from "stoker/lib/dom.js";
import { duration, share } from "stoker/lib/format.js";
import { legend } from "stoker/lib/ledger.js";
import { note } from "stoker/lib/shell.js";

const ROW_HEIGHT = 20;

/** @param {import("stoker/report/types.js").Flame[]} nodes Parents come before their children. */
export function flames(nodes) {
  const roots = [...nodes.keys()].filter((i) => nodes[i].parent === i);
  if (roots.length === 0) return null;
  /** @type {number[][]} */
  const children = nodes.map(() => []);
  for (const [i, { parent }] of nodes.entries()) if (parent !== i) children[parent].push(i);
  const graph = h("div", { class: "flames" });

  /** Draws the tree below `top`. A click goes into a node, or from the first one back out. @param {number} top @param {number} root */
  function draw(top, root) {
    const boxes = [];
    const waiting = [{ id: top, left: 0, depth: 0 }];
    let deepest = 0;
    for (const { id, left, depth } of waiting) {
      const { name, file, time, users } = nodes[id];
      const width = time / nodes[top].time;
      if (width < 0.002) continue;
      deepest = Math.max(deepest, depth);
      const zoom = () => {
        draw(id === top ? root : id, root);
        graph.querySelector("button")?.focus();
      };
      const props = {
        class: users && "users",
        style: `left:${100 * left}%;width:${100 * width}%;top:${depth * ROW_HEIGHT}px`,
        title: `${name}\n${duration(time)}, ${share(time / nodes[root].time)}\n${file}`,
        tabindex: width < 0.03 ? -1 : 0,
        onclick: zoom,
      };
      boxes.push(h("button", props, width > 0.02 && name));
      let next = left;
      for (const child of children[id].toSorted((a, b) => nodes[b].time - nodes[a].time)) {
        waiting.push({ id: child, left: next, depth: depth + 1 });
        next += nodes[child].time / nodes[top].time;
      }
    }
    fill(graph, h("div", { style: `height:${(deepest + 1) * ROW_HEIGHT}px` }, boxes));
  }

  const names = roots.map((root) => nodes[root].name);
  const buttons = choices("Whose stacks", names, (index) => draw(roots[index], roots[index]));
  return h(
    "div",
    {},
    note("Where Python spent the steady steps: callers above, and width is time. Click to zoom."),
    roots.length > 1 && buttons,
    legend([
      { name: "your code", tone: "python" },
      { name: "libraries", tone: "step" },
    ]),
    graph,
  );
}
