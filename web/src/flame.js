// The flame graph: which tree it shows, scrolling, pointer and keys.

import { bothValues, changeText } from "afar/change.js";
import { byId, fill, freshPen, make, showTooltip } from "afar/dom.js";
import { layOut, matchDetector } from "afar/flame-layout.js";
import { BoxPainter, ROW_HEIGHT, legendEntries } from "afar/flame-paint.js";
import { Box } from "afar/flame-tree.js";
import { percent } from "afar/format.js";
import { EMPTY_SELECTION, NONE } from "afar/profile.js";
import { SLICE_CHOICES } from "afar/state.js";

const HELP = "Click a box to zoom in. With the keyboard, arrows move, Enter zooms in and Escape goes back a level.";
const MERGED_HELP = "All callers are above the function, and all callees below. Escape goes back to the whole graph.";

/** @type {import("afar/state.js").Choice[]} */
const TREE_CHOICES = [...SLICE_CHOICES, "merged", "oldWidths"];

export class FlameGraph {
  #window = byId("flame-window");
  #canvas = /** @type {HTMLCanvasElement} */ (byId("flame-canvas"));
  /** @type {import("afar/flame-layout.js").Placed[][]} */
  #rows = [];
  /** The row of the root. Around a merged function, its callers come before. */
  #rootRow = 0;
  /** @type {(box: Box) => boolean} */
  #leadsToMatch = () => false;

