// How the boxes of a flame graph look, and the legend that says so.

import { LABEL_COLOUR, MATCH_COLOUR, changeColour, codeColour } from "afar/colours.js";
import { make, themeValue } from "afar/dom.js";
import { NARROWEST_MATCH } from "afar/flame-layout.js";
import { partStarts } from "afar/names.js";
import { KIND_NAMES } from "afar/profile.js";

/** @typedef {import("afar/flame-tree.js").Box} Box */
/** @typedef {import("afar/state.js").State} State */

export const ROW_HEIGHT = 21;
const NARROWEST_LABEL = 26;

/**
 * As much of a name as fits. Its namespaces and classes say least, so they go first.
 * @param {CanvasRenderingContext2D} pen @param {string} name @param {number} width
 */
function fitted(pen, name, width) {
  const ends = partStarts(name).map((start) => name.slice(start));
  const text = ends.find((end) => pen.measureText(end).width <= width);
  if (text !== undefined) return text;
  const last = ends[ends.length - 1];
  let length = Math.floor((last.length * width) / pen.measureText(last).width);
  while (length > 1 && pen.measureText(`${last.slice(0, length)}…`).width > width) length--;
  return length > 1 ? `${last.slice(0, length)}…` : "";
}

export class BoxPainter {
  #ink = themeValue("--text");

  /** @param {CanvasRenderingContext2D} pen @param {State} state @param {Box} zoomed @param {Box} cursor */
  constructor(pen, state, zoomed, cursor) {
    this.pen = pen;
    this.font = pen.font;
    this.state = state;
    this.zoomed = zoomed;
    this.cursor = cursor;
  }

  /**
   * Matches come last, since narrow ones are widened.
   * @param {import("afar/flame-layout.js").Placed[]} row @param {number} top
   */
  paintRow(row, top) {
    const matches = this.state.matches.byFunction;
    for (const { box, left, width } of row) if (!matches?.[box.id]) this.#paint(box, left, top, width);
    for (const { box, left, width } of matches ? row : []) {
      const shown = Math.max(width, NARROWEST_MATCH);
      if (matches?.[box.id]) this.#paint(box, Math.min(left, this.pen.canvas.clientWidth - shown), top, shown);
    }
  }

  /** @param {Box} box */
  #colour(box) {
    const { slice, matches, profile, choices: { dark } } = this.state;
    if (matches.byFunction?.[box.id]) return MATCH_COLOUR;
    if (slice.event.baseline) return changeColour(box.sum[slice.weighting], box.sum.before, dark);
    return codeColour(box.kind, box.isInlined, dark, profile.functions.name[box.id]);
  }

  /** @param {Box} box @param {number} left @param {number} top @param {number} width */
  #paint(box, left, top, width) {
    const { pen, zoomed, cursor, state: { matches: { byFunction: matches }, choices, profile } } = this;
    const shown = width > NARROWEST_MATCH ? width - 1 : width;
    const isFaint = matches ? !matches[box.id] : box.tree === zoomed.tree && box.depth < zoomed.depth;
    pen.globalAlpha = isFaint ? 0.4 : 1;
    pen.fillStyle = this.#colour(box);
    pen.beginPath();
    pen.roundRect(left, top, shown, ROW_HEIGHT - 1, 3);
    pen.fill();
    pen.globalAlpha = isFaint ? 0.7 : 1;
    pen.fillStyle = isFaint ? this.#ink : LABEL_COLOUR;
    pen.strokeStyle = this.#ink;
    if (box.paths.length && (box === cursor || (box.id === choices.chosenFunction && width > NARROWEST_MATCH))) {
      pen.lineWidth = box === cursor ? 2 : 1;
      pen.strokeRect(left + 1, top + 1, Math.max(shown - 2, 0), ROW_HEIGHT - 3);
    }
    if (width < NARROWEST_LABEL) return;
    pen.font = box.isInlined ? `italic ${this.font}` : this.font;
    pen.fillText(fitted(pen, profile.names.label(box.id), width - 10), left + 5, top + ROW_HEIGHT / 2);
  }
}

/** @param {State} state */
export function legendEntries({ profile, slice, choices: { dark } }) {
  const { kind, inlined } = profile.functions;
  const entries = slice.event.baseline
    ? [["less", changeColour(0, 1, dark)], ["same", changeColour(1, 1, dark)], ["more", changeColour(1, 0, dark)]]
    : KIND_NAMES.flatMap((name, each) => (kind.includes(each) ? [[name, codeColour(each, false, dark)]] : []));
  if (!slice.event.baseline && inlined.includes(1)) entries.push(["inlined", codeColour(0, true, dark)]);
  return entries.map(([name, colour]) =>
    make("li", {}, make("i", { style: `background: ${colour}` }), make(name === "inlined" ? "em" : "span", {}, name)));
}
