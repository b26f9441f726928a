// The sortable table of functions.

import { button, byId, fill, make, moveByArrows } from "afar/dom.js";
import { count, counted, percent, signedPercent } from "afar/format.js";
import { THREAD_KIND } from "afar/profile.js";
import { SLICE_CHOICES } from "afar/state.js";

const ROWS_AT_A_TIME = 200;
const INLINED_NOTE = "Also counted in the functions that it was inlined into";

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {string} width
 * @property {(id: number) => HTMLElement} cell
 * @property {(id: number) => number} [number] orders the rows, largest first
 * @property {string[]} [text] orders them otherwise
 */

export class FunctionTable {
  #sortedBy = "Self";
  #reversed = false;
  #limit = ROWS_AT_A_TIME;
  /** @type {Map<number, HTMLElement>} */
  #rows = new Map();

  /** @param {import("afar/state.js").State} state */
  constructor(state) {
    this.state = state;
    if (state.slice.event.baseline) this.#sortedBy = "Self change";
    state.watch(byId("functions"), [...SLICE_CHOICES, "matches"], () => this.#draw());
    state.watch(byId("functions"), ["chosenFunction"], () => this.#markChosen());
  }

  /** @returns {Column[]} */
  #columns() {
    const { profile, slice } = this.state;
    const { self, total } = slice.byFunction;
    const { name, module, inlined } = profile.functions;

    /** @type {(title: string, width: string, number: (id: number) => number, cell: Column["cell"]) => Column} */
    const numeric = (title, width, number, cell) => ({ title, width, number, cell });
    /** @type {(title: string, sums: import("afar/profile.js").Sums) => Column} */
    const share = (title, sums) => numeric(title, "104px", (id) => sums[slice.weighting][id], (id) => {
      const text = percent(sums[slice.weighting][id], slice.whole);
      const isRepeated = sums === self && inlined[id];
      const attributes = { class: `number gauge${isRepeated ? " muted" : ""}`, style: `--share: ${text}` };
      if (isRepeated) return make("td", { ...attributes, title: INLINED_NOTE }, `(${text})`);
      return make("td", attributes, text);
    });
    /** @type {(title: string, sums: import("afar/profile.js").Sums) => Column} */
    const change = (title, sums) => {
      const growth = (/** @type {number} */ id) => sums[slice.weighting][id] - sums.before[id];
      return numeric(title, "130px", (id) => Math.abs(growth(id)), (id) =>
        make("td", { class: `number ${growth(id) > 0 ? "more" : "less"}` }, signedPercent(growth(id), slice.whole)));
    };
    const nameCell = (/** @type {number} */ id) => make("td", { title: name[id] }, make("div", { class: "named" },
      make("span", { class: "clipped" }, profile.label(id)),
      ...profile.tags(id).map((tag) => make("span", { class: "tag" }, tag))));

    return [
      ...(slice.event.baseline ? [change("Self change", self), change("Total change", total)] : []),
      share("Self", self),
      share("Total", total),
      numeric("Self samples", "124px", (id) => self.samples[id], (id) =>
        make("td", { class: "number muted" }, count(self.samples[id]))),
      { title: "Function", width: "auto", text: name, cell: nameCell },
      { title: "Module", width: "18%", text: module, cell: (id) => make("td", { class: "muted clipped" }, module[id]) },
    ];
  }

  /** @param {Column} column */
  #sortedFunctions({ number, text = [] }) {
    const { profile, slice, choices } = this.state;
    const { total } = slice.byFunction;
    const weights = total[slice.weighting];
    const ids = [...profile.functions.name.keys()]
      .filter((id) => (weights[id] || total.before[id]) && profile.functions.kind[id] !== THREAD_KIND)
      .filter((id) => choices.matches?.[id] ?? true);
    const direction = this.#reversed ? -1 : 1;
    /** @type {(left: number, right: number) => number} */
    const compare = (left, right) =>
      number ? number(right) - number(left) : Number(text[left] > text[right]) - Number(text[left] < text[right]);
    return ids.sort((left, right) => compare(left, right) * direction || weights[right] - weights[left]);
  }

  /** @param {Column} column */
  #heading({ title, width, number }) {
    const sort = () => {
      this.#reversed = title === this.#sortedBy && !this.#reversed;
      this.#sortedBy = title;
      this.#draw();
      /** @type {HTMLElement} */ (byId("functions").querySelector("[aria-sort] button")).focus();
    };
    const attributes = { scope: "col", class: number ? "number" : "", style: `width: ${width}` };
    const heading = make("th", attributes, button({}, sort, title));
    const isDescending = Boolean(number) !== this.#reversed;
    if (title === this.#sortedBy) heading.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
    return heading;
  }

  #draw() {
    const columns = this.#columns();
    const ids = this.#sortedFunctions(columns.find(({ title }) => title === this.#sortedBy) ?? columns[0]);
    const showMore = () => {
      this.#limit *= 4;
      this.#draw();
    };
    this.#rows.clear();
    for (const id of ids.slice(0, this.#limit)) {
      const row = make("tr", {}, ...columns.map(({ cell }) => cell(id)));
      row.addEventListener("focus", () => this.state.choose({ chosenFunction: id }));
      this.#rows.set(id, row);
    }
    const rows = [...this.#rows.values()];
    const unshown = ids.length - rows.length;
    const body = make("tbody");
    fill(body, rows);
    moveByArrows(rows, ids.slice(0, this.#limit).indexOf(this.state.choices.chosenFunction));
    fill(byId("functions"), [
      make("table", {}, make("thead", {}, make("tr", {}, ...columns.map((column) => this.#heading(column)))), body),
      !ids.length && make("p", { class: "empty" }, "No function matches the selection and the search."),
      unshown > 0 && button({}, showMore, `Show more of the other ${counted(unshown, "function")}`),
    ]);
    this.#markChosen();
  }

  #markChosen() {
    for (const [id, row] of this.#rows) {
      row.setAttribute("aria-current", String(id === this.state.choices.chosenFunction));
    }
  }
}
