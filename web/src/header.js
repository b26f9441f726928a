// The heading, what the export left out, and the choices of event, weight and theme.

import { byId, fill, make } from "afar/dom.js";
import { counted, duration } from "afar/format.js";
import { PREFERS_DARK } from "afar/state.js";

/** @param {EventData} event */
function remarks({ filters, baseline }) {
  return [
    baseline?.measure,
    baseline?.filters && `Old, filtered: ${baseline.filters}`,
    filters && `${baseline ? "New, filtered" : "Filtered"}: ${filters}`,
  ].flatMap((text) => (text ? [make("p", {}, text)] : []));
}

/** @param {import("afar/state.js").State} state */
export function showHeader(state) {
  const { title, machine, time, threads, events } = state.profile.data;
  const event = /** @type {HTMLSelectElement} */ (byId("event"));
  const weight = /** @type {HTMLSelectElement} */ (byId("weighting"));
  byId("title").textContent = title;
  byId("subtitle").textContent = [
    machine?.host,
    machine?.arch,
    machine?.release && `Linux ${machine.release}`,
    time && time.steps > 1 && duration(time.steps * time.stepLength),
    threads && counted(threads.length, "thread"),
  ].filter(Boolean).join(" · ");

  fill(event, events.map(({ name }) => make("option", {}, name)));
  event.addEventListener("change", () => state.choose({ event: event.selectedIndex }));
  weight.disabled = Boolean(events[0].baseline);
  weight.addEventListener("change", () => state.choose({ weighting: /** @type {Weighting} */ (weight.value) }));
  state.watch(document.body, ["event", "weighting"], () => {
    event.selectedIndex = state.choices.event;
    weight.value = state.choices.weighting;
    fill(byId("remarks"), remarks(state.slice.event));
  });

  byId("theme").addEventListener("click", () => state.choose({ dark: !state.choices.dark }));
  PREFERS_DARK.addEventListener("change", ({ matches }) => state.choose({ dark: matches }));
  state.watch(document.body, ["dark"], () => {
    document.documentElement.dataset.theme = state.choices.dark ? "dark" : "light";
  });
}
