// The boxes of a flame graph. Children are worked out only when they are wanted.

import { NONE, THREAD_KIND, addTo, emptySum } from "afar/profile.js";

export class Box {
  /** @type {Box[] | undefined} */
  #children;
  /** Inverted: the stacks that come through here, and the path at which each has arrived. */
  #stacks = /** @type {number[]} */ ([]);
  #paths = /** @type {number[]} */ ([]);

  /**
   * @param {import("afar/profile.js").Slice} slice @param {boolean} inverted
   * @param {Box | null} parent @param {number} id its function
   */
  constructor(slice, inverted, parent = null, id = NONE) {
    this.slice = slice;
    this.inverted = inverted;
    this.parent = parent;
    this.id = id;
    /** @type {number} */
    this.depth = parent ? parent.depth + 1 : 0;
    this.sum = parent ? emptySum() : slice.all;
    /** The weight to the left of it. */
    this.start = 0;
  }

  get weight() {
    return this.sum[this.slice.weighting];
  }

  /** @returns {Box[]} */
  get children() {
    if (this.#children) return this.#children;
    this.#children = (this.inverted ? this.#findCallers() : this.#findCallees()).filter((box) => box.weight);
    this.#children.sort((left, right) => right.weight - left.weight || left.id - right.id);
    let start = this.start;
    for (const child of this.#children) {
      child.start = start;
      start += child.weight;
    }
    return this.#children;
  }

  #findCallees() {
    const { step, end } = this.slice.profile;
    const [own = NONE] = this.#paths;
    const boxes = [];
    for (let path = own + 1; path < (end[own] ?? step.length); path = end[path]) {
      const box = new Box(this.slice, false, this, step[path]);
      addTo(box.sum, this.slice.total, path);
      box.#paths.push(path);
      boxes.push(box);
    }
    return boxes;
  }

  #findCallers() {
    const { step, parent } = this.slice.profile;
    const { own } = this.slice;
    /** @type {Map<number, Box>} */
    const boxes = new Map();
    const add = (/** @type {number} */ stack, /** @type {number} */ path) => {
      if (path === NONE) return;
      const box = boxes.get(step[path]) ?? new Box(this.slice, true, this, step[path]);
      boxes.set(box.id, box);
      addTo(box.sum, own, stack);
      box.#stacks.push(stack);
      box.#paths.push(path);
    };
    this.#stacks.forEach((stack, index) => add(stack, parent[this.#paths[index]]));
    for (let path = 0; !this.parent && path < step.length; path++) {
      if (own.period[path] || own.samples[path] || own.before[path]) add(path, path);
    }
    return [...boxes.values()];
  }

  /** From the root to this one. */
  get lineage() {
    const boxes = [];
    for (let box = /** @type {Box | null} */ (this); box; box = box.parent) boxes.push(box);
    return boxes.reverse();
  }

  /** From a root: the box that stands for `other`, of another tree, or else its nearest ancestor. @param {Box} other */
  counterpart(other) {
    let box = /** @type {Box} */ (this);
    for (const { id } of other.lineage.slice(1)) {
      const next = box.children.find((child) => child.id === id);
      if (!next) break;
      box = next;
    }
    return box;
  }

  get kind() {
    return this.slice.profile.functions.kind[this.id] ?? THREAD_KIND;
  }

  get isInlined() {
    return Boolean(this.slice.profile.functions.inlined[this.id]);
  }
}
