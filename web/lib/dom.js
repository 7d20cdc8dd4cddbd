// Elements are built from nodes and strings, never from markup, so a name is always text.

/** @typedef {Node | string | number | null | undefined | false} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Props */

/**
 * @template {Element} T
 * @param {T} element
 * @param {Props} props Attributes; those like `onclick` are listeners.
 * @param {(Child | Child[])[]} children
 */
function build(element, props, children) {
  for (const [name, value] of Object.entries(props)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== false) element.setAttribute(name, String(value));
  }
  return fill(element, ...children);
}

/**
 * Replaces an element's children.
 * @template {Element} T
 * @param {T} element
 * @param {(Child | Child[])[]} children
 */
export function fill(element, ...children) {
  const present = children.flat().filter((child) => child || child === 0);
  element.replaceChildren(...present.map((child) => (child instanceof Node ? child : `${child}`)));
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Props} props
 * @param {(Child | Child[])[]} children
 */
export function h(tag, props = {}, ...children) {
  return build(document.createElement(tag), props, children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Props} props
 * @param {(Child | Child[])[]} children
 */
export function svg(tag, props = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), props, children);
}

/**
 * A box that is drawn again whenever its width changes.
 * @param {(width: number) => Child | Child[]} draw
 */
export function responsive(draw) {
  const box = h("div");
  let drawn = 0;
  new ResizeObserver(() => {
    if (box.clientWidth === drawn || box.clientWidth === 0) return;
    drawn = box.clientWidth;
    requestAnimationFrame(() => fill(box, draw(drawn)));
  }).observe(box);
  return box;
}

/** What the program wrote into the page. */
export function pageData() {
  return JSON.parse(document.getElementById("data")?.textContent ?? "null");
}

/**
 * Buttons of which one is pressed.
 * @param {string} label
 * @param {string[]} names
 * @param {(index: number) => void} choose Also called at once.
 */
export function choices(label, names, choose, first = 0) {
  const buttons = names.map((name, index) => h("button", { onclick: () => press(index) }, name));
  /** @param {number} index */
  function press(index) {
    for (const [i, button] of buttons.entries()) button.ariaPressed = String(i === index);
    choose(index);
  }
  press(first);
  return h("div", { class: "choices", role: "group", "aria-label": label }, buttons);
}
