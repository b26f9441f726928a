// Each thread's activity over time, where a range and threads are selected.

import { button, byId, fill, freshPen, make, themeValue } from "afar/dom.js";
import { counted, duration, percent } from "afar/format.js";
import { NONE } from "afar/profile.js";
import { SLICE_CHOICES } from "afar/state.js";

const THREADS_AT_A_TIME = 40;
const TRACK_HEIGHT = 22;
const TICK_SPACING = 110;
/** With fewer, a column would show chance and not activity. */
const SAMPLES_PER_COLUMN = 6;
const KEY_STRIDES = 32;
const KEYS = "Time range. Left and Right move it, with Shift they move its end, and Escape clears it.";

/** @typedef {{ thread: number, weights: Float64Array, total: number, samples: number }} Track */

export class Timeline {
  /** @type {Track[]} The first is the sum of the others. */
  #tracks = [];
  /** @type {{ track: Track, row: HTMLElement, label: HTMLElement, canvas: HTMLCanvasElement }[]} */
  #rows = [];
  #axis = make("canvas", { "aria-hidden": "true" });
  #shownThreads = THREADS_AT_A_TIME;

  /** @param {import("afar/state.js").State} state @param {NonNullable<ReportData["time"]>} time */
  constructor(state, time) {
    this.state = state;
    this.time = time;
    this.#listen(this.#axis);
    state.watch(byId("timeline"), ["event", "weighting"], () => this.#rebuild());
    state.watch(byId("timeline"), [...SLICE_CHOICES, "dark"], () => this.#paint());
    byId("clear").addEventListener("click", () => state.choose({ steps: null, threads: new Set() }));
    new ResizeObserver(() => this.#paint()).observe(this.#axis);
  }

  #rebuild() {
    const { event, weighting } = this.state.choices;
    const { thread, step } = this.state.profile.cells[event];
    const data = this.state.profile.data.events[event];
    /** @type {Map<number, Track>} */
    const tracks = new Map();
    const trackOf = (/** @type {number} */ id) => {
      const track = tracks.get(id) ?? { thread: id, weights: new Float64Array(this.time.steps), total: 0, samples: 0 };
      tracks.set(id, track);
      return track;
    };
    const add = (/** @type {Track} */ track, /** @type {number} */ cell) => {
      track.weights[step[cell]] += data[weighting][cell];
      track.total += data[weighting][cell];
      track.samples += data.samples[cell];
    };
    const all = trackOf(NONE);
    for (let cell = 0, track = all; cell < thread.length; cell++) {
      if (track.thread !== thread[cell]) track = trackOf(thread[cell]);
      add(all, cell);
      add(track, cell);
    }
    this.#tracks = [...tracks.values()].sort((left, right) => right.total - left.total);
    this.#makeRows();
  }

  #makeRows() {
    const tracks = this.#tracks.slice(this.#tracks.length > 2 ? 0 : 1, 1 + this.#shownThreads);
    const unshown = this.#tracks.length - 1 - this.#shownThreads;
    const showMore = () => {
      this.#shownThreads += THREADS_AT_A_TIME;
      this.#makeRows();
      this.#paint();
    };
    this.#rows = tracks.map((track, index) => {
      const canvas = make("canvas", index ? {} : { tabindex: "0", role: "application", "aria-label": KEYS });
      const label = this.#makeLabel(track);
      this.#listen(canvas);
      return { track, label, canvas, row: make("div", { class: "track" }, label, canvas) };
    });
    fill(byId("tracks"), [
      make("div", { class: "track axis" }, make("span"), this.#axis),
      ...this.#rows.map(({ row }) => row),
      unshown > 0 && button({}, showMore, `Show more of the other ${counted(unshown, "thread")}`),
    ]);
  }

  /** @param {Track} track */
  #makeLabel({ thread, total }) {
    const known = this.state.profile.data.threads?.[thread];
    const toggle = () => {
      const threads = new Set(known ? this.state.choices.threads : []);
      if (known && !threads.delete(thread)) threads.add(thread);
      this.state.choose({ threads });
    };
    return button(
      { title: known ? `${known.name}: process ${known.pid}, thread ${known.tid}` : "Choose all threads" },
      toggle,
      make("span", { class: "clipped" }, known?.name ?? "All threads"),
      make("span", { class: "muted" }, known ? String(known.tid) : ""),
      make("span", { class: "muted" }, percent(total, this.#tracks[0].total)),
    );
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
    const stepWidth = width / this.time.steps;
    const columnCount = Math.max(Math.min(width / 3, this.#tracks[0].samples / SAMPLES_PER_COLUMN), KEY_STRIDES);
    const stride = Math.ceil(this.time.steps / columnCount);
    const columns = this.#rows.map(({ track }) => this.#columns(track, stride));
    const peaks = columns.map((values) => Math.max(...values));
    const threadPeak = Math.max(...peaks.filter((_, index) => this.#rows[index].track.thread !== NONE));
    const [fillColour, accent, card] = ["--fill", "--accent", "--card"].map(themeValue);

    this.#rows.forEach(({ track, row, label, canvas }, index) => {
      const pen = freshPen(canvas, width, TRACK_HEIGHT);
      const peak = track.thread === NONE ? peaks[index] : threadPeak;
      label.setAttribute("aria-pressed", String(threads.has(track.thread)));
      row.classList.toggle("left-out", threads.size > 0 && !threads.has(track.thread));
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
    const least = Math.max((length * TICK_SPACING) / width, 1);
    const decade = 10 ** Math.floor(Math.log10(least));
    const spacing = decade * ([1, 2, 5].find((factor) => factor * decade >= least) ?? 10);
    pen.fillStyle = themeValue("--muted");
    for (let time = 0; time < length * (1 - 40 / width); time += spacing) {
      const x = Math.round((time / length) * width);
      pen.fillRect(x, 8, 1, TRACK_HEIGHT - 11);
      pen.fillText(time ? duration(time) : "0", x + 5, 13);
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

  /** @param {HTMLCanvasElement} canvas */
  #listen(canvas) {
    let anchor = 0;
    const stepAt = (/** @type {PointerEvent} */ { offsetX }) =>
      Math.round(Math.min(Math.max(offsetX / canvas.clientWidth, 0), 1) * this.time.steps);
    const drag = (/** @type {PointerEvent} */ event) => {
      if (!canvas.hasPointerCapture(event.pointerId)) return;
      const step = stepAt(event);
      this.state.choose({ steps: step === anchor ? null : [Math.min(anchor, step), Math.max(anchor, step)] });
    };
    canvas.addEventListener("pointerdown", (event) => {
      anchor = stepAt(event);
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", drag);
    canvas.addEventListener("pointerup", drag);
    canvas.addEventListener("keydown", (event) => this.#press(event));
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const all = this.time.steps;
    const stride = Math.ceil(all / KEY_STRIDES);
    const move = { ArrowLeft: -stride, ArrowRight: stride }[event.key];
    const { steps } = this.state.choices;
    if (event.key === "Escape") this.state.choose({ steps: null });
    if (!move) return;
    event.preventDefault();
    if (!steps) return this.state.choose({ steps: [0, stride] });
    const [first, end] = steps;
    const shift = Math.min(Math.max(move, -first), all - end);
    const movedEnd = Math.min(Math.max(end + move, first + 1), all);
    this.state.choose({ steps: event.shiftKey ? [first, movedEnd] : [first + shift, end + shift] });
  }
}
