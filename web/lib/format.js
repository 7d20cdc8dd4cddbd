// Figures as people read them: three digits and a unit, as in the terminal.

/** @param {number} value */
export function number(value) {
  const size = Math.abs(value);
  if (size >= 99.95 || value === 0) return Math.round(value).toLocaleString("en-US");
  return size < 0.1 ? String(Number(value.toPrecision(3))) : value.toFixed(size >= 9.995 ? 1 : 2);
}

/** @param {number} value */
export const count = (value) => value.toLocaleString("en-US");

/** @type {[number, string][]} */
const TIME_UNITS = [
  [3600e9, "h"],
  [60e9, "min"],
  [1e9, "s"],
  [1e6, "ms"],
  [1e3, "µs"],
  [1, "ns"],
];

/**
 * The size in nanoseconds, and the name, of the unit that suits a time.
 * @param {number} ns
 */
export function timeUnit(ns) {
  const fits = TIME_UNITS.find(([size]) => Math.abs(ns) >= size * (size > 1e9 ? 2 : 0.9995));
  return fits ?? TIME_UNITS[5];
}

/** @param {number} ns */
export function duration(ns) {
  const [size, name] = timeUnit(ns);
  return ns === 0 ? "0" : `${size === 1 ? Math.round(ns) : number(ns / size)} ${name}`;
}

/** @param {number} us */
export const micros = (us) => duration(us * 1000);

/** @param {number} fraction */
export function share(fraction) {
  if (fraction > 0 && fraction < 0.005) return "<1%";
  return fraction >= 0.995 && fraction < 1 ? ">99%" : `${Math.round(fraction * 100)}%`;
}

/** @param {number} times */
export const factor = (times) => `${number(times)}×`;

/**
 * With a decimal prefix.
 * @param {number} value
 * @param {string} unit
 */
export function amount(value, unit) {
  const power = Math.min(5, Math.max(0, Math.floor(Math.log10(Math.abs(value) / 0.9995) / 3)));
  const digits = power === 0 ? Math.round(value) : number(value / 1000 ** power);
  return `${digits} ${["", "k", "M", "G", "T", "P"][power]}${unit}`;
}

/**
 * In the unit that a counter names.
 * @param {number} value
 * @param {string} unit
 */
export function inUnit(value, unit) {
  if (unit.startsWith("bytes")) return amount(value, unit.replace("bytes", "B"));
  return `${number(value)}${unit === "%" ? "" : " "}${unit}`.trim();
}

/**
 * In the unit that its JSON key ends in.
 * @param {unknown} value
 * @param {string} key
 */
export function byKey(value, key) {
  if (value === null || value === undefined) return "unknown";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (typeof value !== "number") return String(value);
  if (key.endsWith("_us")) return (key === "change_us" && value > 0 ? "+" : "") + micros(value);
  if (key.endsWith("_percent")) return `${value.toFixed(1)}%`;
  if (key.endsWith("_gib")) return `${value.toFixed(1)} GiB`;
  if (key.endsWith("_kwh")) return `${number(value)} kWh`;
  if (key.endsWith("flop_per_second")) return amount(value, "FLOP/s");
  if (key.endsWith("bytes_per_second")) return amount(value, "B/s");
  if (key.endsWith("bytes")) return amount(value, "B");
  return Number.isInteger(value) ? count(value) : number(value);
}

/** @param {string} key */
export function heading(key) {
  return key
    .replace(/_(us|percent|gib|kwh)$/, "")
    .replace(/_per_second$/, "/s")
    .replaceAll("_", " ");
}

/**
 * "1 step", "2 steps".
 * @param {number} many
 * @param {string} noun
 */
export const counted = (many, noun) => `${count(many)} ${noun}${many === 1 ? "" : "s"}`;

/**
 * @param {string} text
 * @param {number} most
 */
export const shortened = (text, most) =>
  text.length > most ? `${text.slice(0, most - 1)}…` : text;

/** Without the zeros that end a round figure, for an axis. @param {string} text */
export const trimmed = (text) => text.replace(/(\.\d*[1-9])0+\b|\.0+\b/, "$1");
