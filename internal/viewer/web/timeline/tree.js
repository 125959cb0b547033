// The column of row names. It owns the vertical scroll, and holds elements only for the rows near sight.
/** @import {Placed} from "./layout.js" */
/** @import {Model} from "./model.js" */
import { h } from "../dom.js";

export class Tree {
  #list = h("div", { class: "rows", role: "tree", "aria-label": "Rows" });
  #pins = h("div", { class: "rows", role: "tree", "aria-label": "Pinned rows" });
  #scroller = h("div", { class: "scroller", tabindex: -1, scroll: () => this.#scrolled() }, this.#list);
  element = h("div", { class: "names" }, h("div", { class: "corner" }), this.#pins, this.#scroller);
  /** @type {Map<string, HTMLElement>} */
  #entries = new Map();
  /** The row that Tab stops at. */
  #cursor = -1;
  #takeFocus = false;
  #model;

  /** @param {Model} model */
  constructor(model) {
    this.#model = model;
  }

  #scrolled() {
    if (Math.abs(this.#model.layout.scroll - this.#scroller.scrollTop) < 1) return;
    this.#model.layout.scroll = this.#scroller.scrollTop;
    this.#model.changed();
  }

  draw() {
    const { layout, wantedRow } = this.#model;
    const room = layout.height - layout.scrollTop;
    const wanted = layout.listed.find((row) => row.id === wantedRow);
    if (wanted) layout.scroll = Math.min(Math.max(layout.scroll, wanted.top + wanted.height - room), wanted.top);
    this.#model.wantedRow = -1;
    layout.scroll = Math.round(Math.max(Math.min(layout.scroll, layout.listHeight - room), 0));
    this.#list.style.height = `${layout.listHeight}px`;
    this.#pins.style.height = `${layout.pinned.reduce((sum, row) => sum + row.height, 0)}px`;
    this.#pins.hidden = layout.pinned.length === 0;
    if (Math.abs(layout.scroll - this.#scroller.scrollTop) >= 1) this.#scroller.scrollTop = layout.scroll;

    if (!layout.listed.some((row) => row.id === this.#cursor)) this.#cursor = layout.listed[0]?.id ?? -1;
    const near = layout.listed.filter((row) => row.id === this.#cursor || (row.top + row.height > layout.scroll - 200 && row.top < layout.scroll + room + 200));
    const stale = new Set(this.#entries.keys());
    for (const rows of [near, layout.pinned]) {
      /** @type {HTMLElement | undefined} */
      let previous;
      for (const row of rows) {
        stale.delete(keyOf(row));
        previous = this.#place(row, previous);
      }
    }
    for (const key of stale) {
      this.#entries.get(key)?.remove();
      this.#entries.delete(key);
    }
    if (this.#takeFocus) this.#entries.get(`${this.#cursor}`)?.focus({ preventScroll: true });
    this.#takeFocus = false;
  }

  /**
   * @param {Placed} row
   * @param {HTMLElement | undefined} previous
   */
  #place(row, previous) {
    const { layout } = this.#model;
    let entry = this.#entries.get(keyOf(row));
    if (!entry) {
      this.#entries.set(keyOf(row), (entry = this.#build(row)));
      if (previous) previous.after(entry);
      else (row.pinned ? this.#pins : this.#list).prepend(entry);
    }
    Object.assign(entry.style, { top: `${row.top}px`, height: `${row.height}px` });
    entry.tabIndex = row.pinned || row.id === this.#cursor ? 0 : -1;
    if (!row.pinned && layout.parents.has(row.id)) entry.ariaExpanded = String(!layout.folded.has(row.id));
    entry.querySelector("button")?.setAttribute("aria-pressed", String(layout.pins.has(row.id)));
    return entry;
  }

  /** @param {Placed} row */
  #build({ id, pinned }) {
    const { layout } = this.#model;
    const { label, note, role, style, parent } = layout.rows[id];
    const depth = pinned ? 0 : layout.ancestors(id).length;
    const context = pinned && role === "lane" ? layout.rows[parent].note : note;
    const pin = (/** @type {Event} */ event) => {
      event.stopPropagation();
      this.#toggle(layout.pins, id);
    };
    const click = () => {
      this.#cursor = id;
      if (!pinned && layout.parents.has(id)) this.#toggle(layout.folded, id);
    };
    return h("div", { role: "treeitem", class: `${role} ${style}`, "aria-level": depth + 1, style: `--depth: ${depth}`, title: `${label} ${context ?? ""}`,
      click, keydown: (event) => this.#keyPressed(event, id, pinned) },
    h("span", { class: "label" }, label), h("span", { class: "muted" }, context),
    style !== "blank" && h("button", { class: "pin", tabindex: -1, "aria-label": `Pin ${label}`, title: "Pin to the top (P)", click: pin }));
  }

  /**
   * @param {Set<number>} set
   * @param {number} id
   */
  #toggle(set, id) {
    if (!set.delete(id)) set.add(id);
    this.#model.rearrange();
  }

  /**
   * @param {KeyboardEvent} event
   * @param {number} id
   * @param {boolean} pinned
   */
  #keyPressed(event, id, pinned) {
    const { layout } = this.#model;
    const [index, isParent, folded] = [layout.listed.findIndex((row) => row.id === id), !pinned && layout.parents.has(id), layout.folded.has(id)];
    const moveTo = (/** @type {number | undefined} */ next) => {
      if (next === undefined || next < 0) return;
      this.#cursor = this.#model.wantedRow = next;
      this.#takeFocus = true;
      this.#model.changed();
    };
    const action = {
      ArrowUp: () => moveTo(layout.listed[index - 1]?.id),
      ArrowDown: () => moveTo(layout.listed[index + 1]?.id),
      Home: () => moveTo(layout.listed[0].id),
      End: () => moveTo(layout.listed.at(-1)?.id),
      ArrowLeft: () => (isParent && !folded ? this.#toggle(layout.folded, id) : moveTo(layout.rows[id].parent)),
      ArrowRight: () => isParent && (folded ? this.#toggle(layout.folded, id) : moveTo(layout.listed[index + 1].id)),
      Enter: () => (isParent ? this.#toggle(layout.folded, id) : this.#model.stepInRow(id, 1)),
      p: () => layout.rows[id].style !== "blank" && this.#toggle(layout.pins, id),
    }[event.key === "P" ? "p" : event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }
}

/** @param {Placed} row */
const keyOf = ({ id, pinned }) => (pinned ? `pinned ${id}` : `${id}`);
