// Making elements. Text only ever enters the page as text nodes and attribute values.

import { partStarts } from "afar/names.js";

const TOOLTIP_GAP = 14;
const TAB_STOPS = '[tabindex="0"], select:enabled, input, button:enabled:not([tabindex="-1"])';

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string | false)[]} children
 */
export function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  fill(element, children);
  return element;
}

/** @param {Element} element @param {(Node | string | false)[]} children */
export function fill(element, children) {
  element.replaceChildren();
  for (const child of children) if (child !== false) element.append(child);
}

/**
 * @param {Record<string, string>} attributes @param {(event: Event) => void} action
 * @param {(Node | string | false)[]} children
 */
export function button(attributes, action, ...children) {
  const element = make("button", { type: "button", ...attributes }, ...children);
  element.addEventListener("click", action);
  return element;
}

/** Where room is short, a name loses its start, so that its class and method stay. @param {string} name */
export function nameElement(name, isInlined = false) {
  const split = partStarts(name).at(-1);
  return make(isInlined ? "em" : "span", { class: "name" },
    Boolean(split) && make("span", { class: "scope clipped" }, make("bdi", {}, name.slice(0, split))),
    make("span", { class: "clipped" }, name.slice(split)));
}

/** @param {string} label @param {string} figure @param {string} note */
export function tile(label, figure, note) {
  return make("div", { class: "tile" }, make("p", {}, label), make("strong", {}, figure), make("p", {}, note));
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** Beside the pointer. @param {PointerEvent} event @param {(Node | false)[] | null} content null hides it */
export function showTooltip({ pointerType, clientX, clientY }, content) {
  const tooltip = byId("tooltip");
  tooltip.hidden = !content || pointerType === "touch";
  if (!content) return;
  fill(tooltip, content);
  const isLow = clientY + TOOLTIP_GAP + tooltip.offsetHeight > innerHeight;
  tooltip.style.left = `${Math.max(Math.min(clientX, innerWidth - tooltip.offsetWidth - TOOLTIP_GAP), 0)}px`;
  tooltip.style.top = `${clientY + (isLow ? -TOOLTIP_GAP - tooltip.offsetHeight : TOOLTIP_GAP)}px`;
}

/** @param {string} name */
export function themeValue(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(name);
}

/**
 * Clears a canvas and makes it as fine as the screen. Drawing is then in CSS pixels.
 * @param {HTMLCanvasElement} canvas @param {number} width @param {number} height
 */
export function freshPen(canvas, width, height) {
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `12px ${getComputedStyle(document.body).fontFamily}`;
  pen.textBaseline = "middle";
  return pen;
}

/**
 * Makes `rows` one stop for the Tab key, within which the arrows move.
 * @param {HTMLElement[]} rows @param {number} current @param {(index: number) => void} onMove
 */
export function moveByArrows(rows, current, onMove, back = "ArrowUp", forward = "ArrowDown") {
  rows.forEach((row, index) => {
    row.tabIndex = index === Math.max(current, 0) ? 0 : -1;
    row.addEventListener("keydown", (event) => {
      const next = { [back]: index - 1, [forward]: index + 1, Home: 0, End: rows.length - 1 }[event.key] ?? -1;
      if (!rows[next] || event.altKey) return;
      event.preventDefault();
      row.tabIndex = -1;
      rows[next].tabIndex = 0;
      rows[next].focus();
      onMove(next);
    });
  });
}

/**
 * If `redraw` removes, hides or disables what has the focus, the focus goes to the element that now
 * has its id, or else to the first stop in the nearest part of the page that has any.
 * @param {() => void} redraw
 */
export function keepingFocus(redraw) {
  const focused = document.activeElement;
  const around = [];
  for (let each = focused?.parentElement; each; each = each.parentElement) around.push(each);
  redraw();
  const isUsable = (/** @type {Element | null} */ each) => each?.getClientRects().length && !each.matches(":disabled");
  if (!focused || focused === document.body || isUsable(focused)) return;
  const stops = around.flatMap((part) => [...part.querySelectorAll(TAB_STOPS)]);
  const heir = [document.getElementById(focused.id), ...stops].find(isUsable);
  if (heir instanceof HTMLElement) heir.focus({ preventScroll: true });
}
