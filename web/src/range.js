// Selecting a range of time with the pointer and the keys.

/** @typedef {import("afar/state.js").State} State */

/** A pointer that has moved fewer pixels has clicked, and not dragged. */
export const LEAST_DRAG = 4;
const KEY_STRIDES = 32;

/**
 * @param {State} state @param {HTMLElement} strip as wide as the whole time @param {number} all steps
 * @param {HTMLElement} keyHolder
 */
export function selectByDragging(state, strip, all, keyHolder) {
  /** @type {{ from: number, before: State["choices"]["steps"], hasMoved: boolean } | null} */
  let drag = null;
  const stepAt = (/** @type {number} */ x) => Math.round(Math.min(Math.max(x / strip.clientWidth, 0), 1) * all);
  strip.addEventListener("mousedown", (event) => event.preventDefault()); // it would take the focus away
  strip.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    drag = { from: event.offsetX, before: state.choices.steps, hasMoved: false };
    strip.setPointerCapture(event.pointerId);
    keyHolder.focus({ preventScroll: true });
  });
  strip.addEventListener("pointermove", ({ offsetX }) => {
    if (!drag || !(drag.hasMoved ||= Math.abs(offsetX - drag.from) >= LEAST_DRAG)) return;
    const first = Math.min(stepAt(Math.min(drag.from, offsetX)), all - 1);
    state.choose({ steps: [first, Math.max(stepAt(Math.max(drag.from, offsetX)), first + 1)] }, drag);
  });
  strip.addEventListener("pointerup", () => {
    if (drag && !drag.hasMoved && drag.before) state.choose({ steps: null });
    drag = null;
  });
  strip.addEventListener("pointercancel", () => {
    if (drag?.hasMoved) state.choose({ steps: drag.before }, drag);
    drag = null;
  });
}

/** @param {State} state @param {HTMLElement} keyHolder @param {number} all steps */
export function selectByKeys(state, keyHolder, all) {
  const stride = Math.ceil(all / KEY_STRIDES);
  keyHolder.addEventListener("keydown", (event) => {
    const move = { ArrowLeft: -stride, ArrowRight: stride }[event.key];
    const { steps } = state.choices;
    if (event.altKey || !(move || (steps && event.key === "Escape"))) return;
    event.preventDefault();
    if (!move) return state.choose({ steps: null });
    if (!steps) return state.choose({ steps: [0, stride] }, "range keys");
    const [first, end] = steps;
    const shift = Math.min(Math.max(move, -first), all - end);
    const movedEnd = Math.min(Math.max(end + move, first + 1), all);
    state.choose({ steps: event.shiftKey ? [first, movedEnd] : [first + shift, end + shift] }, "range keys");
  });
}
