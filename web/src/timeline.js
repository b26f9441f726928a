// The timeline: which rows and times it shows, its cursor, and its buttons and keys.

import { button, byId, fill, freshPen, make, showTooltip } from "afar/dom.js";
import { duration, timeText } from "afar/format.js";
import { panAndZoom } from "afar/pan-zoom.js";
import { describe, stackElements } from "afar/timeline-facts.js";
import { AXIS_HEIGHT, ROW_HEIGHT, Scale, TimelinePainter, legendEntries } from "afar/timeline-paint.js";
import { Rows } from "afar/timeline-rows.js";

/** @typedef {import("afar/timeline-rows.js").Row} Row */
/** @typedef {import("afar/timeline-rows.js").TimeRange} TimeRange */

const FEWEST_TICKS = 20;
/** How many pixels from a sample the pointer may be. */
const SAMPLE_REACH = 6;
const TOOLTIP_CALLS = 12;
const TRIGGERS_LISTED = 4;
const HELP = "Drag to move, and pinch or use Ctrl and the wheel to zoom. Click a row for its state and stack there. " +
  "With the keyboard, arrows move, + and - zoom, Enter zooms to a stretch and W goes to the waker.";

/** With a margin. @param {TimeRange} range @returns {TimeRange} */
function around([start, end]) {
  return [start - (end - start) / 4, end + (end - start) / 4];
}

export class Timeline {
  #window = byId("timeline-window");
  #canvas = /** @type {HTMLCanvasElement} */ (byId("timeline-canvas"));
  #filter = /** @type {HTMLInputElement} */ (byId("row-filter"));
  /** Those that pass the filter. @type {Row[]} */
  #listed = [];
  /** @type {Map<Row, number>} */
  #places = new Map();
  /** @type {Rows | undefined} */
  #madeRows;

