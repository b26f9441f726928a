// Making elements. Text only ever enters the page as text nodes and attribute values.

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

/** @param {Record<string, string>} attributes @param {() => void} action @param {(Node | string | false)[]} children */
export function button(attributes, action, ...children) {
  const element = make("button", { type: "button", ...attributes }, ...children);
  element.addEventListener("click", action);
  return element;
}

/** @param {string} label @param {string} figure @param {string} note */
export function tile(label, figure, note) {
  return make("div", { class: "tile" }, make("p", {}, label), make("strong", {}, figure), make("p", {}, note));
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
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
 * @param {HTMLElement[]} rows @param {number} current
 */
export function moveByArrows(rows, current, back = "ArrowUp", forward = "ArrowDown") {
  rows.forEach((row, index) => {
    row.tabIndex = index === Math.max(current, 0) ? 0 : -1;
    row.addEventListener("keydown", (event) => {
      const next = rows[{ [back]: index - 1, [forward]: index + 1, Home: 0, End: rows.length - 1 }[event.key] ?? -1];
      if (!next) return;
      event.preventDefault();
      row.tabIndex = -1;
      next.tabIndex = 0;
      next.focus();
    });
  });
}
