// Moving and zooming sideways with a mouse, a wheel or fingers. Scrolling up and down stays the browser's.

import { LEAST_DRAG } from "afar/range.js";

const WHEEL_PIXELS_PER_DOUBLING = 200;
const PIXELS_PER_LINE = 30;

/**
 * @typedef {object} Mover
 * @property {(from: number, to: number, factor: number, gesture: unknown) => void} move brings what is at the x
 * `from` to the x `to`, and magnifies by `factor`
 * @property {(event: PointerEvent) => void} tap
 * @property {(event: PointerEvent) => void} hover
 */

/** @param {HTMLElement} surface @param {Mover} mover */
export function panAndZoom(surface, { move, tap, hover }) {
  /** The x of each pointer that is down. @type {Map<number, number>} */
  const pointers = new Map();
  let gesture = { hasMoved: false };
  const grip = () => {
    const [left, right] = [Math.min(...pointers.values()), Math.max(...pointers.values())];
    return { middle: (left + right) / 2, spread: Math.max(right - left, LEAST_DRAG) };
  };
  surface.addEventListener("pointerdown", (event) => {
    if (event.button) return;
    if (!pointers.size) gesture = { hasMoved: false };
    pointers.set(event.pointerId, event.offsetX);
    surface.setPointerCapture(event.pointerId);
  });
  surface.addEventListener("pointermove", (event) => {
    const from = pointers.get(event.pointerId);
    if (from === undefined) return hover(event);
    if (!(gesture.hasMoved ||= Math.abs(event.offsetX - from) >= LEAST_DRAG)) return;
    const before = grip();
    pointers.set(event.pointerId, event.offsetX);
    const after = grip();
    move(before.middle, after.middle, after.spread / before.spread, gesture);
  });
  surface.addEventListener("pointerup", (event) => {
    if (pointers.delete(event.pointerId) && !gesture.hasMoved) tap(event);
  });
  surface.addEventListener("pointercancel", ({ pointerId }) => pointers.delete(pointerId));
  // A pinch on a touchpad comes as the wheel with Ctrl.
  surface.addEventListener("wheel", (event) => {
    const { offsetX, deltaX, deltaY, deltaMode, ctrlKey, metaKey, shiftKey } = event;
    const unit = deltaMode ? PIXELS_PER_LINE : 1;
    const isSideways = shiftKey || Math.abs(deltaX) > Math.abs(deltaY);
    if (ctrlKey || metaKey) move(offsetX, offsetX, 2 ** ((-deltaY * unit) / WHEEL_PIXELS_PER_DOUBLING), "wheel");
    else if (isSideways) move(offsetX, offsetX - (deltaX || deltaY) * unit, 1, "wheel");
    else return;
    event.preventDefault();
  }, { passive: false });
}
