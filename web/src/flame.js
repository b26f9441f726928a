// The flame graph: drawing, pointer and keys.

import { LABEL_COLOUR, MATCH_COLOUR, changeColour, codeColour } from "afar/colours.js";
import { byId, fill, freshPen, make, themeValue } from "afar/dom.js";
import { Box } from "afar/flame-tree.js";
import { percent, signedPercent } from "afar/format.js";
import { KIND_NAMES, NONE } from "afar/profile.js";
import { SLICE_CHOICES } from "afar/state.js";

const ROW_HEIGHT = 21;
const NARROWEST_BOX = 0.5;
const NARROWEST_LABEL = 26;
const TOOLTIP_GAP = 14;
const NAMESPACE = /^\w+(<…>)?::/;
const HELP = "Click a box to zoom in. With the keyboard, arrows move, Enter zooms in and Escape zooms out.";

/** @typedef {{ box: Box, left: number, width: number }} Placed */

/**
 * As much of a name as fits. Its namespaces say least, so they go first.
 * @param {CanvasRenderingContext2D} pen @param {string} name @param {number} width
 */
function fitted(pen, name, width) {
  let text = name;
  let full = pen.measureText(text).width;
  while (full > width && NAMESPACE.test(text)) {
    text = text.replace(NAMESPACE, "");
    full = pen.measureText(text).width;
  }
  if (full <= width) return text;
  let length = Math.floor((text.length * width) / full);
  while (length > 1 && pen.measureText(`${text.slice(0, length)}…`).width > width) length--;
  return length > 1 ? `${text.slice(0, length)}…` : "";
}

export class FlameGraph {
  #window = byId("flame-window");
  #canvas = /** @type {HTMLCanvasElement} */ (byId("flame-canvas"));
  /** @type {Placed[][]} */
  #rows = [];

  /** @param {import("afar/state.js").State} state */
  constructor(state) {
    this.state = state;
    this.root = this.zoomed = this.cursor = new Box(state.slice, false);
    state.watch(byId("flame"), [...SLICE_CHOICES, "inverted"], () => this.#rebuild());
    state.watch(byId("flame"), ["matches", "dark", "chosenFunction", "tab"], () => this.#paint());
    state.watch(byId("flame"), ["dark"], () => this.#drawLegend());

    byId("top-down").addEventListener("click", () => state.choose({ inverted: false }));
    byId("inverted").addEventListener("click", () => state.choose({ inverted: true }));
    byId("unzoom").addEventListener("click", () => this.#zoom(this.root));
    this.#window.addEventListener("scroll", () => this.#paint());
    this.#window.addEventListener("keydown", (event) => this.#press(event));
    this.#canvas.addEventListener("pointermove", (event) => this.#hover(event));
    this.#canvas.addEventListener("pointerleave", () => (byId("tooltip").hidden = true));
    this.#canvas.addEventListener("click", (event) => this.#zoom(this.#boxAt(event) ?? this.zoomed));
    new ResizeObserver(() => this.#layOut()).observe(this.#window);
  }

  #rebuild() {
    const { inverted } = this.state.choices;
    const keepsPlace = inverted === this.root.inverted;
    this.root = new Box(this.state.slice, inverted);
    this.zoomed = keepsPlace ? this.root.counterpart(this.zoomed) : this.root;
    this.cursor = keepsPlace ? this.root.counterpart(this.cursor) : this.root;
    byId("top-down").setAttribute("aria-pressed", String(!inverted));
    byId("inverted").setAttribute("aria-pressed", String(inverted));
    this.#layOut();
  }

  #layOut() {
    const width = this.#window.clientWidth;
    if (!width) return;
    const scale = width / this.zoomed.weight;
    this.#rows = this.zoomed.lineage.map((box) => [{ box, left: 0, width }]);
    for (let row = this.#rows[this.zoomed.depth]; row.length; ) {
      row = row
        .flatMap(({ box }) => box.children.filter((child) => child.weight * scale >= NARROWEST_BOX))
        .map((box) => ({ box, left: (box.start - this.zoomed.start) * scale, width: box.weight * scale }));
      this.#rows.push(row);
    }
    byId("flame-extent").style.height = `${this.#rows.length * ROW_HEIGHT}px`;
    byId("unzoom").toggleAttribute("disabled", this.zoomed === this.root);
    byId("flame-status").textContent = this.cursor === this.root ? HELP : this.#summary(this.cursor);
    this.#paint();
  }

  #paint() {
    const { clientWidth, clientHeight, scrollTop } = this.#window;
    const pen = freshPen(this.#canvas, clientWidth, clientHeight);
    const style = { ink: themeValue("--text"), upright: pen.font, slanted: `italic ${pen.font}` };
    const first = Math.floor(scrollTop / ROW_HEIGHT);
    this.#canvas.style.height = `${clientHeight}px`;
    pen.translate(0, -scrollTop);
    for (const row of this.#rows.slice(first, first + Math.ceil(clientHeight / ROW_HEIGHT) + 1)) {
      for (const placed of row) this.#paintBox(pen, placed, style);
    }
  }

  /** @param {Box} box */
  #colour(box) {
    const { matches, dark } = this.state.choices;
    if (matches?.[box.id]) return MATCH_COLOUR;
    if (box.slice.event.baseline) return changeColour(box.weight, box.sum.before, dark);
    return codeColour(box.kind, box.isInlined, dark, this.state.profile.functions.name[box.id]);
  }

  /**
   * @param {CanvasRenderingContext2D} pen @param {Placed} placed
   * @param {{ ink: string, upright: string, slanted: string }} style
   */
  #paintBox(pen, { box, left, width }, style) {
    const { matches, chosenFunction } = this.state.choices;
    const top = box.depth * ROW_HEIGHT;
    const shown = width > 3 ? width - 1 : width;
    const isFaint = matches ? !matches[box.id] : box.depth < this.zoomed.depth;
    pen.globalAlpha = isFaint ? 0.4 : 1;
    pen.fillStyle = this.#colour(box);
    pen.beginPath();
    pen.roundRect(left, top, shown, ROW_HEIGHT - 1, 3);
    pen.fill();
    pen.globalAlpha = isFaint ? 0.7 : 1;
    pen.fillStyle = isFaint ? style.ink : LABEL_COLOUR;
    pen.strokeStyle = style.ink;
    if (box.parent && (box === this.cursor || (box.id === chosenFunction && width > 3))) {
      pen.lineWidth = box === this.cursor ? 2 : 1;
      pen.strokeRect(left + 1, top + 1, Math.max(shown - 2, 0), ROW_HEIGHT - 3);
    }
    if (width < NARROWEST_LABEL) return;
    pen.font = box.isInlined ? style.slanted : style.upright;
    pen.fillText(fitted(pen, this.state.profile.label(box.id), width - 10), left + 5, top + ROW_HEIGHT / 2);
  }

  #drawLegend() {
    const { dark } = this.state.choices;
    const { kind, inlined } = this.state.profile.functions;
    const entries = this.state.slice.event.baseline
      ? [["less", changeColour(0, 1, dark)], ["same", changeColour(1, 1, dark)], ["more", changeColour(1, 0, dark)]]
      : KIND_NAMES.flatMap((name, each) => (kind.includes(each) ? [[name, codeColour(each, false, dark)]] : []));
    if (!this.state.slice.event.baseline && inlined.includes(1)) entries.push(["inlined", codeColour(0, true, dark)]);
    fill(byId("legend"), entries.map(([name, colour]) => make("li", {}, make("i", { style: `background: ${colour}` }),
      make(name === "inlined" ? "em" : "span", {}, name))));
  }

