// What the reader has chosen. Views draw from it, and hear of each change.

import { keepingFocus } from "afar/dom.js";
import { findMatches } from "afar/matches.js";
import { NONE, Slice } from "afar/profile.js";

/** @typedef {ReturnType<typeof firstChoices>} Choices */
/** @typedef {keyof Choices} Choice */

/** @type {Choice[]} */
export const SLICE_CHOICES = ["event", "weighting", "threads", "steps"];
export const PREFERS_DARK = matchMedia("(prefers-color-scheme: dark)");

/** A choice that should outlast a reload also needs a line in address.js. @param {ReportData} data */
export function firstChoices(data) {
  return {
    event: 0,
    weighting: data.weighting,
    threads: /** @type {Set<number>} */ (new Set()),
    steps: /** @type {import("afar/profile.js").Steps | null} */ (null),
    tab: "flame",
    /** The function whose callers and callees the flame graph merges. */
    merged: NONE,
    /** With `merged`: the zoom is among the callers. */
    inverted: false,
    /** The functions from the root to a box. It is kept while the selection has no such box. */
    zoom: /** @type {number[]} */ ([]),
    /** In a difference, boxes are as wide as in the old recording. */
    oldWidths: false,
    search: "",
    chosenFunction: NONE,
    /** The times that the timeline shows; null for all. */
    window: /** @type {import("afar/timeline-rows.js").TimeRange | null} */ (null),
    /** In the timeline: the id of a row, and a time. */
    cursor: /** @type {{ row: string, time: number } | null} */ (null),
    rowFilter: "",
    dark: PREFERS_DARK.matches,
  };
}

export class State {
  /** @type {{ topics: Choice[], draw: () => void, panel: HTMLElement, isStale: boolean }[]} */
  #views = [];
  /** What the latest change was part of, such as one drag. Back undoes a gesture whole. @type {unknown} */
  gesture = null;

  /** @param {import("afar/profile.js").Profile} profile */
  constructor(profile) {
    this.profile = profile;
    this.choices = firstChoices(profile.data);
    this.slice = this.#cut();
    this.matches = findMatches(profile, "");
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

  /** @param {Partial<Choices>} changes @param {unknown} gesture */
  choose(changes, gesture = null) {
    Object.assign(this.choices, changes);
    this.gesture = gesture;
    if (SLICE_CHOICES.some((topic) => topic in changes)) this.slice = this.#cut();
    if ("search" in changes) this.matches = findMatches(this.profile, this.choices.search);
    keepingFocus(() => {
      for (const view of this.#views) {
        view.isStale ||= view.topics.some((topic) => topic in changes);
        if (!view.isStale || view.panel.hidden) continue;
        view.isStale = false;
        view.draw();
      }
    });
  }
}
