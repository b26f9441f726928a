// The boxes of a flame graph. Children are worked out only when they are wanted.

import { NONE, THREAD_KIND, addTo, emptySum } from "afar/profile.js";

/**
 * @typedef {object} Tree
 * @property {import("afar/profile.js").Slice} slice
 * @property {keyof import("afar/profile.js").Sum} measure gives the widths
 * @property {number} merged the function at the root, or NONE for all stacks
 * @property {boolean} inverted a box's children are its callers
 */

export class Box {
  /** @type {Box[] | undefined} */
  #children;
  /** The paths that it stands for. */
  paths = /** @type {number[]} */ ([]);
  /** Inverted: for each of those, the longer path whose weight has come up through it. */
  #origins = /** @type {number[]} */ ([]);

  /** @param {Tree} tree @param {Box | null} parent @param {number} id its function */
  constructor(tree, parent, id) {
    this.tree = tree;
    this.parent = parent;
    this.id = id;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    this.sum = emptySum();
    /** The weight to the left of it. */
    this.start = 0;
  }

  /** @param {Tree} tree */
  static rootOf(tree) {
    const { slice, merged } = tree;
    const root = new Box(tree, null, merged);
    if (merged === NONE) root.sum = slice.all;
    else for (const path of slice.profile.outermostPaths((id) => id === merged)) root.#add(path, path, slice.total);
    return root;
  }

  /** @param {number} path @param {number} origin @param {import("afar/profile.js").Sums} sums */
  #add(path, origin, sums) {
    addTo(this.sum, sums, origin);
    this.paths.push(path);
    if (this.tree.inverted) this.#origins.push(origin);
  }

  get weight() {
    return this.sum[this.tree.measure];
  }

  /** @returns {Box[]} */
  get children() {
    if (this.#children) return this.#children;
    this.#children = this.#findChildren().filter((box) => box.weight);
    this.#children.sort((left, right) => right.weight - left.weight || left.id - right.id);
    let start = this.start;
    for (const child of this.#children) {
      child.start = start;
      start += child.weight;
    }
    return this.#children;
  }

  #findChildren() {
    const { slice, inverted, merged } = this.tree;
    const { step, parent, end } = slice.profile;
    const sums = inverted && merged === NONE ? slice.own : slice.total;
    /** @type {Map<number, Box>} */
    const boxes = new Map();
    const add = (/** @type {number} */ path, origin = path) => {
      if (path === NONE || !(sums.period[origin] || sums.samples[origin] || sums.before[origin])) return;
      const box = boxes.get(step[path]) ?? new Box(this.tree, this, step[path]);
      boxes.set(box.id, box);
      box.#add(path, origin, sums);
    };
    if (!inverted) {
      for (const own of this.id === NONE ? [NONE] : this.paths) {
        for (let path = own + 1; path < (end[own] ?? step.length); path = end[path]) add(path);
      }
    } else if (this.id === NONE) step.forEach((_, path) => add(path));
    else this.paths.forEach((path, index) => add(parent[path], this.#origins[index]));
    return [...boxes.values()];
  }

  /** From the root to this one. */
  get lineage() {
    const boxes = [];
    for (let box = /** @type {Box | null} */ (this); box; box = box.parent) boxes.push(box);
    return boxes.reverse();
  }

  /** The functions that lead to it from the root. */
  get route() {
    return this.lineage.slice(1).map(({ id }) => id);
  }

  /** As far along a route as there are boxes. @param {number[]} route */
  follow(route) {
    let box = /** @type {Box} */ (this);
    for (const id of route) {
      const next = box.children.find((child) => child.id === id);
      if (!next) break;
      box = next;
    }
    return box;
  }

  get kind() {
    return this.tree.slice.profile.functions.kind[this.id] ?? THREAD_KIND;
  }

  get isInlined() {
    return Boolean(this.tree.slice.profile.functions.inlined[this.id]);
  }
}
