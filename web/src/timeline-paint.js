// Draws the rows of the timeline that are in sight. The work follows the pixels, and not the stretches.

import { LABEL_COLOUR } from "afar/colours.js";
import { make, themeValue } from "afar/dom.js";
import { roundSpacing, timeText } from "afar/format.js";
import { IDLE, RUNNABLE, STATE_NAMES, UNKNOWN, countUpTo } from "afar/timeline-rows.js";

/** @typedef {import("afar/timeline-rows.js").Row} Row */
/** @typedef {import("afar/timeline-rows.js").TimeRange} TimeRange */

export const ROW_HEIGHT = 24;
export const AXIS_HEIGHT = 24;
const BAR_TOP = 2;
const BAR_HEIGHT = 17;
const LEAST_OUTLINED = 4;
const LEAST_LABELLED = 36;
const TICK_SPACING = 120;
const HATCH_PERIOD = 6;
/** More would hide the rows. */
const MOST_ARROWS = 300;
const MOST_STRETCHES_FOR_ARROWS = 20 * MOST_ARROWS;

/** Red, green and blue of each state but idle. They differ in lightness too. */
const COLOURS = [[86, 180, 110], [120, 170, 245], [238, 130, 70], [205, 203, 198], [140, 140, 140], [196, 160, 232]];
const PIXELS = new Uint32Array(Uint8Array.from(COLOURS.flatMap((colour) => [...colour, 255])).buffer);

export function legendEntries() {
  return COLOURS.map((colour, state) => {
    const solid = `rgb(${colour})`;
    const hatched = `repeating-linear-gradient(135deg, ${solid} 0 1px, transparent 0 3px)`;
    return make("li", {}, make("i", { style: `background: ${state === UNKNOWN ? hatched : solid}` }),
      STATE_NAMES[state]);
  });
}

/** Where times lie on the canvas, to the right of the rows' names. */
export class Scale {
  /** @param {number} width of the canvas @param {TimeRange} range */
  constructor(width, [start, end]) {
    this.left = Math.round(Math.min(width * 0.28, 190));
    this.width = width - this.left;
    this.start = start;
    this.end = end;
    this.perPixel = (end - start) / this.width;
  }

  /** @param {number} time */
  x(time) {
    return this.left + Math.min(Math.max((time - this.start) / this.perPixel, 0), this.width);
  }

  /** @param {number} x */
  time(x) {
    return this.start + Math.min(Math.max(x - this.left, 0), this.width) * this.perPixel;
  }

  /** @param {number} time */
  shows(time) {
    return time >= this.start && time <= this.end;
  }
}

