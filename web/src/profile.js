// The calls and samples of the report, and their sums for what is selected.

import { count, counted, duration } from "afar/format.js";
import { Names } from "afar/names.js";

export const KIND_NAMES = ["user", "kernel", "JIT", "thread"];
export const THREAD_KIND = 3;
export const NONE = -1;
export const EMPTY_SELECTION = "The selected time and threads have no samples of this event.";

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

/** @param {Sums} sums @param {number} index */
export function sumAt(sums, index) {
  return addTo(emptySum(), sums, index);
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
  /** @param {ReportData} data */
  constructor(data) {
    this.data = data;
    this.functions = data.functions;
    this.names = new Names(data.functions);
    this.threads = data.threads ?? [];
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

  /** What sets a function apart from ordinary code. @param {number} id */
  tags(id) {
    const { kind, inlined } = this.functions;
    return [...(kind[id] ? [KIND_NAMES[kind[id]]] : []), ...(inlined[id] ? ["inlined"] : [])];
  }

  /**
   * The paths that end in a wanted function and do not pass through it before.
   * @param {(id: number) => boolean} isWanted
   */
  outermostPaths(isWanted) {
    const coveredUpTo = new Int32Array(this.functions.name.length);
    const paths = [];
    for (let path = 0; path < this.step.length; path++) {
      const id = this.step[path];
      if (path < coveredUpTo[id] || !isWanted(id)) continue;
      coveredUpTo[id] = this.end[path];
      paths.push(path);
    }
    return paths;
  }

  /** Outermost first. @param {number} path */
  functionsOn(path) {
    const ids = [];
    for (let at = path; at !== NONE; at = this.parent[at]) ids.push(this.step[at]);
    return ids.reverse();
  }

  /** The reverse of that; NONE if there is no such path. @param {number[]} ids */
  pathThrough(ids) {
    let path = NONE;
    for (const id of ids) {
      const end = this.end[path] ?? this.step.length;
      for (path++; path < end && this.step[path] !== id; ) path = this.end[path];
      if (path >= end) return NONE;
    }
    return path;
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
    this.isEmpty = !this.all.period && !this.all.samples;
  }

  /** @param {number} period */
  amount(period) {
    return this.event.isTime ? duration(period) : count(period);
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

  /** The stacks that have any of these functions. @param {boolean[]} matches */
  sumWith(matches) {
    return sumAt(this.#sumStacks(1, (path) => (matches[this.profile.step[path]] ? 0 : NONE)), 0);
  }
}
