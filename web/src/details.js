// The side panel: the chosen function with its callers and callees, or else the hottest functions.

import { button, byId, fill, make, tile } from "afar/dom.js";
import { counted, percent } from "afar/format.js";
import { NONE, addTo, emptySum } from "afar/profile.js";
import { SLICE_CHOICES } from "afar/state.js";

/** @typedef {import("afar/state.js").State} State */

const HOTTEST_COUNT = 15;
const MOST_CALLS = 50;

/** @param {State} state @param {number} id */
function chooseAndKeepFocus(state, id) {
  state.choose({ chosenFunction: id });
  byId("details").querySelector("button")?.focus({ preventScroll: true });
}

/** @param {State} state @param {string} title @param {Float64Array} weights by function @param {number} limit */
function ranking(state, title, weights, limit) {
  const { profile, slice } = state;
  const ids = [...weights.keys()].filter((id) => weights[id]).sort((left, right) => weights[right] - weights[left]);
  const entries = ids.slice(0, limit).map((id) => button(
    { class: "call gauge", style: `--share: ${percent(weights[id], slice.whole)}`, title: profile.functions.name[id] },
    () => chooseAndKeepFocus(state, id),
    make(profile.functions.inlined[id] ? "em" : "span", { class: "clipped" }, profile.label(id)),
    make("span", {}, percent(weights[id], slice.whole)),
  ));
  const note = ids.length > limit ? `and ${counted(ids.length - limit, "other")}` : ids.length ? "" : "None";
  const list = make("div", { role: "group", "aria-label": title }, ...entries);
  return [make("h3", {}, title), list, note !== "" && make("p", { class: "call muted" }, note)];
}

/** @param {State} state */
function hottest(state) {
  const { inlined } = state.profile.functions;
  const weights = state.slice.byFunction.self[state.slice.weighting].map((weight, id) => (inlined[id] ? 0 : weight));
  return ranking(state, "Hottest functions", weights, HOTTEST_COUNT);
}

/** @param {State} state @param {number} id */
function aboutFunction(state, id) {
  const { profile, slice } = state;
  const { name, module, inlined } = profile.functions;
  const { self, total } = slice.byFunction;
  const code = (profile.data.code ?? []).findIndex((each) => each.name === name[id] && each.module === module[id]);
  const share = (/** @type {string} */ label, /** @type {import("afar/profile.js").Sums} */ sums) => {
    const sum = addTo(emptySum(), sums, id);
    return tile(label, percent(sum[slice.weighting], slice.whole), slice.describe(sum));
  };
  return [
    make("p", { class: "full-name" }, name[id]),
    make("p", { class: "muted" }, module[id], ...profile.tags(id).map((tag) => make("span", { class: "tag" }, tag))),
    make("div", { class: "tiles" }, share("Self", self), share("Total", total)),
    make("div", { class: "tools" },
      button({}, () => chooseAndKeepFocus(state, NONE), "← Hottest"),
      code !== NONE && !inlined[id] && button({}, () => state.choose({ code, tab: "code" }), "Show code")),
    ...ranking(state, "Callers", slice.callers(id)[slice.weighting], MOST_CALLS),
    ...ranking(state, "Callees", slice.callees(id)[slice.weighting], MOST_CALLS),
  ];
}

/** @param {State} state */
export function showDetails(state) {
  state.watch(byId("details"), [...SLICE_CHOICES, "chosenFunction"], () => {
    const id = state.choices.chosenFunction;
    fill(byId("details"), id === NONE ? hottest(state) : aboutFunction(state, id));
  });
}
