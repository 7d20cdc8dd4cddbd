// The theme's colours, as a canvas needs them.

/** @import {Detail} from "stoker/report/types.js" */

/** Neighbours of these tones are told apart by a shade of their name's own. */
const SHADED = new Set(["compute", "operator", "range", "python", "call"]);

export class Palette {
  #style = getComputedStyle(document.documentElement);
  /** @type {Map<string, string>} */
  #named = new Map();
  /** @type {WeakMap<Detail, Uint32Array>} */
  #labels = new WeakMap();

  /** @param {string} name */
  css(name) {
    const value = this.#named.get(name) ?? this.#style.getPropertyValue(`--${name}`).trim();
    this.#named.set(name, value);
    return value;
  }

  /** For each label, its red, green and blue as `ImageData` orders them. @param {Detail} detail */
  pixelsOf(detail) {
    const known = this.#labels.get(detail);
    if (known) return known;
    const pixels = Uint32Array.from(detail.labels, ({ tone, text }) => {
      const hex = Number.parseInt((this.css(tone) || this.css("other")).slice(1), 16);
      const shift = SHADED.has(tone)
        ? (((text.length * 7 + text.charCodeAt(text.length >> 1)) % 5) - 2) * 9
        : 0;
      const part = (/** @type {number} */ bits) =>
        Math.max(0, Math.min(255, ((hex >> bits) & 255) + (shift || 0)));
      return part(16) | (part(8) << 8) | (part(0) << 16);
    });
    this.#labels.set(detail, pixels);
    return pixels;
  }
}

/** Black or white, whichever can be read on a pixel. @param {number} pixel */
export function inkOn(pixel) {
  const light = 0.3 * (pixel & 255) + 0.59 * ((pixel >> 8) & 255) + 0.11 * ((pixel >> 16) & 255);
  return light > 125 ? "#101214" : "#ffffff";
}