  /** @param {import("afar/state.js").State} state */
  constructor(state) {
    const panel = byId("flame");
    this.state = state;
    this.callees = this.callers = this.zoomed = this.cursor = this.#plant(false);
    state.watch(panel, TREE_CHOICES, () => ([this.callees, this.callers] = [this.#plant(false), this.#plant(true)]));
    state.watch(panel, ["search"], () => (this.#leadsToMatch = matchDetector(state.profile, state.matches.byFunction)));
    state.watch(panel, [...TREE_CHOICES, "inverted", "zoom", "search", "tab"], () => this.#findPlace());
    state.watch(panel, ["search"], () => this.#revealMatch());
    state.watch(panel, ["dark", "chosenFunction"], () => this.#paint());
    state.watch(panel, ["dark"], () => fill(byId("legend"), legendEntries(state)));

    byId("widths").hidden = !state.slice.event.baseline;
    for (const [id, changes] of Object.entries({
      "top-down": { inverted: false, merged: NONE, zoom: [] },
      inverted: { inverted: true, merged: NONE, zoom: [] },
      "new-widths": { oldWidths: false },
      "old-widths": { oldWidths: true },
      unzoom: { zoom: [] },
    })) byId(id).addEventListener("click", () => state.choose(changes));
    this.#window.addEventListener("scroll", () => this.#paint());
    this.#window.addEventListener("keydown", (event) => this.#press(event));
    this.#canvas.addEventListener("pointermove", (event) => this.#hover(event));
    this.#canvas.addEventListener("pointerleave", () => (byId("tooltip").hidden = true));
    this.#canvas.addEventListener("click", (event) => this.#zoom(this.#boxAt(event)));
    new ResizeObserver(() => this.#layOut()).observe(this.#window);
  }

  /** @param {boolean} inverted */
  #plant(inverted) {
    const { slice, choices: { merged, oldWidths } } = this.state;
    return Box.rootOf({ slice, inverted, merged, measure: oldWidths ? "before" : slice.weighting });
  }

  /** The cursor stays if it is still inside the zoom, and else follows the zoom. */
  #findPlace() {
    const { inverted, zoom, merged, oldWidths } = this.state.choices;
    const root = inverted ? this.callers : this.callees;
    const { tree, route } = this.cursor;
    const [cursor, before] = [root.follow(route), this.zoomed];
    this.zoomed = root.follow(zoom);
    const isSameGraph = tree.inverted === inverted && tree.merged === merged;
    const keepsCursor = isSameGraph && this.zoomed.depth >= before.depth && cursor.lineage.includes(this.zoomed);
    this.cursor = keepsCursor ? cursor : this.zoomed;
    for (const [id, isPressed] of Object.entries({
      "top-down": merged === NONE && !inverted,
      inverted: merged === NONE && inverted,
      "new-widths": !oldWidths,
      "old-widths": oldWidths,
    })) byId(id).setAttribute("aria-pressed", String(isPressed));
    byId("unzoom").toggleAttribute("disabled", !zoom.length);
    this.#layOut();
    if (tree.merged !== merged) this.#window.scrollTop = this.#rootRow * ROW_HEIGHT - this.#window.clientHeight / 2;
    if (!keepsCursor || cursor === this.zoomed) this.#reveal(this.#rowOf(this.cursor));
  }

  #layOut() {
    const { merged, inverted } = this.state.choices;
    const width = this.#window.clientWidth;
    if (!width) return;
    const rowsOf = (/** @type {Box} */ root) =>
      layOut(root.tree === this.zoomed.tree ? this.zoomed : root, width, this.#leadsToMatch);
    const above = merged === NONE ? [] : rowsOf(this.callers).slice(1).reverse();
    const below = rowsOf(merged === NONE && inverted ? this.callers : this.callees);
    this.#rootRow = above.length;
    this.#rows = this.callees.weight ? above.concat(below) : [];
    byId("flame-empty").hidden = this.#rows.length > 0;
    byId("flame-empty").textContent = merged === NONE ? EMPTY_SELECTION : "This function has no samples here.";
    byId("flame-extent").style.height = `${(this.#rows.length + 1) * ROW_HEIGHT}px`;
    byId("flame-status").textContent = this.#status();
    this.#paint();
  }

  #status() {
    const { profile: { names }, choices: { zoom, merged } } = this.state;
    const { cursor } = this;
    if (this.zoomed.depth < zoom.length) {
      return `The zoom is kept, but ${names.label(zoom[zoom.length - 1])} has no samples there in this selection.`;
    }
    if (!cursor.parent) return merged === NONE ? HELP : MERGED_HELP;
    return `${names.label(cursor.id)}${cursor.isInlined ? " (inlined)" : ""}: ${this.#figures(cursor)}`;
  }

  /** @param {Box} box */
  #figures({ tree: { slice }, weight, sum }) {
    if (slice.event.baseline) return `${changeText(slice, sum)} (${bothValues(slice, sum).join(" → ")})`;
    return `${percent(weight, slice.whole)}, ${slice.describe(sum)}`;
  }

  /** Whether its children are above it. @param {Box} box */
  #growsUp({ tree }) {
    return tree.inverted && tree.merged !== NONE;
  }

  /** @param {Box} box */
  #rowOf(box) {
    return this.#rootRow + (this.#growsUp(box) ? -box.depth : box.depth);
  }

  /** Scrolls only if the row is out of sight, and then leaves room for what it calls. @param {number} row */
  #reveal(row) {
    const { scrollTop, clientHeight } = this.#window;
    const top = row * ROW_HEIGHT;
    if (top < scrollTop || top + ROW_HEIGHT > scrollTop + clientHeight) this.#window.scrollTop = top - clientHeight / 3;
  }

  #revealMatch() {
    const matches = this.state.matches.byFunction;
    const rows = [...this.#rows.keys()].filter((row) => matches && this.#rows[row].some(({ box }) => matches[box.id]));
    const first = Math.ceil(this.#window.scrollTop / ROW_HEIGHT);
    if (rows.length) this.#reveal(rows.find((row) => row >= first) ?? rows[0]);
  }

  #paint() {
    const { clientWidth, clientHeight, scrollTop } = this.#window;
    const pen = freshPen(this.#canvas, clientWidth, clientHeight);
    const painter = new BoxPainter(pen, this.state, this.zoomed, this.cursor);
    const first = Math.floor(scrollTop / ROW_HEIGHT);
    this.#canvas.style.height = `${clientHeight}px`;
    this.#rows.slice(first, first + Math.ceil(clientHeight / ROW_HEIGHT) + 1)
      .forEach((row, index) => painter.paintRow(row, (first + index) * ROW_HEIGHT - scrollTop));
  }

  /** @param {MouseEvent} event */
  #boxAt({ offsetX, offsetY }) {
    const row = this.#rows[Math.floor((offsetY + this.#window.scrollTop) / ROW_HEIGHT)];
    return row?.find(({ left, width }) => offsetX >= left && offsetX < left + Math.max(width, 1))?.box;
  }

  /** @param {PointerEvent} event */
  #hover(event) {
    const box = this.#boxAt(event);
    const { profile } = this.state;
    if (!box) return showTooltip(event, null);
    const facts = [profile.names.place(box.id), profile.functions.module[box.id], ...profile.tags(box.id)];
    showTooltip(event, [
      make("p", { class: "full-name" }, profile.names.label(box.id)),
      make("p", { class: "muted" }, facts.filter(Boolean).join(" · ")),
      make("p", {}, this.#figures(box)),
    ]);
  }

  /** @param {Box | undefined} box */
  #zoom(box) {
    if (!box) return;
    byId("tooltip").hidden = true;
    this.cursor = box;
    this.state.choose({ zoom: box.route, inverted: box.tree.inverted, chosenFunction: box.id });
  }

  /** @param {Box | null | undefined} box */
  #moveTo(box) {
    if (!box) return;
    const isInside = box.tree === this.zoomed.tree && box.lineage.includes(this.zoomed);
    const zoom = box.tree === this.zoomed.tree ? box.route : [];
    this.cursor = box;
    this.state.choose({ chosenFunction: box.id, ...(!isInside && { zoom, inverted: box.tree.inverted }) }, "arrows");
    this.#layOut();
    this.#reveal(this.#rowOf(box));
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const { cursor } = this;
    const row = this.#rows[this.#rowOf(cursor)]?.map(({ box }) => box) ?? [];
    const isAtMerged = !cursor.parent && cursor.id !== NONE;
    const [inward, outward] = [cursor.parent, cursor.children[0]];
    const [above, below] = isAtMerged ? [this.callers.children[0], this.callees.children[0]]
      : this.#growsUp(cursor) ? [outward, inward] : [inward, outward];
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowUp: () => this.#moveTo(above),
      ArrowDown: () => this.#moveTo(below),
      ArrowLeft: () => this.#moveTo(row[row.indexOf(cursor) - 1]),
      ArrowRight: () => this.#moveTo(row[row.indexOf(cursor) + 1]),
      Enter: () => this.#zoom(cursor),
    };
    if (!(event.key in actions) || event.altKey) return;
    event.preventDefault();
    actions[event.key]();
  }
}
