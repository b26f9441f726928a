// The search box, and stepping through the boxes that match.

import { byId } from "afar/dom.js";
import { count, counted, percent } from "afar/format.js";
import { NONE } from "afar/profile.js";
import { SLICE_CHOICES } from "afar/state.js";

export class Search {
  #input = /** @type {HTMLInputElement} */ (byId("search"));
  /** The paths that end in a match, heaviest first. @type {number[]} */
  #found = [];

  /** @param {import("afar/state.js").State} state */
  constructor(state) {
    this.state = state;
    this.#input.addEventListener("input", () => state.choose({ search: this.#input.value }, "typing"));
    this.#input.addEventListener("keydown", (event) => {
      if (event.key === "Enter") this.#step(event.shiftKey ? -1 : 1);
      if (event.key !== "Escape" || !state.choices.search) return;
      event.preventDefault();
      state.choose({ search: "" });
    });
    addEventListener("keydown", (event) => {
      if (event.key !== "/" || event.target instanceof HTMLInputElement || byId("finder").hidden) return;
      event.preventDefault();
      this.#input.select();
      this.#input.focus();
    });
    byId("previous").addEventListener("click", () => this.#step(-1));
    byId("next").addEventListener("click", () => this.#step(1));
    state.watch(byId("finder"), [...SLICE_CHOICES, "search", "oldWidths"], () => this.#find());
    state.watch(byId("finder"), [...SLICE_CHOICES, "search", "oldWidths", "zoom"], () => this.#describe());
  }

  #find() {
    const { slice, matches: { byFunction }, choices } = this.state;
    const weights = slice.total[choices.oldWidths ? "before" : slice.weighting];
    const paths = byFunction ? slice.profile.outermostPaths((id) => byFunction[id]) : [];
    this.#found = paths.filter((path) => weights[path]).sort((left, right) => weights[right] - weights[left]);
    if (this.#input.value !== choices.search) this.#input.value = choices.search;
  }

  /** Which of them the flame graph is zoomed to, or -1. */
  #current() {
    const { profile, choices: { zoom, inverted, merged } } = this.state;
    return inverted || merged !== NONE ? -1 : this.#found.indexOf(profile.pathThrough(zoom));
  }

  #describe() {
    const { slice, matches: { byFunction, remark }, choices } = this.state;
    const current = this.#current();
    let text = remark;
    if (byFunction && this.#found.length) {
      const measure = choices.oldWidths ? "before" : slice.weighting;
      const share = percent(slice.sumWith(byFunction)[measure], slice.all[measure]);
      const place = current < 0 ? "in" : `· ${count(current + 1)} of`;
      text = `${share} ${place} ${counted(this.#found.length, "place")}${remark && `, ${remark}`}`;
    } else if (byFunction?.includes(true)) {
      text = `No match in the ${slice.event.baseline ? "recording that gives the widths" : "selection"}`;
    }
    byId("matches").textContent = text;
    for (const id of ["previous", "next"]) byId(id).hidden = !this.#found.length;
  }

  /** @param {1 | -1} direction */
  #step(direction) {
    if (!this.#found.length) return;
    const current = this.#current();
    const index = current < 0 ? Math.min(direction, 0) : (current + direction) % this.#found.length;
    const zoom = this.state.profile.functionsOn(this.#found.at(index) ?? NONE);
    this.state.choose({ tab: "flame", inverted: false, merged: NONE, zoom, chosenFunction: zoom.at(-1) });
  }
}
