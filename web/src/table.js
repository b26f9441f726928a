// The sortable table of functions.

import { bothValues, changeClass, changeText, growth } from "afar/change.js";
import { button, byId, fill, keepingFocus, make, moveByArrows, nameElement } from "afar/dom.js";
import { count, counted, percent } from "afar/format.js";
import { EMPTY_SELECTION, THREAD_KIND, sumAt } from "afar/profile.js";
import { SLICE_CHOICES } from "afar/state.js";

/** @typedef {import("afar/profile.js").Slice} Slice */
/** @typedef {import("afar/profile.js").Sums} Sums */

const ROWS_AT_A_TIME = 200;
const INLINED_NOTE = "Also counted in the functions that it was inlined into";

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {string} width
 * @property {(id: number) => HTMLElement} cell
 * @property {(id: number) => number} [number] orders the rows, largest first
 * @property {string[]} [text] orders them otherwise
 * @property {"wide" | "medium"} [needs] a narrower table leaves it out
 */

/** @param {Slice} slice @returns {Column[]} */
function shareColumns(slice) {
  const { self, total } = slice.byFunction;
  /** @type {(title: string, sums: Sums) => Column} */
  const share = (title, sums) => ({
    title,
    width: "84px",
    number: (id) => sums[slice.weighting][id],
    cell(id) {
      const text = percent(sums[slice.weighting][id], slice.whole);
      const isRepeated = sums === self && slice.profile.functions.inlined[id];
      const attributes = { class: `number gauge${isRepeated ? " muted" : ""}`, style: `--share: ${text}` };
      if (isRepeated) return make("td", { ...attributes, title: INLINED_NOTE }, `(${text})`);
      return make("td", attributes, text);
    },
  });
  const samples = (/** @type {number} */ id) => make("td", { class: "number muted" }, count(self.samples[id]));
  return [
    share("Self", self),
    share("Total", total),
    { title: "Self samples", width: "124px", number: (id) => self.samples[id], cell: samples, needs: "wide" },
  ];
}

/** @param {Slice} slice @returns {Column[]} */
function changeColumns(slice) {
  const { self, total } = slice.byFunction;
  /** @type {(title: string, sums: Sums) => Column} */
  const change = (title, sums) => ({
    title,
    width: "122px",
    number: (id) => Math.abs(growth(slice, sumAt(sums, id))),
    cell(id) {
      const sum = sumAt(sums, id);
      return make("td", { class: `number ${changeClass(slice, sum)}` }, changeText(slice, sum));
    },
  });
  /** @type {(title: string, weights: Float64Array, side: number) => Column} */
  const value = (title, weights, side) => ({
    title,
    width: "96px",
    number: (id) => weights[id],
    cell: (id) => make("td", { class: "number" }, bothValues(slice, sumAt(self, id))[side]),
    needs: "medium",
  });
  return [
    change("Self change", self),
    value("Old self", self.before, 0),
    value("New self", self[slice.weighting], 1),
    { ...change("Total change", total), needs: "wide" },
  ];
}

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
    state.watch(byId("functions"), [...SLICE_CHOICES, "search"], () => this.#draw());
    state.watch(byId("functions"), ["chosenFunction"], () => this.#markChosen());
  }

  /** @returns {Column[]} */
  #columns() {
    const { profile, slice } = this.state;
    const { name, module } = profile.functions;
    const nameCell = (/** @type {number} */ id) => make("td", { title: name[id] }, make("div", { class: "named" },
      nameElement(profile.names.label(id)), ...profile.tags(id).map((tag) => make("span", { class: "tag" }, tag))));
    const moduleCell = (/** @type {number} */ id) => make("td", { class: "muted clipped" }, module[id]);
    return [
      ...(slice.event.baseline ? changeColumns(slice) : shareColumns(slice)),
      { title: "Function", width: "auto", text: name, cell: nameCell },
      { title: "Module", width: "18%", text: module, cell: moduleCell, needs: "wide" },
    ];
  }

  /** @param {Column} column */
  #sortedFunctions({ number, text = [] }) {
    const { profile, slice, matches } = this.state;
    const { total } = slice.byFunction;
    const weights = total[slice.weighting];
    const ids = [...profile.functions.name.keys()]
      .filter((id) => (weights[id] || total.before[id]) && profile.functions.kind[id] !== THREAD_KIND)
      .filter((id) => matches.byFunction?.[id] ?? true);
    const direction = this.#reversed ? -1 : 1;
    /** @type {(left: number, right: number) => number} */
    const compare = (left, right) =>
      number ? number(right) - number(left) : Number(text[left] > text[right]) - Number(text[left] < text[right]);
    return ids.sort((left, right) => compare(left, right) * direction || weights[right] - weights[left]);
  }

  /** @param {Column} column @param {number} index */
  #heading({ title, width, number, needs }, index) {
    const sort = () => {
      this.#reversed = title === this.#sortedBy && !this.#reversed;
      this.#sortedBy = title;
      keepingFocus(() => this.#draw());
    };
    const attributes = { scope: "col", class: `${number ? "number" : ""} ${needs ?? ""}`, style: `width: ${width}` };
    const heading = make("th", attributes, button({ id: `sort-${index}` }, sort, title));
    const isDescending = Boolean(number) !== this.#reversed;
    if (title === this.#sortedBy) heading.setAttribute("aria-sort", isDescending ? "descending" : "ascending");
    return heading;
  }

  #draw() {
    const columns = this.#columns();
    const ids = this.#sortedFunctions(columns.find(({ title }) => title === this.#sortedBy) ?? columns[0]);
    const showMore = () => {
      const firstNew = ids[this.#limit];
      this.#limit *= 4;
      this.#draw();
      this.#rows.get(firstNew)?.focus();
    };
    this.#rows.clear();
    for (const id of ids.slice(0, this.#limit)) {
      const row = make("tr", { id: `function-${id}` }, ...columns.map(({ cell }) => cell(id)));
      const choose = () => this.state.choose({ chosenFunction: id });
      columns.forEach(({ needs }, index) => needs && row.children[index].classList.add(needs));
      row.addEventListener("click", choose);
      row.addEventListener("keydown", ({ key }) => key === "Enter" && choose());
      this.#rows.set(id, row);
    }
    const rows = [...this.#rows.values()];
    const unshown = ids.length - rows.length;
    const body = make("tbody");
    fill(body, rows);
    moveByArrows(rows, ids.slice(0, this.#limit).indexOf(this.state.choices.chosenFunction),
      (index) => this.state.choose({ chosenFunction: ids[index] }, "arrows"));
    const headings = columns.map((column, index) => this.#heading(column, index));
    const excuse = this.state.slice.isEmpty ? EMPTY_SELECTION : "No function matches the selection and the search.";
    fill(byId("functions"), [
      make("table", {}, make("thead", {}, make("tr", {}, ...headings)), body),
      !ids.length && make("p", { class: "empty" }, excuse),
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
