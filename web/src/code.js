// The Code tab: which function's code it shows, or why there is none.

import { instructionLines, sourceLines } from "afar/code-lines.js";
import { CodePanes } from "afar/code-panes.js";
import { byId, fill, make } from "afar/dom.js";
import { percent } from "afar/format.js";
import { NONE } from "afar/profile.js";

const SCOPE = "over all threads and the whole time";

export class CodeView {
  #chooser = make("select", { "aria-label": "Function" });
  #note = make("span", { id: "code-note", class: "muted" });
  #panes = make("div", { class: "panes" });
  /** The chosen one, unless that has no code, as time off the CPU has none. */
  #event = 0;

  /** @param {import("afar/state.js").State} state @param {CodeData[]} functions */
  constructor(state, functions) {
    this.state = state;
    this.functions = functions;
    fill(byId("code"), [make("div", { class: "tools" }, this.#chooser, this.#note), this.#panes]);
    this.#chooser.addEventListener("change", () => state.choose({ chosenFunction: Number(this.#chooser.value) }));
    state.watch(byId("code"), ["event", "weighting", "chosenFunction"], () => this.#draw());
  }

  /** @param {Partial<Weights>} weights */
  #weight(weights) {
    return weights[this.state.choices.weighting]?.[this.#event] ?? 0;
  }

  /** The function whose instructions are wanted if it is inlined; else NONE. */
  get #inlined() {
    const { profile, choices: { chosenFunction } } = this.state;
    return profile.functions.inlined[chosenFunction] ? chosenFunction : NONE;
  }

  /** Null outside the inlined function. @param {InstructionData} instruction */
  #weighInstruction(instruction) {
    const { name } = this.state.profile.functions;
    const isWanted = this.#inlined === NONE || instruction.inlined?.some((id) => name[id] === name[this.#inlined]);
    return isWanted ? this.#weight(instruction) : null;
  }

  /** Of the functions that hold the inlined one, where it weighs most. */
  #heaviestHost() {
    const { module } = this.state.profile.functions;
    const hosts = this.functions.filter((code) => module[code.function] === module[this.#inlined]).flatMap((code) => {
      const weights = code.instructions.flatMap((each) => this.#weighInstruction(each) ?? []);
      return weights.length ? [{ code, weight: weights.reduce((sum, weight) => sum + weight) }] : [];
    });
    return hosts.sort((left, right) => right.weight - left.weight).at(0)?.code;
  }

  #draw() {
    const { profile: { data, names, functions }, choices: { event, weighting, chosenFunction } } = this.state;
    const hasCode = (/** @type {number} */ each) => this.functions.some(({ samples }) => samples[each]);
    this.#event = [event, ...data.events.keys()].find(hasCode) ?? event;
    const ranked = [...this.functions].sort((left, right) => this.#weight(right) - this.#weight(left));
    const code = chosenFunction === NONE ? ranked.find((each) => !each.failure && this.#weight(each)) ?? ranked.at(0)
      : this.#inlined === NONE ? ranked.find((each) => names.areOneFunction(each.function, chosenFunction))
        : this.#heaviestHost();

    const whole = data.events[this.#event][weighting].reduce((sum, weight) => sum + weight, 0);
    fill(this.#chooser, [
      !code && make("option", { value: String(NONE) }, "Choose a function"),
      ...ranked.filter((each) => each === code || this.#weight(each)).map((each) =>
        make("option", { value: String(each.function) }, `${percent(this.#weight(each), whole)}  ` +
          `${names.withoutLine(each.function)}  (${functions.module[each.function]})`)),
    ]);
    this.#chooser.value = String(code?.function ?? NONE);
    this.#note.textContent = code?.address ? this.#describe(code) : "";
    if (!code?.instructions.length) return fill(this.#panes, [make("p", { class: "pane empty" }, this.#excuse(code))]);
    const weigh = (/** @type {InstructionData} */ each) => this.#weighInstruction(each);
    const source = sourceLines(code, weigh, data.sources ?? []);
    new CodePanes(this.#panes, source, instructionLines(code, weigh), this.#weight(code));
  }

  /** @param {CodeData} code */
  #describe(code) {
    const { profile: { data: { events }, names }, choices: { event } } = this.state;
    return [
      this.#event !== event && `${events[event].name} falls in no code, so this is ${events[this.#event].name}.`,
      this.#inlined !== NONE && `Only ${names.withoutLine(this.#inlined)}, which is inlined here.`,
      `At ${code.address}. Shares are of ${names.withoutLine(code.function)}, ${SCOPE}.`,
    ].filter(Boolean).join(" ");
  }

  /** @param {CodeData | undefined} code */
  #excuse(code) {
    const { profile: { names }, choices: { chosenFunction } } = this.state;
    if (code) return `There is no code to show: ${code.failure}.`;
    if (chosenFunction === NONE) return "There is no code to show: no sample fell in a function with a name.";
    return `The page has no code of ${names.withoutLine(chosenFunction)}: it holds only that of the functions with ` +
      "most samples of their own. “afar annotate” shows any function.";
  }
}
