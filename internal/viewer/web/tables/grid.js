// A table that holds only the rows in sight. Browsers cap an element's height, so the scroll bar gives the
// rough place, and the wheel and keys move by rows.
/** @import {Child} from "../dom.js" */
import { fill, h, onResize } from "../dom.js";

const ROW_HEIGHT = 28;
const HEADING_HEIGHT = 32;
const TALLEST = 4e6;
const LETTER_WIDTH = 7.3;

/**
 * @template Item
 * @typedef {object} Column
 * @property {string} title
 * @property {string} [sort] its name, if the table can be sorted by it
 * @property {number} [width] in pixels; without one, it takes what is left
 * @property {boolean} [isText] it is aligned to the left, and sorts upward at first
 * @property {(item: Item, letters: number) => Child | Child[]} cell
 */

/** @typedef {{sort: string, descending: boolean}} Order */

/** @template Item */
export class Grid {
  first = 0;
  visible = 1;
  #total = 0;
  #active = -1;
  #ownScroll = 0;
  #wheelRest = 0;
  #emptyText = "";
  #headings = h("div", { role: "row", class: "headings" });
  #body = h("div", { role: "rowgroup" });
  #spacer = h("div", { role: "presentation" }, h("div", { class: "in-sight", role: "presentation" }, this.#headings, this.#body));
  #options;

  /**
   * @param {object} options
   * @param {string} options.label
   * @param {Column<Item>[]} options.columns
   * @param {Order} options.order
   * @param {(index: number) => Item | undefined} options.itemAt
   * @param {(item: Item) => void} options.open
   * @param {() => void} options.sorted called once the order has been changed
   * @param {() => void} options.moved
   * @param {AbortSignal} options.signal
   */
  constructor(options) {
    this.#options = options;
    const widths = options.columns.map(({ width }) => (width ? `${width}px` : "minmax(200px, 1fr)"));
    this.element = h("div", { class: "grid", role: "grid", "aria-label": options.label, "aria-busy": "true", tabindex: 0, style: `--columns: ${widths.join(" ")}`,
      scroll: () => this.#scrolled(), keydown: (event) => this.#keyPressed(event) }, this.#spacer);
    this.element.addEventListener("wheel", (event) => this.#wheeled(event), { passive: false });
    fill(this.#headings, ...options.columns.map((column) => this.#heading(column)));
    this.#markOrder();
    onResize(this.element, options.signal, () => {
      this.visible = Math.max(Math.floor((this.element.clientHeight - HEADING_HEIGHT) / ROW_HEIGHT), 1);
      this.#draw();
      options.moved();
    });
  }

  /**
   * @param {number} total
   * @param {boolean} final
   */
  show(total, final) {
    [this.#total, this.#emptyText] = [total, final ? "Nothing matches." : ""];
    if (final) this.first = Math.min(this.first, this.#lastFirst);
    this.element.ariaBusy = String(!final);
    this.#draw();
  }

  get #lastFirst() {
    return Math.max(this.#total - this.visible, 0);
  }

  get #scrollRange() {
    return Math.min(this.#lastFirst * ROW_HEIGHT, TALLEST);
  }

  /** @param {Column<Item>} column */
  #heading({ title, sort, isText }) {
    const { order, sorted } = this.#options;
    const click = () => {
      Object.assign(order, { descending: order.sort === sort ? !order.descending : !isText && sort !== "start", sort });
      [this.first, this.#active] = [0, -1];
      this.#markOrder();
      sorted();
    };
    return h("div", { role: "columnheader", class: isText ? "text" : "" }, sort ? h("button", { click }, title) : title);
  }

  #markOrder() {
    const { columns, order } = this.#options;
    columns.forEach(({ sort }, i) => {
      this.#headings.children[i].ariaSort = sort !== order.sort ? null : order.descending ? "descending" : "ascending";
    });
  }

  #draw() {
    const { columns, itemAt, open } = this.#options;
    const letters = columns.map((_, i) => Math.floor((this.#headings.children[i].clientWidth - 48) / LETTER_WIDTH));
    const rows = [];
    for (let index = this.first; index < Math.min(this.first + this.visible, this.#total); index++) {
      const item = itemAt(index);
      const cells = columns.map(({ cell, isText }, i) => h("div", { role: "gridcell", class: isText ? "text" : "" }, ...(item ? [cell(item, letters[i])].flat() : [])));
      rows.push(h("div", { role: "row", id: `row-${index}`, "aria-rowindex": index + 2, "aria-selected": String(index === this.#active),
        class: item ? "" : "waiting", click: () => item && open(item) }, ...cells));
    }
    fill(this.#body, ...rows, this.#total === 0 && h("p", { class: "muted empty" }, this.#emptyText));
    this.element.ariaRowCount = String(this.#total + 1);
    this.element.setAttribute("aria-activedescendant", this.#active < 0 ? "" : `row-${this.#active}`);
    this.#spacer.style.height = `calc(100% + ${this.#scrollRange}px)`;
    if (this.#rowAtScroll() !== this.first) {
      this.element.scrollTop = (this.first / Math.max(this.#lastFirst, 1)) * this.#scrollRange;
    }
    this.#ownScroll = this.element.scrollTop;
  }

  #rowAtScroll() {
    return Math.round(Math.min(this.element.scrollTop / Math.max(this.#scrollRange, 1), 1) * this.#lastFirst);
  }

  /** @param {number} first */
  #moveTo(first) {
    this.first = Math.min(Math.max(first, 0), this.#lastFirst);
    this.#draw();
    this.#options.moved();
  }

  #scrolled() {
    if (this.element.scrollTop !== this.#ownScroll) this.#moveTo(this.#rowAtScroll());
  }

  /** @param {WheelEvent} event */
  #wheeled(event) {
    if (event.ctrlKey || event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) return;
    event.preventDefault();
    this.#wheelRest += event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? event.deltaY / ROW_HEIGHT : event.deltaY;
    const rows = Math.trunc(this.#wheelRest);
    this.#wheelRest -= rows;
    if (rows) this.#moveTo(this.first + rows);
  }

  /** @param {KeyboardEvent} event */
  #keyPressed(event) {
    if (event.target !== this.element) return;
    const item = this.#options.itemAt(this.#active);
    if (event.key === "Enter" && item) this.#options.open(item);
    const step = { ArrowUp: -1, ArrowDown: 1, PageUp: -this.visible, PageDown: this.visible, Home: -Infinity, End: Infinity }[event.key];
    if (!step) return;
    event.preventDefault();
    const inSight = this.#active >= this.first && this.#active < this.first + this.visible;
    this.#active = Math.max(Math.min((inSight ? this.#active : this.first - 1) + step, this.#total - 1), 0);
    this.#moveTo(Math.min(Math.max(this.first, this.#active - this.visible + 1), this.#active));
  }
}
