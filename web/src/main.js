// Unpacks the data, and connects the controls and the views.

import { CodeView } from "afar/code.js";
import { showDetails } from "afar/details.js";
import { byId, fill, make, moveByArrows } from "afar/dom.js";
import { FlameGraph } from "afar/flame.js";
import { counted, duration, percent } from "afar/format.js";
import { Profile } from "afar/profile.js";
import { showRecording } from "afar/recording.js";
import { PREFERS_DARK, SLICE_CHOICES, State } from "afar/state.js";
import { FunctionTable } from "afar/table.js";
import { Timeline } from "afar/timeline.js";

/** @returns {Promise<ReportData>} */
function unpack() {
  const binary = atob(byId("data").textContent ?? "");
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/** @param {State} state */
function connectHeader(state) {
  const { title, machine, time, threads, events, weighting } = state.profile.data;
  const event = /** @type {HTMLSelectElement} */ (byId("event"));
  const weight = /** @type {HTMLSelectElement} */ (byId("weighting"));
  byId("title").textContent = title;
  byId("subtitle").textContent = [
    machine?.host,
    machine?.arch,
    machine?.release && `Linux ${machine.release}`,
    time && time.steps > 1 && duration(time.steps * time.stepLength),
    threads && counted(new Set(threads.map(({ tid }) => tid)).size, "thread"),
    events[0].baseline && "Widths are those of the new recording. Colours show the change from the baseline.",
  ].filter(Boolean).join(" · ");

  fill(event, events.map(({ name }) => make("option", {}, name)));
  event.addEventListener("change", () => state.choose({ event: event.selectedIndex }));
  weight.value = weighting;
  weight.disabled = Boolean(events[0].baseline);
  weight.addEventListener("change", () => state.choose({ weighting: /** @type {Weighting} */ (weight.value) }));

  byId("theme").addEventListener("click", () => state.choose({ dark: !state.choices.dark }));
  PREFERS_DARK.addEventListener("change", ({ matches }) => state.choose({ dark: matches }));
  state.watch(document.body, ["dark"], () => {
    document.documentElement.dataset.theme = state.choices.dark ? "dark" : "light";
  });
}

/** @param {State} state */
function connectTabs(state) {
  const { code, machine } = state.profile.data;
  const offered = Object.entries({ flame: true, functions: true, code, recording: machine });
  const names = offered.filter(([, content]) => content).map(([name]) => name);
  for (const [name, content] of offered) {
    const tab = byId(`tab-${name}`);
    tab.hidden = byId(name).hidden = !content;
    for (const kind of ["focus", "click"]) tab.addEventListener(kind, () => state.choose({ tab: name }));
  }
  moveByArrows(names.map((name) => byId(`tab-${name}`)), 0, "ArrowLeft", "ArrowRight");
  state.watch(document.body, ["tab"], () => {
    const { tab } = state.choices;
    for (const name of names) {
      byId(name).hidden = name !== tab;
      byId(`tab-${name}`).setAttribute("aria-selected", String(name === tab));
      byId(`tab-${name}`).tabIndex = name === tab ? 0 : -1;
    }
    for (const id of ["details", "search", "matches"]) byId(id).hidden = tab !== "flame" && tab !== "functions";
  });
}

/** @param {State} state */
function connectSearch(state) {
  const input = /** @type {HTMLInputElement} */ (byId("search"));
  input.addEventListener("input", () => {
    state.choose({ matches: input.value ? state.profile.search(input.value) : null });
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === input || input.hidden) return;
    event.preventDefault();
    input.select();
    input.focus();
  });
  state.watch(byId("matches"), [...SLICE_CHOICES, "matches"], () => {
    const { slice, choices: { matches } } = state;
    const share = matches && percent(slice.weightWith(matches), slice.whole);
    byId("matches").textContent = share && `${share} is in stacks that match`;
  });
}

/** @param {ReportData} data */
function show(data) {
  const state = new State(new Profile(data));
  byId("report").hidden = false;
  byId("timeline").hidden = !data.time;
  connectHeader(state);
  connectTabs(state);
  connectSearch(state);
  if (data.time) new Timeline(state, data.time);
  showDetails(state);
  new FlameGraph(state);
  new FunctionTable(state);
  if (data.code) new CodeView(state, data.code);
  if (data.machine) showRecording(data, data.machine);
}

try {
  show(await unpack());
  byId("loading").remove();
} catch (error) {
  byId("report").hidden = true;
  byId("loading").textContent = `This report cannot be opened. The file may be damaged. (${error})`;
}
