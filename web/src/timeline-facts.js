// What is known of one row of the timeline at one time, in words, with the stack that belongs there.

import { make, nameElement } from "afar/dom.js";
import { duration, timeText } from "afar/format.js";
import { NONE } from "afar/profile.js";
import { BY_INTERRUPT, IDLE, PREEMPTED, RUNNABLE, RUNNING, UNKNOWN, countUpTo } from "afar/timeline-rows.js";

/** @typedef {import("afar/timeline-rows.js").Row} Row */
/** @typedef {import("afar/timeline-rows.js").Rows} Rows */
/** @typedef {import("afar/timeline-rows.js").ThreadRow} ThreadRow */
/** @typedef {import("afar/timeline-rows.js").TimeRange} TimeRange */

/** @param {Rows} rows @param {Row} row @param {number} index @param {number} time */
function explain(rows, row, index, time) {
  const { state, detail } = row.stretches;
  const waker = rows.waker(row, index);
  const isLost = row.losses.some(([start, end]) => start <= time && time < end);
  if (waker) return `woken by ${waker.name}`;
  if (state[index] === RUNNABLE && detail[index] === PREEMPTED) return "preempted";
  if (state[index] === RUNNABLE && detail[index] === BY_INTERRUPT) return "woken by an interrupt";
  if (state[index] === UNKNOWN) return isLost ? "events were lost" : "not recorded, or left out";
  return isLost && row.kind === "lane" && state[index] === IDLE && "events were lost";
}

/** A state beside an unknown time may have gone on in it. @param {Rows} rows @param {Row} row @param {number} time */
export function describe(rows, row, time) {
  const { stretches } = row;
  const index = stretches.indexAt(time);
  const [start, end] = stretches.range(index);
  const isOpen = row.kind !== "lane" && stretches.state[index] !== UNKNOWN &&
    [index - 1, index + 1].some((beside) => beside < 0 || beside >= stretches.count ||
      stretches.state[beside] === UNKNOWN);
  const what = `${rows.label(row, index)} for ${isOpen ? "at least " : ""}${duration(end - start)}`;
  return [`${row.name}: ${what} from ${timeText(start)}`, explain(rows, row, index, time)].filter(Boolean).join(", ");
}

/** @param {ThreadRow} thread @param {number} time @param {TimeRange} within both ends included */
function nearestSample({ sampleTimes }, time, [start, end]) {
  const after = countUpTo(sampleTimes, time);
  const distance = (/** @type {number} */ at) => Math.abs(sampleTimes[at] - time);
  return [after - 1, after].filter((at) => sampleTimes[at] >= start && sampleTimes[at] <= end)
    .sort((left, right) => distance(left) - distance(right))[0] ?? NONE;
}

/**
 * A running thread has its nearest sample of that run. One that waits has the stack that it left the CPU with, or
 * that of its waker.
 * @param {Rows} rows @param {Row} row @param {number} time @param {number} reach how far off a sample may be where
 * the state is unknown
 */
function findStack(rows, row, time, reach) {
  const place = row.stretches.indexAt(time);
  const isRun = row.kind === "cpu" && row.stretches.state[place] === RUNNING;
  const own = isRun ? rows.threads[row.stretches.detail[place]] : row.thread;
  if (!own) return null;
  const index = own.stretches.indexAt(time);
  const state = own.stretches.state[index];
  const [start, end] = own.stretches.range(index);
  const waker = rows.waker(own, index);
  const thread = waker ?? own;
  const isWait = state !== RUNNING && state !== UNKNOWN;
  const near = state === UNKNOWN ? reach : Infinity;
  const sample = isWait ? nearestSample(thread, start, [start, start])
    : nearestSample(thread, time, [Math.max(start, time - near), Math.min(end, time + near)]);
  if (sample === NONE) return null;
  const stack = thread.sampleStacks[sample];
  const event = rows.data.eventNames[rows.data.stackEvent[stack]];
  const title = waker ? `${waker.name} woke it in` : isWait ? "It left the CPU in"
    : `Sample of ${event} at ${timeText(thread.sampleTimes[sample])}`;
  return { title, path: rows.data.stackPath[stack] };
}

/**
 * Innermost call first.
 * @param {import("afar/profile.js").Profile} profile @param {Rows} rows @param {Row} row @param {number} time
 * @param {number} reach @param {number} mostCalls
 */
export function stackElements(profile, rows, row, time, reach, mostCalls = Infinity) {
  const found = findStack(rows, row, time, reach);
  if (!found) return [];
  const calls = profile.functionsOn(found.path).reverse();
  return [
    make("p", { class: "muted" }, found.title),
    ...calls.slice(0, mostCalls).map((id) => make("div", { class: "frame" },
      nameElement(profile.names.label(id), Boolean(profile.functions.inlined[id])))),
    calls.length > mostCalls && make("p", { class: "muted" }, `and ${calls.length - mostCalls} more; click for all`),
  ];
}
