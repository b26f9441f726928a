// A list of any length, of which only the rows in sight are elements.

import { fill, make } from "afar/dom.js";

const ROW_HEIGHT = 20;
const SPARE_ROWS = 20;

export class LongList {
  #rows = make("div");
  current = 0;

  /**
   * @param {string} label @param {number} length @param {(index: number) => HTMLElement} makeRow
   * @param {() => void} onMove is called when `current` has been set by the reader
   */
  constructor(label, length, makeRow, onMove) {
    this.length = length;
    this.makeRow = makeRow;
    this.onMove = onMove;
    this.element = make("div",
      { id: `list-${label}`, class: "long-list", role: "listbox", tabindex: "0", "aria-label": label },
      make("div", { style: `height: ${length * ROW_HEIGHT}px` }, this.#rows));
    this.element.addEventListener("scroll", () => this.draw());
    this.element.addEventListener("keydown", (event) => this.#press(event));
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  draw() {
    const { scrollTop, clientHeight, id } = this.element;
    const first = Math.max(Math.floor(scrollTop / ROW_HEIGHT) - SPARE_ROWS, 0);
    const end = Math.min(Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT) + SPARE_ROWS, this.length);
    this.#rows.style.paddingTop = `${first * ROW_HEIGHT}px`;
    this.element.setAttribute("aria-activedescendant", `${id}-${this.current}`);
    fill(this.#rows, Array.from({ length: end - first }, (_, offset) => {
      const index = first + offset;
      const row = Object.assign(this.makeRow(index), { id: `${id}-${index}`, role: "option" });
      row.setAttribute("aria-selected", String(index === this.current));
      row.addEventListener("click", (event) => event.defaultPrevented || this.moveTo(index));
      return row;
    }));
  }

  /** @param {number} index */
  centre(index) {
    this.current = index;
    this.element.scrollTop = index * ROW_HEIGHT - this.element.clientHeight / 2;
    this.draw();
  }

  /** @param {number} index */
  moveTo(index) {
    const { scrollTop, clientHeight } = this.element;
    this.current = Math.min(Math.max(index, 0), this.length - 1);
    const top = this.current * ROW_HEIGHT;
    this.element.scrollTop = Math.min(Math.max(scrollTop, top + ROW_HEIGHT - clientHeight), top);
    this.element.focus({ preventScroll: true });
    this.onMove();
    this.draw();
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const page = Math.floor(this.element.clientHeight / ROW_HEIGHT);
    const all = this.length;
    const move = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -all, End: all }[event.key];
    if (!move) return;
    event.preventDefault();
    this.moveTo(this.current + move);
  }
}
