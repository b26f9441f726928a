// The side panel: the chosen function with its callers and callees, or else the hottest functions.

import { bothValues, changeClass, changeText, growth } from "afar/change.js";
import { button, byId, fill, make, nameElement, tile } from "afar/dom.js";
import { counted, percent } from "afar/format.js";
import { EMPTY_SELECTION, NONE, sumAt } from "afar/profile.js";
import { SLICE_CHOICES } from "afar/state.js";

/** @typedef {import("afar/state.js").State} State */
/** @typedef {import("afar/profile.js").Sums} Sums */

const HOTTEST_COUNT = 15;
const MOST_CALLS = 50;

/** @param {State} state @param {number} id @param {import("afar/profile.js").Sum} sum */
function entry(state, id, sum) {
  const { profile: { functions, names }, slice } = state;
  const share = percent(sum[slice.weighting], slice.whole);
  return button(
    { class: "call gauge", style: `--share: ${share}`, title: functions.name[id] },
    () => state.choose({ chosenFunction: id }),
    nameElement(names.label(id), Boolean(functions.inlined[id])),
    ...(slice.event.baseline ? [
      make("span", { class: "muted" }, bothValues(slice, sum).join(" → ")),
      make("span", { class: changeClass(slice, sum) }, changeText(slice, sum)),
    ] : [make("span", {}, share)]),
  );
}

/**
 * @param {State} state @param {string} title @param {Sums} sums by function @param {number[]} ids
 * @param {number} limit
 */
function ranking(state, title, sums, ids = [...sums.period.keys()], limit = MOST_CALLS) {
  const { slice } = state;
  const ranked = ids
    .filter((id) => sums[slice.weighting][id] || sums.before[id])
    .map((id) => ({ id, sum: sumAt(sums, id) }))
    .sort((left, right) => Math.abs(growth(slice, right.sum)) - Math.abs(growth(slice, left.sum)));
  const note = ranked.length > limit ? `and ${counted(ranked.length - limit, "other")}` : ranked.length ? "" : "None";
  const list = make("div", { role: "group", "aria-label": title, class: slice.event.baseline ? "changes" : "" },
    ...ranked.slice(0, limit).map(({ id, sum }) => entry(state, id, sum)));
  return [make("h3", {}, title), list, note !== "" && make("p", { class: "call muted" }, note)];
}

/** @param {State} state */
function hottest(state) {
  const { slice, profile: { functions: { inlined } } } = state;
  const title = slice.event.baseline ? "Largest changes" : "Hottest functions";
  if (slice.isEmpty) return [make("p", { class: "muted" }, EMPTY_SELECTION)];
  return ranking(state, title, slice.byFunction.self, [...inlined.keys()].filter((id) => !inlined[id]), HOTTEST_COUNT);
}

/** @param {HTMLElement} name */
function copyButton(name) {
  // The clipboard is closed to a page that came by plain HTTP.
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(name.textContent ?? "");
      element.textContent = "Copied";
    } catch {
      getSelection()?.selectAllChildren(name);
      element.textContent = "Selected: copy it";
    }
  };
  const element = button({ id: "copy" }, copy, "Copy name");
  return element;
}

/** @param {State} state @param {number} id */
function aboutFunction(state, id) {
  const { profile, slice } = state;
  const { self, total } = slice.byFunction;
  const name = make("p", { class: "full-name" }, profile.functions.name[id]);
  const place = profile.names.place(id);
  const share = (/** @type {string} */ label, /** @type {Sums} */ sums) => {
    const sum = sumAt(sums, id);
    if (slice.event.baseline) return tile(label, changeText(slice, sum), bothValues(slice, sum).join(" → "));
    return tile(label, percent(sum[slice.weighting], slice.whole), slice.describe(sum));
  };
  const merge = () => {
    const oldWidths = total.before[id] > 0 && (state.choices.oldWidths || !total[slice.weighting][id]);
    state.choose({ tab: "flame", merged: id, inverted: false, zoom: [], oldWidths });
  };
  return [
    name,
    place !== "" && make("p", { id: "place" }, place),
    make("p", { class: "muted" }, profile.functions.module[id],
      ...profile.tags(id).map((tag) => make("span", { class: "tag" }, tag))),
    make("div", { class: "tiles" }, share("Self", self), share("Total", total)),
    make("div", { class: "tools" },
      button({ id: "unchoose" }, () => state.choose({ chosenFunction: NONE }), "← All"),
      copyButton(name),
      profile.data.code !== undefined && button({ id: "show-code" }, () => state.choose({ tab: "code" }), "Show code"),
      button({ id: "merge" }, merge, "Merge callers and callees")),
    ...ranking(state, "Callers", slice.callers(id)),
    ...ranking(state, "Callees", slice.callees(id)),
  ];
}

/** @param {State} state */
export function showDetails(state) {
  state.watch(byId("details"), [...SLICE_CHOICES, "chosenFunction"], () => {
    const id = state.choices.chosenFunction;
    fill(byId("details"), id === NONE ? hottest(state) : aboutFunction(state, id));
  });
}