  /** @param {import("afar/state.js").State} state @param {TimelineData} data */
  constructor(state, data) {
    const panel = byId("timeline");
    this.state = state;
    this.data = data;
    state.watch(panel, ["rowFilter"], () => this.#listRows());
    state.watch(panel, ["cursor", "rowFilter"], () => this.#showCursor());
    state.watch(panel, ["window", "cursor", "rowFilter", "dark"], () => this.#paint());

    for (const [id, action] of Object.entries({
      "zoom-in": () => this.#magnify(2),
      "zoom-out": () => this.#magnify(1 / 2),
      "zoom-whole": () => state.choose({ window: null }),
      "zoom-flame": () => this.#showFlameGraph(),
    })) byId(id).addEventListener("click", action);
    this.#filter.addEventListener("input", () => state.choose({ rowFilter: this.#filter.value }, "row filter"));
    this.#filter.addEventListener("keydown", (event) => this.#filter.value && event.stopPropagation());
    this.#window.addEventListener("scroll", () => this.#paint());
    this.#window.addEventListener("keydown", (event) => this.#press(event));
    this.#canvas.addEventListener("pointerleave", () => (byId("tooltip").hidden = true));
    this.#canvas.addEventListener("dblclick", () => this.#zoomToCursor());
    panAndZoom(this.#canvas, {
      move: (from, to, factor, gesture) => this.#move(from, to, factor, gesture),
      tap: (event) => this.#tap(event),
      hover: (event) => this.#hover(event),
    });
    new ResizeObserver(() => this.#paint()).observe(this.#window);
    fill(byId("timeline-legend"), legendEntries());
    byId("timeline-triggers").append(...data.triggers.slice(0, TRIGGERS_LISTED).map((trigger) =>
      button({ class: "clipped" }, () => this.#showTrigger(trigger), `Trigger: ${trigger.text}`)));
  }

  /** They are made when the tab is first shown. */
  get #rows() {
    return (this.#madeRows ??= new Rows(this.data));
  }

  /** @returns {TimeRange} */
  get #range() {
    return this.state.choices.window ?? [0, this.data.length];
  }

  get #scale() {
    return new Scale(this.#window.clientWidth, this.#range);
  }

  get #cursor() {
    const { cursor } = this.state.choices;
    const row = cursor && this.#rows.all.find(({ id }) => id === cursor.row);
    return row ? { row, time: cursor.time, index: row.stretches.indexAt(cursor.time) } : null;
  }

  /** The nearest range of whole nanoseconds that can be shown. @param {TimeRange} range @returns {TimeRange | null} */
  #fit([start, end]) {
    const length = Math.round(Math.max(end - start, FEWEST_TICKS * this.data.tick));
    const first = Math.round(Math.min(Math.max((start + end - length) / 2, 0), this.data.length - length));
    return length < this.data.length ? [first, first + length] : null;
  }

  /** @param {number} from @param {number} to @param {number} factor @param {unknown} gesture */
  #move(from, to, factor, gesture) {
    const { start, left, width, perPixel } = this.#scale;
    const next = Math.max(perPixel / factor, (FEWEST_TICKS * this.data.tick) / width);
    const first = start + (from - left) * perPixel - (to - left) * next;
    byId("tooltip").hidden = true;
    this.state.choose({ window: this.#fit([first, first + next * width]) }, gesture);
  }

  /** Around the cursor, if that is in sight. @param {number} factor */
  #magnify(factor) {
    const scale = this.#scale;
    const time = this.state.choices.cursor?.time ?? -1;
    const x = scale.shows(time) ? scale.x(time) : scale.left + scale.width / 2;
    this.#move(x, x, factor, "zoom steps");
  }

  #zoomToCursor() {
    const cursor = this.#cursor;
    if (cursor) this.state.choose({ window: this.#fit(around(cursor.row.stretches.range(cursor.index))) });
  }

  /** @param {TriggerData} trigger */
  #showTrigger({ start, end, tid }) {
    const row = this.#rows.threads.find((thread) => thread.tid === tid) ?? this.#rows.all[0];
    const margin = start < end ? 0 : this.data.length / 100;
    const window = this.#fit(around([start - margin, end + margin]));
    this.state.choose({ window, cursor: row ? { row: row.id, time: start } : null });
  }

  #showFlameGraph() {
    const { steps = 1, stepLength = 1 } = this.state.profile.data.time ?? {};
    const [first, last] = this.#range
      .map((time) => Math.min(Math.max(Math.floor((time + this.data.offset) / stepLength), 0), steps - 1));
    this.state.choose({ tab: "flame", steps: this.state.choices.window && [first, last + 1] });
  }

  #listRows() {
    const { rowFilter } = this.state.choices;
    const wanted = rowFilter.toLowerCase().split(",").map((word) => word.trim()).filter(Boolean);
    this.#filter.value = rowFilter;
    this.#listed = this.#rows.all
      .filter(({ words }) => !wanted.length || wanted.some((word) => words.toLowerCase().includes(word)));
    this.#places = new Map(this.#listed.map((row, index) => [row, index]));
    byId("timeline-empty").hidden = this.#listed.length > 0;
    byId("timeline-extent").style.height = `${AXIS_HEIGHT + this.#listed.length * ROW_HEIGHT}px`;
  }

  /** @param {Row} row */
  #topOf(row, scrollTop = this.#window.scrollTop) {
    const place = this.#places.get(row);
    return place === undefined ? undefined : AXIS_HEIGHT + place * ROW_HEIGHT - scrollTop;
  }

