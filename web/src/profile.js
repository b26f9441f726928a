// The calls and samples of the report, and their sums for what is selected.

import { counted, duration, shortName } from "afar/format.js";

export const KIND_NAMES = ["user", "kernel", "JIT", "thread"];
export const THREAD_KIND = 3;
export const NONE = -1;

/** @typedef {[first: number, end: number]} Steps */
/** @typedef {{ period: number, samples: number, before: number }} Sum */
/** @typedef {Record<keyof Sum, Float64Array>} Sums */

/** @type {(keyof Sum)[]} */
const MEASURES = ["period", "samples", "before"];

/** @returns {Sum} */
export function emptySum() {
  return { period: 0, samples: 0, before: 0 };
}

/** @param {Sum} sum @param {Sums} sums @param {number} index */
export function addTo(sum, sums, index) {
  sum.period += sums.period[index];
  sum.samples += sums.samples[index];
  sum.before += sums.before[index];
  return sum;
}

/** @param {number} length @returns {Sums} */
function emptySums(length) {
  return { period: new Float64Array(length), samples: new Float64Array(length), before: new Float64Array(length) };
}

/** @param {number[] | undefined} changes @param {number} length */
function runningTotals(changes, length) {
  const values = new Int32Array(length);
  for (let i = 0, value = 0; changes && i < length; i++) values[i] = value += changes[i];
  return values;
}

export class Profile {
  /** @type {string[]} */
  #shortNames = [];

  /** @param {ReportData} data */
  constructor(data) {
    this.data = data;
    this.functions = data.functions;
    this.step = data.paths.step;
    this.parent = Int32Array.from(data.paths.back, (back, path) => path - back);
    /** The paths from `path` up to `end[path]` are those that start with it. */
    this.end = Int32Array.from(this.step, (_, path) => path + 1);
    for (let path = this.end.length - 1; path >= 0; path--) {
      const parent = this.parent[path];
      if (parent !== NONE) this.end[parent] = Math.max(this.end[parent], this.end[path]);
    }
    this.cells = data.events.map((event) => ({
      path: runningTotals(event.pathChange, event.samples.length),
      thread: runningTotals(event.threadChange, event.samples.length),
      step: runningTotals(event.stepChange, event.samples.length),
    }));
  }

  /** @param {number} id */
  label(id) {
    return id === NONE ? "all" : (this.#shortNames[id] ??= shortName(this.functions.name[id]));
  }

  /** What sets a function apart from ordinary code. @param {number} id */
  tags(id) {
    const { kind, inlined } = this.functions;
    return [...(kind[id] ? [KIND_NAMES[kind[id]]] : []), ...(inlined[id] ? ["inlined"] : [])];
  }

  /** By function: whether its name has `text` in it, or matches it if it is a /pattern/. @param {string} text */
  search(text) {
    const lower = text.toLowerCase();
    let test = (/** @type {string} */ name) => name.toLowerCase().includes(lower);
    try {
      const pattern = /^\/.+\/$/.test(text) && new RegExp(text.slice(1, -1));
      if (pattern) test = (name) => pattern.test(name);
    } catch {
      // A pattern that is still being typed is sought as it stands.
    }
    return this.functions.name.map(test);
  }
}

/** The samples of one event, in some threads and some steps of time. */
export class Slice {
  /** @type {{ self: Sums, total: Sums } | undefined} */
  #byFunction;

  /**
   * @param {Profile} profile @param {number} event @param {Weighting} weighting
   * @param {Set<number>} threads all if empty
   * @param {Steps | null} steps
   */
  constructor(profile, event, weighting, threads, steps) {
    this.profile = profile;
    this.event = profile.data.events[event];
    this.weighting = weighting;
    this.own = emptySums(profile.step.length);
    this.all = emptySum();

    const cells = profile.cells[event];
    const { period, samples, baseline } = this.event;
    for (let i = 0; i < samples.length; i++) {
      if (steps && (cells.step[i] < steps[0] || cells.step[i] >= steps[1])) continue;
      if (threads.size && !threads.has(cells.thread[i])) continue;
      this.own.period[cells.path[i]] += period[i];
      this.own.samples[cells.path[i]] += samples[i];
      if (baseline) this.own.before[cells.path[i]] += baseline[weighting][i] * baseline.scale;
    }

    this.total = emptySums(profile.step.length);
    for (const measure of MEASURES) {
      const total = this.total[measure];
      total.set(this.own[measure]);
      for (let path = total.length - 1; path >= 0; path--) {
        if (profile.parent[path] === NONE) this.all[measure] += total[path];
        else total[profile.parent[path]] += total[path];
      }
    }
    this.whole = this.all[weighting];
  }

  /** @param {Sum} sum */
  describe(sum) {
    const period = this.event.isTime ? duration(sum.period) : counted(sum.period, "event");
    return `${counted(sum.samples, "sample")}, ${period}`;
  }

  /**
   * Sums the stacks by `keyOf` their paths. Recursion counts a stack once for each key.
   * @param {number} keyCount @param {(path: number) => number} keyOf NONE leaves a path out
   */
  #sumStacks(keyCount, keyOf) {
    const sums = emptySums(keyCount);
    const countedUpTo = new Int32Array(keyCount);
    for (let path = 0; path < this.profile.step.length; path++) {
      const key = keyOf(path);
      if (key === NONE || path < countedUpTo[key]) continue;
      countedUpTo[key] = this.profile.end[path];
      for (const measure of MEASURES) sums[measure][key] += this.total[measure][path];
    }
    return sums;
  }

  /** As in `afar report`, a function's own weight includes that of what was inlined into it. */
  get byFunction() {
    if (this.#byFunction) return this.#byFunction;
    const { step, parent, functions } = this.profile;
    const self = emptySums(functions.name.length);
    const host = new Int32Array(step.length);
    for (let path = 0; path < step.length; path++) {
      const isInlined = functions.inlined[step[path]];
      host[path] = isInlined ? host[parent[path]] : step[path];
      for (const measure of MEASURES) {
        self[measure][host[path]] += this.own[measure][path];
        if (isInlined) self[measure][step[path]] += this.own[measure][path];
      }
    }
    return (this.#byFunction = { self, total: this.#sumStacks(functions.name.length, (path) => step[path]) });
  }

  /** @param {number} id */
  callers(id) {
    const { step, parent, functions } = this.profile;
    return this.#sumStacks(functions.name.length, (path) => (step[path] === id ? (step[parent[path]] ?? NONE) : NONE));
  }

  /** @param {number} id */
  callees(id) {
    const { step, parent, functions } = this.profile;
    return this.#sumStacks(functions.name.length, (path) => (step[parent[path]] === id ? step[path] : NONE));
  }

  /** The weight of the stacks that have any of these functions. @param {boolean[]} matches */
  weightWith(matches) {
    return this.#sumStacks(1, (path) => (matches[this.profile.step[path]] ? 0 : NONE))[this.weighting][0];
  }
}
