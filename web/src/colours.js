// The colours of the flame graph. The SVG export has the same hues.

import { THREAD_KIND } from "afar/profile.js";

export const LABEL_COLOUR = "#1a1714";
export const MATCH_COLOUR = "hsl(288 80% 76%)";

/** By kind: hue and saturation. */
const TINTS = [[28, 88], [208, 72], [140, 48], [30, 6]];

/**
 * Neighbours differ a little, and a name has the same shade everywhere.
 * @param {number} kind @param {boolean} isInlined @param {boolean} dark
 */
export function codeColour(kind, isInlined, dark, name = "") {
  let mix = 0;
  for (const letter of name.slice(-40)) mix = (mix * 31 + letter.charCodeAt(0)) % 65521;
  const [hue, saturation] = TINTS[kind];
  const shift = name ? (mix % 21) - 10 : 0;
  const faintness = isInlined || kind === THREAD_KIND ? 14 : 0;
  return `hsl(${hue + shift} ${saturation * (dark ? 0.78 : 1)}% ${(dark ? 60 : 69) + faintness}%)`;
}

/** @param {number} now @param {number} before @param {boolean} dark */
export function changeColour(now, before, dark) {
  const strength = Math.sqrt(Math.abs(now - before) / (Math.max(now, before) || 1));
  const hue = now > before ? 4 : 215;
  return `hsl(${hue} ${85 * strength}% ${dark ? 72 - 10 * strength : 90 - 24 * strength}%)`;
}
