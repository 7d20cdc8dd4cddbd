import { timeUnit } from "stoker/lib/format.js";

/** @typedef {{at: number, text: string}} Tick */

/**
 * Round values from `low` to `high`, about `most` of them at most.
 * @param {number} low
 * @param {number} high
 * @param {number} most
 */
export function roundValues(low, high, most) {
  const rough = (high - low) / Math.max(most, 1);
  if (!(rough > 0)) return { step: 1, values: [low] };
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((size) => size * power >= rough) ?? 10);
  const first = Math.ceil(low / step);
  const length = Math.floor(high / step + 1e-9) - first + 1;
  return { step, values: Array.from({ length }, (_, i) => (first + i) * step) };
}

/**
 * For an axis in nanoseconds, with as many digits as tell the ticks apart.
 * @param {number} low
 * @param {number} high
 * @param {number} most
 * @returns {Tick[]}
 */
export function timeTicks(low, high, most) {
  const farthest = Math.max(Math.abs(low), Math.abs(high));
  const [size, unit] = timeUnit(high - low < 120e9 ? Math.min(farthest, 1e9) : farthest);
  const { step, values } = roundValues(low / size, high / size, most);
  const digits = Math.max(0, -Math.floor(Math.log10(step)));
  return values.map((value) => ({ at: value * size, text: `${value.toFixed(digits)} ${unit}` }));
}
