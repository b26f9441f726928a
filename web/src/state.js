// What the reader has chosen. Views draw from it, and hear of each change.

import { NONE, Slice } from "afar/profile.js";

/** @typedef {keyof State["choices"]} Choice */

/** @type {Choice[]} */
export const SLICE_CHOICES = ["event", "weighting", "threads", "steps"];
export const PREFERS_DARK = matchMedia("(prefers-color-scheme: dark)");

export class State {
  /** @type {{ topics: Choice[], draw: () => void, panel: HTMLElement, isStale: boolean }[]} */
  #views = [];

  /** @param {import("afar/profile.js").Profile} profile */
  constructor(profile) {
    this.profile = profile;
    this.choices = {
      event: 0,
      weighting: profile.data.weighting,
      threads: /** @type {Set<number>} */ (new Set()),
      steps: /** @type {import("afar/profile.js").Steps | null} */ (null),
      tab: "flame",
      inverted: false,
      /** By function; null without a search. */
      matches: /** @type {boolean[] | null} */ (null),
      chosenFunction: NONE,
      /** An index in the report's `code`. */
      code: NONE,
      dark: PREFERS_DARK.matches,
    };
    this.slice = this.#cut();
  }

  #cut() {
    const { event, weighting, threads, steps } = this.choices;
    return new Slice(this.profile, event, weighting, threads, steps);
  }

  /**
   * Draws now and after each change of `topics`, but not while `panel` is hidden.
   * @param {HTMLElement} panel @param {Choice[]} topics @param {() => void} draw
   */
  watch(panel, topics, draw) {
    this.#views.push({ panel, topics, draw, isStale: true });
    this.choose({});
  }

  /** @param {Partial<State["choices"]>} changes */
  choose(changes) {
    Object.assign(this.choices, changes);
    if (SLICE_CHOICES.some((topic) => topic in changes)) this.slice = this.#cut();
    for (const view of this.#views) {
      view.isStale ||= view.topics.some((topic) => topic in changes);
      if (!view.isStale || view.panel.hidden) continue;
      view.isStale = false;
      view.draw();
    }
  }
}
