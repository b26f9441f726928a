// The rows of the timeline. Each is an unbroken run of stretches, in nanoseconds from the start.

import { NONE } from "afar/profile.js";

/** The first five are those of enum thread_state. */
export const [RUNNING, RUNNABLE, BLOCKED, SLEEPING, UNKNOWN, SPAN, IDLE] = [0, 1, 2, 3, 4, 5, 6];
export const STATE_NAMES = ["running", "runnable", "blocked", "sleeping", "unknown", "span", "idle"];
export const [PREEMPTED, BY_INTERRUPT] = [-1, -2];

/** Sums are kept before every so many stretches. */
const CHECKPOINT = 16;

/** @typedef {[start: number, end: number]} TimeRange */

/** How many of the sorted `times` are at most `time`. @param {Float64Array} times @param {number} time */
export function countUpTo(times, time) {
  let [low, high] = [0, times.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (times[middle] <= time) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** @param {RangeData} ranges @param {number} tick @param {(start: number, end: number, index: number) => void} visit */
function eachRange({ gap, length }, tick, visit) {
  for (let index = 0, end = 0; index < gap.length; index++) {
    const start = end + gap[index] * tick;
    end = start + length[index] * tick;
    visit(start, end, index);
  }
}

/** @param {RangeData} ranges @param {number} tick */
function listRanges(ranges, tick) {
  /** @type {TimeRange[]} */
  const list = [];
  eachRange(ranges, tick, (start, end) => list.push([start, end]));
  return list;
}

/** @param {ThreadActivityData} thread @param {Float64Array} starts of its states @param {number} tick */
function sampleTimes({ sampleChanges, sampleGap }, starts, tick) {
  const times = new Float64Array(sampleGap.length);
  for (let index = 0, begun = 0, time = 0; index < times.length; index++) {
    if (sampleChanges[index]) time = starts[(begun += sampleChanges[index]) - 1];
    times[index] = time += sampleGap[index] * tick;
  }
  return times;
}

export class Stretches {
  count = 0;
  /** @type {Float64Array | undefined} */
  #sums;

  /** @param {number} room */
  constructor(room) {
    /** Stretch `i` lasts from edge `i` to edge `i + 1`. */
    this.edges = new Float64Array(room + 1);
    this.state = new Uint8Array(room);
    /** A running thread's CPU, a runnable one's waker, a CPU's thread or a span's label. */
    this.detail = new Int32Array(room);
  }

  /** @param {number} state @param {number} end @param {number} detail */
  add(state, end, detail) {
    this.state[this.count] = state;
    this.detail[this.count] = detail;
    this.edges[this.count + 1] = Math.max(end, this.edges[this.count]);
    this.count++;
  }

  /** @param {number} state @param {number} end */
  fill(state, end) {
    if (end > this.edges[this.count]) this.add(state, end, NONE);
  }

  /** @param {number} state @param {number} end */
  finish(state, end) {
    this.fill(state, end);
    this.edges = this.edges.subarray(0, this.count + 1);
    return this;
  }

  /** @param {number} time */
  indexAt(time) {
    return Math.max(Math.min(countUpTo(this.edges, time), this.count) - 1, 0);
  }

  /** @param {number} index @returns {TimeRange} */
  range(index) {
    return [this.edges[index], this.edges[index + 1]];
  }

  #makeSums() {
    const totals = new Float64Array(STATE_NAMES.length);
    const sums = new Float64Array(Math.ceil(this.count / CHECKPOINT) * totals.length);
    for (let index = 0; index < this.count; index++) {
      if (index % CHECKPOINT === 0) sums.set(totals, (index / CHECKPOINT) * totals.length);
      totals[this.state[index]] += this.edges[index + 1] - this.edges[index];
    }
    return sums;
  }

  /**
   * Sets the time in each state before `time`. That takes no longer for a million stretches than for a few.
   * @param {number} time @param {Float64Array} totals
   */
  sumUpTo(time, totals) {
    const sums = (this.#sums ??= this.#makeSums());
    const last = this.indexAt(time);
    const block = Math.floor(last / CHECKPOINT);
    for (let state = 0; state < totals.length; state++) totals[state] = sums[block * totals.length + state];
    for (let at = block * CHECKPOINT; at < last; at++) totals[this.state[at]] += this.edges[at + 1] - this.edges[at];
    totals[this.state[last]] += time - this.edges[last];
  }
}

/**
 * @typedef {object} Row
 * @property {"cpu" | "thread" | "lane"} kind
 * @property {string} id in the address
 * @property {string} name
 * @property {string} words what the filter searches
 * @property {Stretches} stretches
 * @property {TimeRange[]} losses those that can hide something of it
 * @property {ThreadRow} [thread] its own, or that of a lane
 */
/** @typedef {Row & { pid: number, tid: number, sampleTimes: Float64Array, sampleStacks: number[] }} ThreadRow */

/** The ids of the threads' rows. A tid's later lives are numbered. @param {TimelineData} data */
function threadIds({ threads }) {
  let life = 0;
  return threads.map(({ pid, tid }, index) => {
    life = threads[index - 1]?.pid === pid && threads[index - 1].tid === tid ? life + 1 : 1;
    return `${pid}.${tid}${life > 1 ? `.${life}` : ""}`;
  });
}

/** @param {string} owner @param {number} lane */
function laneId(owner, lane) {
  return `${owner}-${lane + 1}`;
}

/** Those of all rows, without the work of making them. @param {TimelineData} data */
export function rowIds(data) {
  const owners = [...data.cpus, ...data.threads];
  return [...data.cpus.map(({ number }) => `cpu${number}`), ...threadIds(data)]
    .flatMap((id, index) => [id, ...owners[index].lanes.map((_, lane) => laneId(id, lane))]);
}

export class Rows {
  /** @param {TimelineData} data */
  constructor(data) {
    this.data = data;
    this.losses = data.cpus.flatMap(({ lost }) => listRanges(lost, data.tick));
    const ids = threadIds(data);
    this.threads = data.threads.map((thread, index) => this.#makeThread(thread, ids[index]));
    const runs = this.#listRuns();
    this.all = [
      ...data.cpus.flatMap((cpu) => this.#withLanes(this.#makeCpu(cpu, runs.get(cpu.number) ?? []), cpu.lanes)),
      ...this.threads.flatMap((row, index) => this.#withLanes(row, data.threads[index].lanes)),
    ];
  }

  /** @param {ThreadActivityData} thread @param {string} id @returns {ThreadRow} */
  #makeThread(thread, id) {
    const { name, pid, tid, gap, state, byState, sampleStack } = thread;
    const { tick, length } = this.data;
    const stretches = new Stretches(gap.reduce((room, each) => room + (each ? 2 : 1), 1));
    const starts = new Float64Array(state.length);
    const taken = byState.map(() => 0);
    for (let index = 0, end = 0; index < state.length; index++) {
      const columns = byState[state[index]];
      const at = taken[state[index]]++;
      starts[index] = end + gap[index] * tick;
      end = starts[index] + columns.length[at] * tick;
      stretches.fill(UNKNOWN, starts[index]);
      stretches.add(state[index], end, at < columns.detail.length ? columns.detail[at] : NONE);
    }
    /** @type {ThreadRow} */
    const row = {
      kind: "thread", id, name: `${name} ${tid}`, words: `${name} ${tid} ${pid}`, pid, tid,
      stretches: stretches.finish(UNKNOWN, length),
      losses: this.losses,
      sampleTimes: sampleTimes(thread, starts, tick),
      sampleStacks: sampleStack,
    };
    return (row.thread = row);
  }

  /** By CPU: the start, end and thread of each run, one after another. */
  #listRuns() {
    /** @type {Map<number, number[]>} */
    const runs = new Map(this.data.cpus.map(({ number }) => [number, []]));
    this.threads.forEach(({ stretches: { count, state, detail, edges } }, thread) => {
      for (let at = 0; at < count; at++) {
        if (state[at] === RUNNING) runs.get(detail[at])?.push(edges[at], edges[at + 1], thread);
      }
    });
    return runs;
  }

  /** @param {CpuActivityData} cpu @param {number[]} runs @returns {Row} */
  #makeCpu({ number, known, lost }, runs) {
    const { tick, length } = this.data;
    // An array's sort makes use of each thread's runs being in order already; a typed array's does not.
    const order = Array.from({ length: runs.length / 3 }, (_, index) => 3 * index)
      .sort((left, right) => runs[left] - runs[right] || runs[left + 1] - runs[right + 1]);
    const stretches = new Stretches(2 * (order.length + known.gap.length) + 1);
    let next = 0;
    eachRange(known, tick, (start, end) => {
      stretches.fill(UNKNOWN, start);
      for (; next < order.length && runs[order[next] + 1] <= end; next++) {
        stretches.fill(IDLE, runs[order[next]]);
        stretches.add(RUNNING, runs[order[next] + 1], runs[order[next] + 2]);
      }
      stretches.fill(IDLE, end);
    });
    const name = `CPU ${number}`;
    stretches.finish(UNKNOWN, length);
    return { kind: "cpu", id: `cpu${number}`, name, words: name, stretches, losses: listRanges(lost, tick) };
  }

  /** @param {Row} owner @param {LaneData[]} lanes @returns {Row[]} */
  #withLanes(owner, lanes) {
    return [owner, ...lanes.map((lane, index) => {
      const stretches = new Stretches(2 * lane.gap.length + 1);
      eachRange(lane, this.data.tick, (start, end, span) => {
        stretches.fill(IDLE, start);
        stretches.add(SPAN, end, lane.label[span]);
      });
      stretches.finish(IDLE, this.data.length);
      return { ...owner, kind: /** @type {const} */ ("lane"), id: laneId(owner.id, index), stretches };
    })];
  }

  /** What is written on a stretch. @param {Row} row @param {number} index */
  label({ kind, stretches: { state, detail } }, index) {
    if (state[index] === SPAN) return this.data.labels[detail[index]];
    if (state[index] === IDLE && kind === "lane") return "no span";
    if (state[index] !== RUNNING) return STATE_NAMES[state[index]];
    return kind === "cpu" ? this.threads[detail[index]].name : `running on CPU ${detail[index]}`;
  }

  /** @param {Row} row @param {number} index @returns {ThreadRow | undefined} */
  waker({ stretches: { state, detail } }, index) {
    return state[index] === RUNNABLE ? this.threads[detail[index]] : undefined;
  }
}
