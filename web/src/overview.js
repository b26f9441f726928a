// Each program's and thread's activity over time, where a range and threads are selected.

import { button, byId, fill, freshPen, keepingFocus, make, themeValue } from "afar/dom.js";
import { counted, duration, percent, roundSpacing } from "afar/format.js";
import { selectByDragging, selectByKeys } from "afar/range.js";
import { SLICE_CHOICES } from "afar/state.js";
import { byProgram, sumOf, threadMatches, threadTracks } from "afar/tracks.js";

const FIRST_ROWS = 100;
/** So few need neither a filter nor more room. */
const FEW_THREADS = 5;
const TRIGGERS_LISTED = 4;
const TRACK_HEIGHT = 22;
const TICK_SPACING = 110;
/** With fewer, a column would show chance and not activity. */
const SAMPLES_PER_COLUMN = 6;
const FEWEST_COLUMNS = 32;
const KEYS = "Time range. Left and Right move it, with Shift they move its end, and Escape clears it.";

/** @typedef {import("afar/tracks.js").Track} Track */

export class Overview {
  /** @type {Track[]} */
  #threads = [];
  /** @type {{ track: Track, row: HTMLElement, label: HTMLElement, canvas: HTMLCanvasElement }[]} */
  #rows = [];
  #axis = /** @type {HTMLCanvasElement} */ (byId("axis"));
  #filter = /** @type {HTMLInputElement} */ (byId("thread-filter"));
  /** The programs whose threads are shown. @type {Set<string>} */
  #opened = new Set();
  #limit = FIRST_ROWS;

  /** @param {import("afar/state.js").State} state @param {NonNullable<ReportData["time"]>} time */
  constructor(state, time) {
    this.state = state;
    this.time = time;
    this.all = sumOf("all", "", [], time.steps);
    this.#axis.ariaLabel = KEYS;
    selectByDragging(state, this.#axis, time.steps, this.#axis);
    selectByKeys(state, this.#axis, time.steps);
    this.#filter.hidden = byId("enlarge").hidden = state.profile.threads.length <= FEW_THREADS;
    this.#filter.addEventListener("input", () => this.#showMoreRoom());
    this.#filter.addEventListener("keydown", (event) => this.#filter.value && event.stopPropagation());
    byId("enlarge").addEventListener("click", () => this.#enlarge(byId("enlarge").ariaPressed !== "true"));
    byId("clear").addEventListener("click", () => state.choose({ steps: null, threads: new Set() }));
    state.watch(byId("overview"), ["event", "weighting"], () => {
      this.#threads = threadTracks(state, time.steps);
      this.all = sumOf("all", "All threads", this.#threads, time.steps);
      this.#makeRows();
    });
    state.watch(byId("overview"), [...SLICE_CHOICES, "dark"], () => this.#paint());
    new ResizeObserver(() => this.#paint()).observe(this.#axis);
    this.#listTriggers();
  }

  #listTriggers() {
    const { triggers } = this.time;
    const unlisted = triggers.length - TRIGGERS_LISTED;
    byId("triggers").hidden = !triggers.length;
    fill(byId("triggers"), [
      make("h2", {}, "Trigger"),
      ...triggers.slice(0, TRIGGERS_LISTED).map((trigger) => trigger.start < trigger.end
        ? button({ title: "Select its thread and time" }, () => this.#selectTrigger(trigger), trigger.text)
        : make("span", {}, trigger.text)),
      unlisted > 0 && make("span", { class: "muted" }, `and ${unlisted} more`),
    ]);
  }

  /** @param {TriggerData} trigger */
  #selectTrigger({ start, end, tid }) {
    const [first, last] = [start, end]
      .map((time) => Math.min(Math.floor(time / this.time.stepLength), this.time.steps - 1));
    const threads = this.state.profile.threads.flatMap((thread, index) => (thread.tid === tid ? [index] : []));
    this.state.choose({ steps: [first, last + 1], threads: new Set(threads) });
  }

  /** @param {boolean} isLarge */
  #enlarge(isLarge) {
    byId("enlarge").ariaPressed = String(isLarge);
    byId("tracks").classList.toggle("large", isLarge);
  }

  #showMoreRoom() {
    if (!byId("enlarge").hidden) this.#enlarge(true);
    keepingFocus(() => this.#makeRows());
    this.#paint();
  }

  /** Threads are listed without their programs if there is only one, or a filter. */
  #listTracks() {
    const { threads } = this.state.profile;
    const text = this.#filter.value;
    const passed = this.#threads.filter((track) => threadMatches(threads[track.threads[0]], text));
    const programs = byProgram(passed, threads, this.time.steps);
    const head = text ? sumOf("all", "All that match", passed, this.time.steps) : this.all;
    if (passed.length < 2) return passed.map((track) => ({ track, isMember: false }));
    const listed = programs.length === 1 || text ? passed : programs;
    return [head, ...listed].flatMap((track) => [
      { track, isMember: false },
      ...(track.kind === "program" && this.#opened.has(track.name) ? track.members : [])
        .map((member) => ({ track: member, isMember: true })),
    ]);
  }

  #makeRows() {
    const tracks = this.#listTracks();
    const showMore = () => {
      this.#limit *= 4;
      this.#showMoreRoom();
    };
    this.#rows = tracks.slice(0, this.#limit).map(({ track, isMember }) => {
      const canvas = make("canvas");
      const label = this.#makeLabel(track);
      const opener = track.kind === "program" && this.#makeOpener(track);
      const labels = make("div", { class: isMember ? "member" : "" }, opener, label);
      selectByDragging(this.state, canvas, this.time.steps, this.#axis);
      return { track, label, canvas, row: make("div", { class: "track" }, labels, canvas) };
    });
    const unshown = tracks.length - this.#rows.length;
    fill(byId("track-rows"), [
      ...this.#rows.map(({ row }) => row),
      unshown > 0 && button({ id: "more-tracks" }, showMore, `Show more of the other ${counted(unshown, "row")}`),
      !tracks.length && make("p", { class: "muted" }, "No thread with samples matches the filter."),
    ]);
  }

  /** @param {Track} program */
  #makeOpener({ name, threads }) {
    const isOpen = this.#opened.has(name);
    const toggle = () => {
      if (!this.#opened.delete(name)) this.#opened.add(name);
      this.#showMoreRoom();
    };
    const attributes = { "aria-label": `Threads of ${name}`, "aria-expanded": String(isOpen) };
    return button({ id: `opener-${threads[0]}`, ...attributes }, toggle, isOpen ? "▾" : "▸");
  }

  /** @param {Track} track */
  #isChosen({ threads }) {
    return threads.every((thread) => this.state.choices.threads.has(thread));
  }

  /** @param {Track} track */
  #toggle(track) {
    const threads = new Set(track.kind === "all" ? [] : this.state.choices.threads);
    const drops = track === this.all || this.#isChosen(track);
    for (const thread of track.threads) threads[drops ? "delete" : "add"](thread);
    this.state.choose({ threads });
  }