  #showCursor() {
    const cursor = this.#cursor;
    byId("timeline-status").textContent = cursor ? describe(this.#rows, cursor.row, cursor.time) : HELP;
    fill(byId("timeline-stack"), cursor ? this.#stackAt(cursor.row, cursor.time) : []);
    const top = cursor ? this.#topOf(cursor.row) : undefined;
    if (top === undefined) return;
    const lowest = this.#window.clientHeight - ROW_HEIGHT;
    this.#window.scrollTop += top - Math.max(Math.min(top, lowest), AXIS_HEIGHT);
  }

  /** @param {Row} row @param {number} time @param {number} [mostCalls] */
  #stackAt(row, time, mostCalls) {
    return stackElements(this.state.profile, this.#rows, row, time, SAMPLE_REACH * this.#scale.perPixel, mostCalls);
  }

  #paint() {
    const { clientWidth, clientHeight, scrollTop } = this.#window;
    if (!clientWidth) return;
    const pen = freshPen(this.#canvas, clientWidth, clientHeight);
    const painter = new TimelinePainter(pen, this.#rows, this.#scale, clientHeight,
      (row) => this.#topOf(row, scrollTop));
    const first = Math.floor(scrollTop / ROW_HEIGHT);
    const cursor = this.#cursor;
    this.#canvas.style.height = `${clientHeight}px`;
    painter.paintRows(this.#listed.slice(first, first + Math.ceil(clientHeight / ROW_HEIGHT)),
      Math.round(AXIS_HEIGHT + first * ROW_HEIGHT - scrollTop));
    const hasArrows = painter.paintArrows();
    if (cursor) painter.paintCursor(cursor.row, cursor.time);
    painter.paintAxis();
    this.#describeRange(hasArrows);
  }

  /** @param {boolean} hasArrows */
  #describeRange(hasArrows) {
    const [start, end] = this.#range;
    const { tick, isCut } = this.data;
    byId("timeline-range").textContent = [
      `${duration(end - start)} from ${timeText(start)}`,
      !hasArrows && "zoom in for wake-ups",
      tick > 1 && `rounded to ${duration(tick)}`,
      isCut && "the rest did not fit: export it with --time",
    ].filter(Boolean).join(" · ");
  }

  /** @param {MouseEvent} event */
  #placeOf({ offsetX, offsetY }) {
    const scale = this.#scale;
    const row = this.#listed[Math.floor((offsetY + this.#window.scrollTop - AXIS_HEIGHT) / ROW_HEIGHT)];
    const isOnBar = row && offsetY >= AXIS_HEIGHT && offsetX >= scale.left;
    return isOnBar ? { row, time: Math.floor(scale.time(offsetX)) } : null;
  }

  /** @param {PointerEvent} event */
  #tap(event) {
    const place = this.#placeOf(event);
    this.state.choose({ cursor: place && { row: place.row.id, time: place.time } });
  }

  /** @param {PointerEvent} event */
  #hover(event) {
    const place = this.#placeOf(event);
    showTooltip(event, place && [
      make("p", {}, describe(this.#rows, place.row, place.time)),
      ...this.#stackAt(place.row, place.time, TOOLTIP_CALLS),
    ]);
  }

  /** The times in sight follow the cursor. @param {Row | undefined} row @param {number | undefined} time */
  #moveCursor(row, time) {
    if (!row || time === undefined || time >= this.data.length) return;
    const [start, end] = this.#range;
    const shift = start <= time && time < end ? 0 : time - (start + end) / 2;
    const window = this.#fit([start + shift, end + shift]);
    this.state.choose({ cursor: { row: row.id, time }, window }, "timeline keys");
  }

  /** @param {number} rows @param {number} stretches */
  #step(rows, stretches) {
    const cursor = this.#cursor;
    const place = cursor ? this.#places.get(cursor.row) : undefined;
    if (!cursor || place === undefined) return this.#moveCursor(this.#listed[0], this.#range[0]);
    if (rows) return this.#moveCursor(this.#listed[place + rows], cursor.time);
    // By time, since rounding leaves some stretches without length.
    const own = cursor.row.stretches;
    const [start, end] = own.range(cursor.index);
    this.#moveCursor(cursor.row, stretches > 0 ? end : own.edges[own.indexAt(start - 1)]);
  }

  #goToWaker() {
    const cursor = this.#cursor;
    if (!cursor) return;
    this.#moveCursor(this.#rows.waker(cursor.row, cursor.index), cursor.row.stretches.edges[cursor.index]);
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const sideways = (/** @type {number} */ direction) => (event.shiftKey
      ? this.#move((direction * this.#scale.width) / 4, 0, 1, "timeline keys") : this.#step(0, direction));
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowUp: () => this.#step(-1, 0),
      ArrowDown: () => this.#step(1, 0),
      ArrowLeft: () => sideways(-1),
      ArrowRight: () => sideways(1),
      "+": () => this.#magnify(2),
      "=": () => this.#magnify(2),
      "-": () => this.#magnify(1 / 2),
      Enter: () => this.#zoomToCursor(),
      w: () => this.#goToWaker(),
      W: () => this.#goToWaker(),
    };
    if (!(event.key in actions) || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    actions[event.key]();
  }
}
