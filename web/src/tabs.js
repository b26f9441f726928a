// The tabs. A new view needs only an entry in the list that main.js gives.

import { button, byId, make, moveByArrows } from "afar/dom.js";

/**
 * @typedef {object} Tab
 * @property {string} name in the address, and the id of its panel, which is made if the page lacks it
 * @property {string} title
 * @property {boolean} [showsFunctions] so it has the search and the side panel
 * @property {(panel: HTMLElement) => void} start
 */

/** @param {import("afar/state.js").State} state @param {Tab[]} tabs */
export function showTabs(state, tabs) {
  const buttons = tabs.map(({ name, title }) =>
    button({ id: `tab-${name}`, role: "tab", "aria-controls": name }, () => state.choose({ tab: name }), title));
  const panels = tabs.map(({ name }) => {
    const panel = document.getElementById(name) ?? make("section", { id: name });
    panel.setAttribute("role", "tabpanel");
    panel.setAttribute("aria-labelledby", `tab-${name}`);
    return panel;
  });
  byId("tabs").append(...buttons);
  byId("details").before(...panels);
  moveByArrows(buttons, 0, (index) => state.choose({ tab: tabs[index].name }), "ArrowLeft", "ArrowRight");
  state.watch(document.body, ["tab"], () => tabs.forEach(({ name, showsFunctions }, index) => {
    const isShown = name === state.choices.tab;
    panels[index].hidden = !isShown;
    buttons[index].setAttribute("aria-selected", String(isShown));
    buttons[index].tabIndex = isShown ? 0 : -1;
    if (isShown) byId("details").hidden = byId("finder").hidden = !showsFunctions;
  }));
  tabs.forEach(({ start }, index) => start(panels[index]));
}
