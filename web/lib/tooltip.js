import { fill, h } from "stoker/lib/dom.js";
import { shortened } from "stoker/lib/format.js";

const box = h("div", { class: "tooltip", role: "tooltip", hidden: true });

export function hideTip() {
  box.hidden = true;
}

/**
 * Shows what `describe` says of the point under the pointer: a title and further lines.
 * @param {Element} element
 * @param {(x: number, y: number, event: PointerEvent) => string[] | null | undefined} describe
 */
export function withTip(element, describe) {
  element.addEventListener("pointerleave", hideTip);
  element.addEventListener("pointermove", (/** @type {any} */ event) => {
    const { left, top } = element.getBoundingClientRect();
    const lines = event.buttons ? null : describe(event.clientX - left, event.clientY - top, event);
    if (!lines) return hideTip();
    if (!box.isConnected) document.body.append(box);
    fill(
      box,
      lines.map((line, i) => h(i ? "div" : "strong", {}, shortened(line, 200))),
    ).hidden = false;
    const x = Math.min(event.clientX + 14, innerWidth - box.offsetWidth - 20);
    const below = event.clientY + 18 + box.offsetHeight < innerHeight;
    const y = below ? event.clientY + 18 : event.clientY - box.offsetHeight - 10;
    box.style.translate = `${x}px ${y}px`;
  });
}
