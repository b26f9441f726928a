// Unpacks the data, and connects the views.

import { Address } from "afar/address.js";
import { CodeView } from "afar/code.js";
import { showDetails } from "afar/details.js";
import { byId } from "afar/dom.js";
import { FlameGraph } from "afar/flame.js";
import { showHeader } from "afar/header.js";
import { Overview } from "afar/overview.js";
import { NONE, Profile } from "afar/profile.js";
import { showRecording } from "afar/recording.js";
import { Search } from "afar/search.js";
import { State } from "afar/state.js";
import { FunctionTable } from "afar/table.js";
import { showTabs } from "afar/tabs.js";
import { Timeline } from "afar/timeline.js";

/** @returns {Promise<ReportData>} */
function unpack() {
  const binary = atob(byId("data").textContent ?? "");
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

/** @param {State} state @returns {import("afar/tabs.js").Tab[]} */
function offeredTabs(state) {
  const { data } = state.profile;
  const { code, machine, timeline } = data;
  return [
    { name: "flame", title: "Flame graph", showsFunctions: true, start: () => new FlameGraph(state) },
    { name: "functions", title: "Functions", showsFunctions: true, start: () => new FunctionTable(state) },
    timeline && { name: "timeline", title: "Timeline", start: () => new Timeline(state, timeline) },
    code && { name: "code", title: "Code", start: () => new CodeView(state, code) },
    machine && { name: "recording", title: "Recording", start: () => showRecording(data, machine) },
  ].filter((tab) => tab !== undefined);
}

/** What Escape changes, unless a view has used the key. @param {State["choices"]} choices */
function levelBack({ tab, zoom, merged, cursor, window }) {
  if (tab === "timeline" && (cursor || window)) return cursor ? { cursor: null } : { window: null };
  if (tab === "flame" && zoom.length) return { zoom: zoom.slice(0, -1), chosenFunction: zoom.at(-2) ?? merged };
  if (tab === "flame" && merged !== NONE) return { merged: NONE, inverted: false, zoom: [] };
  return byId("details").hidden ? { tab: "flame" } : { chosenFunction: NONE };
}

/** @param {ReportData} data */
function show(data) {
  const state = new State(new Profile(data));
  const tabs = offeredTabs(state);
  byId("report").hidden = false;
  new Address(state, tabs.map(({ name }) => name));
  showHeader(state);
  state.watch(document.body, ["tab"], () => (byId("overview").hidden = !data.time || state.choices.tab === "timeline"));
  if (data.time) new Overview(state, data.time);
  showTabs(state, tabs);
  new Search(state);
  showDetails(state);
  addEventListener("keydown", (event) => {
    if (event.key === "Escape" && !event.defaultPrevented) state.choose(levelBack(state.choices));
  });
}

try {
  show(await unpack());
  byId("loading").remove();
} catch (error) {
  byId("report").hidden = true;
  byId("loading").textContent = `This report cannot be opened. The file may be damaged. (${error})`;
}