  /** @param {Track} track */
  #makeLabel(track) {
    const { name, pid, tid, program, otherNames } = this.state.profile.threads[track.threads[0]];
    const isThread = track.kind === "thread";
    const title = isThread
      ? [`${name}: thread ${tid} of ${program}, process ${pid}`, ...otherNames].join("; also called ")
      : `${track.name}: ${counted(track.threads.length, "thread")}`;
    return button({ title, class: "label" }, () => this.#toggle(track),
      make("span", { class: "clipped" }, track.name),
      make("span", { class: "muted id" }, isThread ? String(tid) : `×${track.threads.length}`),
      make("span", { class: "muted" }, percent(track.total, this.all.total)));
  }

  /** The mean weight of a step in each column. @param {Track} track @param {number} stride */
  #columns({ weights }, stride) {
    return Array.from({ length: Math.ceil(weights.length / stride) }, (_, column) => {
      const part = weights.subarray(column * stride, (column + 1) * stride);
      return part.reduce((sum, weight) => sum + weight, 0) / Math.max(part.length, stride / 2);
    });
  }

  #paint() {
    const { steps, threads } = this.state.choices;
    const width = this.#axis.clientWidth;
    if (!width) return;
    const stepWidth = width / this.time.steps;
    const columnCount = Math.max(Math.min(width / 3, this.all.samples / SAMPLES_PER_COLUMN), FEWEST_COLUMNS);
    const stride = Math.ceil(this.time.steps / columnCount);
    const columns = this.#rows.map(({ track }) => this.#columns(track, stride));
    const peaks = columns.map((values) => Math.max(...values));
    const threadPeak = Math.max(...peaks.filter((_, index) => this.#rows[index].track.kind === "thread"));
    const [fillColour, accent, card] = ["--fill", "--accent", "--card"].map(themeValue);

    this.#rows.forEach(({ track, row, label, canvas }, index) => {
      const pen = freshPen(canvas, width, TRACK_HEIGHT);
      const peak = track.kind === "thread" ? threadPeak : peaks[index];
      label.setAttribute("aria-pressed", String(this.#isChosen(track)));
      row.classList.toggle("left-out", threads.size > 0 && !track.threads.some((thread) => threads.has(thread)));
      pen.fillStyle = fillColour;
      columns[index].forEach((value, column) => {
        const height = value ? Math.max((value / peak) * (TRACK_HEIGHT - 2), 1) : 0;
        const [left, right] = [column, column + 1].map((edge) => Math.round(edge * stride * stepWidth));
        pen.fillRect(left, TRACK_HEIGHT - height, right - left, height);
      });
      if (!steps) return;
      pen.fillStyle = card;
      pen.globalAlpha = 0.7;
      pen.fillRect(0, 0, steps[0] * stepWidth, TRACK_HEIGHT);
      pen.fillRect(steps[1] * stepWidth, 0, width, TRACK_HEIGHT);
      pen.fillStyle = accent;
      pen.globalAlpha = 1;
      for (const edge of steps) pen.fillRect(edge * stepWidth - 1, 0, 2, TRACK_HEIGHT);
    });
    this.#paintAxis(width);
    this.#describeSelection();
  }

  /** @param {number} width */
  #paintAxis(width) {
    const pen = freshPen(this.#axis, width, TRACK_HEIGHT);
    const length = this.time.steps * this.time.stepLength;
    const spacing = roundSpacing(length * Math.min(TICK_SPACING / width, 1 / 3));
    pen.fillStyle = themeValue("--muted");
    for (let time = 0; time < length * (1 - 40 / width); time += spacing) {
      const x = Math.round((time / length) * width);
      pen.fillRect(x, 8, 1, TRACK_HEIGHT - 11);
      pen.fillText(time ? duration(time) : "0", x + 5, 13);
    }
    pen.fillStyle = themeValue("--more");
    for (const { start, end } of this.time.triggers) {
      const [left, right] = [start, end].map((time) => Math.min((time / length) * width, width - 3));
      pen.fillRect(left, TRACK_HEIGHT - 5, right - left + 3, 4);
    }
  }

  #describeSelection() {
    const { slice, choices } = this.state;
    const parts = [slice.describe(slice.all)];
    if (choices.threads.size) parts.push(counted(choices.threads.size, "thread"));
    if (choices.steps) parts.push(choices.steps.map((step) => duration(step * this.time.stepLength)).join(" to "));
    byId("selection").textContent = parts.join(" · ");
    byId("clear").hidden = parts.length === 1;
  }
}
