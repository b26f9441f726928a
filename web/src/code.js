// The source and the instructions of a hot function, side by side.

import { button, byId, fill, make, moveByArrows } from "afar/dom.js";
import { percent, shortName } from "afar/format.js";
import { NONE } from "afar/profile.js";

const CONTEXT_LINES = 3;
const SCOPE = "Shares are of this function, over all threads and the whole time.";

/** @typedef {{ element: HTMLElement, place: string, weight: number }} Line `place` is the same for linked lines */

/** @type {(place: string, weight: number, whole: number, number: string, text: string) => Line} */
function makeLine(place, weight, whole, number, text) {
  const heat = weight ? 0.08 + 0.55 * Math.sqrt(weight / whole) : 0;
  const element = make("div", { class: "line", style: `--hot: ${heat}` },
    make("span", {}, weight ? percent(weight, whole) : ""), make("span", { class: "muted" }, number),
    make("span", {}, text));
  return { element, place, weight };
}

/** @param {HTMLElement} element */
function centre(element) {
  const pane = /** @type {HTMLElement} */ (element.closest(".pane"));
  pane.scrollTop = element.offsetTop - pane.clientHeight / 2;
}

/** @param {Line[]} lines */
function heaviest(lines) {
  return lines.reduce((best, line) => (line.weight > best.weight ? line : best), lines[0]);
}

export class CodeView {
  #chooser = make("select", { "aria-label": "Function" });
  #note = make("span", { class: "hint" });
  #panes = make("div", { class: "panes" });

  /** @param {import("afar/state.js").State} state @param {CodeData[]} functions */
  constructor(state, functions) {
    this.state = state;
    this.functions = functions;
    fill(byId("code"), [make("div", { class: "tools" }, this.#chooser, this.#note), this.#panes]);
    this.#chooser.addEventListener("change", () => state.choose({ code: Number(this.#chooser.value) }));
    state.watch(byId("code"), ["event", "weighting", "code"], () => this.#draw());
  }

  /** @param {Partial<Weights>} weights */
  #weight(weights) {
    return weights[this.state.choices.weighting]?.[this.state.choices.event] ?? 0;
  }

  #draw() {
    const { event, weighting, code: wanted } = this.state.choices;
    const whole = this.state.profile.data.events[event][weighting].reduce((sum, weight) => sum + weight, 0);
    const listed = [...this.functions.entries()]
      .filter(([index, code]) => index === wanted || this.#weight(code))
      .sort(([, left], [, right]) => this.#weight(right) - this.#weight(left));
    const [index, code] = listed.find(([each]) => each === wanted) ?? listed[0] ?? [NONE];

    fill(this.#chooser, listed.map(([value, each]) => make("option", { value: String(value) },
      `${percent(this.#weight(each), whole)}  ${shortName(each.name)}  (${each.module})`)));
    this.#chooser.value = String(index);
    this.#note.textContent = code?.address ? `At ${code.address}. ${SCOPE}` : "";
    if (code?.instructions.length) return this.#drawFunction(code);
    const reason = code?.failure ?? "no sample of this event fell in a function with a name";
    fill(this.#panes, [make("p", { class: "pane empty" }, `There is no code to show: ${reason}.`)]);
  }

  /** @param {CodeData} code */
  #drawFunction(code) {
    const instructions = this.#instructionLines(code);
    const files = this.#sourceFiles(code);
    const sourceLines = files.flatMap(({ lines }) => lines);
    const listing = make("div", { class: "pane", role: "group", "aria-label": "Instructions" });
    const source = make("div", { class: "pane", role: "group", "aria-label": "Source" });

    fill(listing, [make("h4", {}, "Instructions"), ...instructions.map(({ element }) => element)]);
    fill(source, files.map(({ element }) => element));
    fill(this.#panes, [files.length > 0 && source, listing]);
    for (const [lines, others] of [[instructions, sourceLines], [sourceLines, instructions]]) {
      if (!lines.length) continue;
      moveByArrows(lines.map(({ element }) => element), lines.indexOf(heaviest(lines)));
      centre(heaviest(lines).element);
      for (const line of lines) line.element.addEventListener("focus", () => this.#link(line, lines, others));
    }
  }

  /** @param {Line} line @param {Line[]} lines @param {Line[]} others */
  #link(line, lines, others) {
    const isLinked = (/** @type {Line} */ each) => Boolean(line.place) && each.place === line.place;
    for (const each of [...lines, ...others]) each.element.classList.toggle("linked", isLinked(each));
    const partner = heaviest(others.filter(isLinked));
    if (partner) centre(partner.element);
  }

  /** @param {CodeData} code */
  #instructionLines(code) {
    const lines = code.instructions.map((each) => makeLine(each.line ? `${each.source}:${each.line}` : "",
      this.#weight(each), this.#weight(code), each.offset.toString(16), each.text));
    code.instructions.forEach(({ target }, index) => {
      if (target === undefined) return;
      const follow = () => lines[target].element.focus();
      const { element } = lines[index];
      element.append(button({ tabindex: "-1", title: "Follow the jump (Enter)" }, follow, target > index ? "↓" : "↑"));
      element.addEventListener("keydown", ({ key }) => key === "Enter" && follow());
    });
    return lines;
  }

  /** Heaviest first. @param {CodeData} code */
  #sourceFiles(code) {
    /** @type {Map<number, Map<number, number>>} */
    const weightsByFile = new Map();
    for (const instruction of code.instructions) {
      const { source, line = 0 } = instruction;
      if (source === undefined) continue;
      const weights = weightsByFile.get(source) ?? new Map();
      weightsByFile.set(source, weights.set(line, (weights.get(line) ?? 0) + this.#weight(instruction)));
    }
    return [...weightsByFile]
      .map(([source, weights]) => this.#sourceFile(source, weights, this.#weight(code)))
      .sort((left, right) => right.weight - left.weight);
  }

  /** @param {number} source @param {Map<number, number>} weights by line @param {number} whole */
  #sourceFile(source, weights, whole) {
    const file = /** @type {NonNullable<ReportData["sources"]>} */ (this.state.profile.data.sources)[source];
    const texts = new Map(file.lines);
    const numbers = new Set(weights.keys());
    for (const used of weights.keys()) {
      for (let near = used - CONTEXT_LINES; near <= used + CONTEXT_LINES; near++) {
        if (texts.has(near)) numbers.add(near);
      }
    }
    const lines = [...numbers].sort((left, right) => left - right).map((number, index) => {
      const text = texts.get(number) ?? "";
      const line = makeLine(`${source}:${number}`, weights.get(number) ?? 0, whole, String(number), text);
      line.element.classList.toggle("after-gap", index > 0 && !numbers.has(number - 1));
      return line;
    });
    const element = make("div");
    fill(element, [
      make("h4", { class: "clipped", title: file.path }, file.path),
      file.complaint !== null && make("p", { class: "muted" }, file.complaint),
      ...lines.map((line) => line.element),
    ]);
    return { element, lines, weight: lines.reduce((sum, line) => sum + line.weight, 0) };
  }
}
