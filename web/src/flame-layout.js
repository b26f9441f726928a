// Where the boxes of a flame graph go.

import { NONE } from "afar/profile.js";

/** @typedef {import("afar/flame-tree.js").Box} Box */
/** @typedef {{ box: Box, left: number, width: number }} Placed */

const NARROWEST_BOX = 0.5;
export const NARROWEST_MATCH = 3;

/**
 * Tells whether a box matches, or has a match among its descendants.
 * @param {import("afar/profile.js").Profile} profile @param {boolean[] | null} matches by function
 * @returns {(box: Box) => boolean}
 */
export function matchDetector({ step, parent }, matches) {
  if (!matches) return () => false;
  const amongCallees = Uint8Array.from(step, (id) => Number(matches[id]));
  const amongCallers = amongCallees.slice();
  for (let path = step.length - 1; path >= 0; path--) {
    if (parent[path] !== NONE) amongCallees[parent[path]] |= amongCallees[path];
  }
  for (let path = 0; path < step.length; path++) {
    if (parent[path] !== NONE) amongCallers[path] |= amongCallers[parent[path]];
  }
  return (box) => box.paths.some((path) => (box.tree.inverted ? amongCallers : amongCallees)[path]);
}

/**
 * The rows from the root on. Of the boxes that are too narrow to see, some stay to show a match.
 * @param {Box} zoomed @param {number} width @param {(box: Box) => boolean} leadsToMatch
 */
export function layOut(zoomed, width, leadsToMatch) {
  const scale = width / zoomed.weight;
  /** @type {Placed[][]} */
  const rows = zoomed.lineage.map((box) => [{ box, left: 0, width }]);
  for (;;) {
    const row = [];
    let markedUpTo = -1;
    for (const box of rows[rows.length - 1].flatMap((placed) => placed.box.children)) {
      const left = (box.start - zoomed.start) * scale;
      if (box.weight * scale < NARROWEST_BOX) {
        if (left < markedUpTo || !leadsToMatch(box)) continue;
        markedUpTo = left + NARROWEST_MATCH;
      }
      row.push({ box, left, width: box.weight * scale });
    }
    if (!row.length) return rows;
    rows.push(row);
  }
}
