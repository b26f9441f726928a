// Source and instructions side by side. Choosing a line marks its partners in the other pane.

import { button, fill, make } from "afar/dom.js";
import { percent } from "afar/format.js";
import { LongList } from "afar/long-list.js";

/** @typedef {import("afar/code-lines.js").Line} Line */

/** The index of the heaviest line that passes, or -1. @param {Line[]} lines @param {(line: Line) => boolean} passes */
function heaviest(lines, passes) {
  return lines.reduce((best, line, at) => (passes(line) && line.weight > (lines[best]?.weight ?? -1) ? at : best), -1);
}

export class CodePanes {
  /** @type {string | undefined} */
  #linkedPlace;

  /** @param {HTMLElement} parent @param {Line[]} source @param {Line[]} instructions @param {number} whole */
  constructor(parent, source, instructions, whole) {
    this.whole = whole;
    this.panes = [this.#makePane("Source", source), this.#makePane("Instructions", instructions)];
    fill(parent, this.panes.map(({ title, lines, list }) =>
      lines.length > 0 && make("div", { class: "pane" }, make("h4", {}, title), list.element)));
    for (const { lines, list } of this.panes) list.centre(heaviest(lines, ({ look }) => look !== "aside"));
  }

  /** @param {string} title @param {Line[]} lines */
  #makePane(title, lines) {
    /** @type {LongList} */
    const list = new LongList(title, lines.length, (index) => this.#makeRow(lines[index], index, list),
      () => this.#link(list, lines[list.current]));
    list.element.addEventListener("keydown", ({ key }) => {
      if (key === "Enter") list.moveTo(lines[list.current].target ?? list.current);
    });
    return { title, lines, list };
  }

  /** @param {Line} line @param {number} index @param {LongList} list */
  #makeRow({ text, weight, number = "", place, look = "", target }, index, list) {
    const heat = weight ? 0.08 + 0.55 * Math.sqrt(weight / this.whole) : 0;
    const linked = place && place === this.#linkedPlace ? "linked" : "";
    const jump = target !== undefined && button({ tabindex: "-1", title: "Follow the jump (Enter)" }, (event) => {
      event.preventDefault();
      list.moveTo(target);
    }, target > index ? "↓" : "↑");
    return make("div", { class: `line ${look} ${linked}`, style: `--hot: ${heat}` },
      make("span", {}, weight ? percent(weight, this.whole) : ""), make("span", { class: "muted" }, number),
      make("span", {}, text), jump);
  }

  /** @param {LongList} chosenIn @param {Line} line */
  #link(chosenIn, { place }) {
    this.#linkedPlace = place;
    for (const { lines, list } of this.panes.filter((pane) => pane.list !== chosenIn)) {
      const partner = place ? heaviest(lines, (line) => line.place === place) : -1;
      if (partner < 0) list.draw();
      else list.centre(partner);
    }
  }
}
