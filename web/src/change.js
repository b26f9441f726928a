// A difference between two recordings in words, by the page's measure.

import { percent, signedPercent } from "afar/format.js";

/** @typedef {import("afar/profile.js").Slice} Slice */
/** @typedef {import("afar/profile.js").Sum} Sum */

/**
 * In the units of the new recording's weights. Differences are ranked by its size.
 * @type {(slice: Slice, sum: Sum) => number}
 */
export const growth = (slice, sum) => sum[slice.weighting] - sum.before;

/** The old and the new. @param {Slice} slice @param {Sum} sum */
export function bothValues(slice, sum) {
  return [sum.before, sum[slice.weighting]].map((weight) =>
    slice.event.baseline?.isRatio ? slice.amount(weight) : percent(weight, slice.whole));
}

/** As in the table of `afar diff`. @param {Slice} slice @param {Sum} sum */
export function changeText(slice, sum) {
  const now = sum[slice.weighting];
  if (!slice.event.baseline?.isRatio) return signedPercent(growth(slice, sum), slice.whole);
  return sum.before ? `${(now / sum.before).toFixed(2)}×` : now ? "new" : "–";
}

/** The class that colours a change. @param {Slice} slice @param {Sum} sum */
export function changeClass(slice, sum) {
  return ["less", "muted", "more"][Math.sign(growth(slice, sum)) + 1];
}