export class TimelinePainter {
  #colours = Object.fromEntries(["text", "muted", "card", "accent", "more"]
    .map((name) => [name, themeValue(`--${name}`)]));

  /**
   * @param {CanvasRenderingContext2D} pen @param {import("afar/timeline-rows.js").Rows} rows @param {Scale} scale
   * @param {number} height @param {(row: Row) => number | undefined} topOf undefined if it is not listed
   */
  constructor(pen, rows, scale, height, topOf) {
    this.pen = pen;
    this.rows = rows;
    this.scale = scale;
    this.height = height;
    this.topOf = topOf;
  }

  /** Where spans may be missing. @param {TimeRange[]} losses */
  #lostColumns(losses) {
    const { scale } = this;
    const columns = new Uint8Array(scale.width);
    for (const [start, end] of losses) {
      columns.fill(1, Math.floor(scale.x(start)) - scale.left, Math.ceil(scale.x(end)) - scale.left);
    }
    return columns;
  }

  /**
   * Each column stacks the states by their shares of its time, and none that is there gets less than a pixel.
   * @param {Row} row @param {Uint32Array} pixels from the bar's top left
   */
  #fillBar({ kind, stretches, losses }, pixels) {
    const { width, start, perPixel } = this.scale;
    const isLost = kind === "lane" ? this.#lostColumns(losses) : null;
    let [before, after] = [new Float64Array(STATE_NAMES.length), new Float64Array(STATE_NAMES.length)];
    stretches.sumUpTo(start, before);
    for (let x = 0; x < width; x++) {
      stretches.sumUpTo(Math.min(start + (x + 1) * perPixel, this.scale.end), after);
      let [y, sum, waiting] = [BAR_HEIGHT, 0, 0];
      for (let state = 0; state < IDLE; state++) waiting += Number(after[state] > before[state]);
      for (let state = 0; state < IDLE; state++) {
        if (after[state] <= before[state]) continue;
        sum += after[state] - before[state];
        const top = Math.max(Math.min(Math.round(BAR_HEIGHT * (1 - sum / perPixel)), y - 1), --waiting);
        while (y > top) {
          y--;
          if (state !== UNKNOWN || (x + y) % HATCH_PERIOD === 0) pixels[y * width + x] = PIXELS[state];
        }
      }
      while (isLost?.[x] && y-- > 0) if ((x + y) % HATCH_PERIOD === 0) pixels[y * width + x] = PIXELS[UNKNOWN];
      [before, after] = [after, before];
    }
  }

  /** @param {Row[]} shown consecutive rows @param {number} top */
  paintRows(shown, top) {
    const { pen, scale } = this;
    if (!shown.length) return;
    const image = new ImageData(scale.width, shown.length * ROW_HEIGHT);
    const pixels = new Uint32Array(image.data.buffer);
    shown.forEach((row, index) => this.#fillBar(row, pixels.subarray((index * ROW_HEIGHT + BAR_TOP) * scale.width)));
    const sheet = new OffscreenCanvas(image.width, image.height);
    sheet.getContext("2d", { willReadFrequently: true })?.putImageData(image, 0, 0);
    pen.imageSmoothingEnabled = false;
    pen.drawImage(sheet, scale.left, top);
    shown.forEach((row, index) => {
      const y = top + index * ROW_HEIGHT;
      const isLane = row.kind === "lane";
      pen.fillStyle = isLane ? this.#colours.muted : this.#colours.text;
      this.#write(isLane ? "spans" : row.name, isLane ? 18 : 4, scale.left - 6, y);
      this.#labelStretches(row, y);
      if (row.kind === "thread" && row.thread) this.#markSamples(row.thread.sampleTimes, y);
    });
  }

  /** @param {string} text @param {number} left @param {number} right @param {number} top of the row */
  #write(text, left, right, top) {
    const share = (right - left) / this.pen.measureText(text).width;
    const fitting = share >= 1 ? text : `${text.slice(0, Math.max(Math.floor(text.length * share) - 1, 1))}…`;
    this.pen.fillText(fitting, left, top + BAR_TOP + BAR_HEIGHT / 2 + 1, right - left);
  }

  /** @param {Row} row @param {number} top */
  #labelStretches(row, top) {
    const { pen, scale } = this;
    const { edges, state } = row.stretches;
    for (let x = scale.left; x < scale.left + scale.width; ) {
      const index = row.stretches.indexAt(scale.time(x));
      const [left, right] = [scale.x(edges[index]), scale.x(edges[index + 1])];
      x = Math.max(right + 1, x + LEAST_OUTLINED);
      if (right - left < LEAST_OUTLINED || state[index] === IDLE || state[index] === UNKNOWN) continue;
      if (state[index - 1] === state[index]) pen.clearRect(Math.round(left), top + BAR_TOP, 1, BAR_HEIGHT);
      pen.fillStyle = LABEL_COLOUR;
      if (right - left >= LEAST_LABELLED) this.#write(this.rows.label(row, index), left + 4, right - 2, top);
    }
  }

  /** @param {Float64Array} times @param {number} top */
  #markSamples(times, top) {
    const { pen, scale } = this;
    pen.fillStyle = this.#colours.muted;
    for (let at = countUpTo(times, scale.start - 1); times[at] <= scale.end; ) {
      const x = Math.floor(scale.x(times[at]));
      pen.fillRect(x, top + BAR_TOP + BAR_HEIGHT, 2, 3);
      at = Math.max(countUpTo(times, scale.time(x + 3)), at + 1);
    }
  }

  /** Gives null if there are too many to draw. */
  #listArrows() {
    const { scale, rows } = this;
    const arrows = [];
    let looked = 0;
    for (const woken of rows.threads) {
      const { stretches } = woken;
      const to = this.topOf(woken);
      if (to === undefined) continue;
      const [first, last] = [stretches.indexAt(scale.start - 1), stretches.indexAt(scale.end)];
      if ((looked += last - first) > MOST_STRETCHES_FOR_ARROWS) return null;
      for (let index = first; index <= last; index++) {
        const waker = stretches.state[index] === RUNNABLE && rows.waker(woken, index);
        const from = waker ? this.topOf(waker) : undefined;
        if (from === undefined || !scale.shows(stretches.edges[index])) continue;
        const isInSight = Math.max(from, to) > 0 && Math.min(from, to) < this.height;
        if (isInSight) arrows.push({ x: Math.round(scale.x(stretches.edges[index])) + 0.5, from, to });
      }
    }
    return arrows.length > MOST_ARROWS ? null : arrows;
  }

  /** Gives false if there are too many to draw. */
  paintArrows() {
    const { pen } = this;
    const arrows = this.#listArrows();
    pen.fillStyle = this.#colours.text;
    pen.globalAlpha = 0.6;
    for (const { x, from, to } of arrows ?? []) {
      const [tail, tip] = [from, to].map((top) => top + BAR_TOP + BAR_HEIGHT / 2);
      const neck = tip - 7 * Math.sign(tip - tail);
      pen.fillRect(x - 0.5, tail, 1, neck - tail);
      pen.fillRect(x - 1.5, tail - 1.5, 3, 3);
      pen.beginPath();
      pen.moveTo(x, tip);
      pen.lineTo(x - 3.5, neck);
      pen.lineTo(x + 3.5, neck);
      pen.fill();
    }
    pen.globalAlpha = 1;
    return arrows !== null;
  }

  /** @param {TimeRange} range @param {number} top @param {number} height */
  #band([start, end], top, height) {
    const { scale } = this;
    if (end < scale.start || start > scale.end) return;
    const left = Math.min(scale.x(start), scale.left + scale.width - 2);
    this.pen.fillRect(left, top, Math.max(scale.x(end) - left, 2), height);
  }

  /** @param {Row} row @param {number} time */
  paintCursor(row, time) {
    const { pen, scale } = this;
    const top = this.topOf(row);
    if (top === undefined) return;
    const [left, right] = row.stretches.range(row.stretches.indexAt(time)).map((edge) => scale.x(edge));
    pen.strokeStyle = pen.fillStyle = this.#colours.accent;
    pen.lineWidth = 2;
    pen.fillRect(0, top + BAR_TOP, 2, BAR_HEIGHT);
    if (right > left) pen.strokeRect(left, top + BAR_TOP - 1, right - left, BAR_HEIGHT + 2);
    if (scale.shows(time)) pen.fillRect(Math.floor(scale.x(time)), 0, 1, this.height);
  }

  /** With the losses, and the triggers, which go down through all rows. */
  paintAxis() {
    const { pen, scale } = this;
    const spacing = roundSpacing(scale.perPixel * Math.min(TICK_SPACING, scale.width / 2.5));
    pen.fillStyle = this.#colours.card;
    pen.fillRect(0, 0, scale.left + scale.width, AXIS_HEIGHT);
    pen.fillStyle = this.#colours.muted;
    for (let time = Math.ceil(scale.start / spacing) * spacing; time < scale.end; time += spacing) {
      pen.fillRect(Math.floor(scale.x(time)), 4, 1, AXIS_HEIGHT - 6);
      pen.fillText(timeText(time), scale.x(time) + 4, 11);
    }
    for (const loss of this.rows.losses) this.#band(loss, AXIS_HEIGHT - 5, 3);
    pen.fillStyle = this.#colours.more;
    for (const { start, end } of this.rows.data.triggers) {
      this.#band([start, end], AXIS_HEIGHT - 5, 4);
      this.#band([end, end], 0, this.height);
    }
  }
}