  /** @param {Box} box */
  #figures({ slice, weight, sum }) {
    const figures = `${percent(weight, slice.whole)}, ${slice.describe(sum)}`;
    return slice.event.baseline ? `${figures}; change ${signedPercent(weight - sum.before, slice.whole)}` : figures;
  }

  /** @param {Box} box */
  #summary(box) {
    return `${this.state.profile.label(box.id)}${box.isInlined ? " (inlined)" : ""}: ${this.#figures(box)}`;
  }

  /** @param {MouseEvent} event */
  #boxAt({ offsetX, offsetY }) {
    const row = this.#rows[Math.floor((offsetY + this.#window.scrollTop) / ROW_HEIGHT)];
    return row?.find(({ left, width }) => offsetX >= left && offsetX < left + width)?.box;
  }

  /** @param {PointerEvent} event */
  #hover(event) {
    const box = this.#boxAt(event);
    const tooltip = byId("tooltip");
    const { profile } = this.state;
    tooltip.hidden = !box;
    if (!box) return;
    fill(tooltip, [
      make("p", { class: "full-name" }, profile.label(box.id)),
      make("p", { class: "muted" }, [profile.functions.module[box.id] ?? "", ...profile.tags(box.id)].join(" · ")),
      make("p", {}, this.#figures(box)),
    ]);
    const isLow = event.clientY + TOOLTIP_GAP + tooltip.offsetHeight > innerHeight;
    tooltip.style.left = `${Math.max(Math.min(event.clientX, innerWidth - tooltip.offsetWidth - TOOLTIP_GAP), 0)}px`;
    tooltip.style.top = `${event.clientY + (isLow ? -TOOLTIP_GAP - tooltip.offsetHeight : TOOLTIP_GAP)}px`;
  }

  /** @param {Box} box */
  #zoom(box) {
    this.zoomed = box;
    byId("tooltip").hidden = true;
    this.#moveTo(box);
  }

  /** @param {Box} box */
  #moveTo(box) {
    const top = box.depth * ROW_HEIGHT;
    this.cursor = box;
    if (!box.lineage.includes(this.zoomed)) this.zoomed = box;
    this.#layOut();
    const lowest = top + 2 * ROW_HEIGHT - this.#window.clientHeight;
    this.#window.scrollTop = Math.min(Math.max(this.#window.scrollTop, lowest), top);
    this.state.choose({ chosenFunction: box.parent ? box.id : NONE });
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const { cursor } = this;
    const row = this.#rows[cursor.depth]?.map(({ box }) => box) ?? [];
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowUp: () => this.#moveTo(cursor.parent ?? cursor),
      ArrowDown: () => this.#moveTo(cursor.children[0] ?? cursor),
      ArrowLeft: () => this.#moveTo(row[row.indexOf(cursor) - 1] ?? cursor),
      ArrowRight: () => this.#moveTo(row[row.indexOf(cursor) + 1] ?? cursor),
      Enter: () => this.#zoom(cursor),
      Escape: () => this.#zoom(this.root),
    };
    if (!(event.key in actions)) return;
    event.preventDefault();
    actions[event.key]();
  }
}
