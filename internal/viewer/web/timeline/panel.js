// The panel under the plot: the selected event, or else the statistics of the marked span.
/** @import {Child} from "../dom.js" */
/** @import {Model} from "./model.js" */
import { fill, h, iconButton } from "../dom.js";
import { counted, duration, moment } from "../format.js";
import { go, linkTo } from "../location.js";
import { groupedTable } from "../tables/grouped.js";
import { Task } from "../task.js";
import { TABLE_OF_KIND, eventDetails } from "./details.js";

/**
 * @param {{from: number, to: number}} span
 * @param {Model} model
 * @param {AbortSignal} signal
 */
function spanStatistics(span, model, signal) {
  const [task, tally] = [new Task(signal), h("span", { class: "muted", role: "status" })];
  const { grid, load } = groupedTable({ table: "all", order: { sort: "total_ns", descending: true }, task, signal, changed: () => {},
    open: ({ kind, name }) => go(linkTo(TABLE_OF_KIND[kind], { flat: true, name, ...span })),
    updated: ({ rows }) => {
      const kernels = rows.filter((row) => row.kind === "kernel");
      const total = (/** @type {typeof rows} */ sums, /** @type {"count" | "total_ns"} */ field) => sums.reduce((sum, row) => sum + row[field], 0);
      fill(tally, `from ${moment(span.from)} · ${counted(total(rows, "count"), "event")} started, with ${duration(total(kernels, "total_ns"))} of kernels`);
    } });
  load(span);
  return {
    title: [h("span", { class: "tag" }, "span"), h("h2", {}, duration(span.to - span.from)), tally],
    actions: [task.element, h("button", { click: () => model.view.frame(span.from, span.to) }, "Zoom to it")],
    body: grid.element,
  };
}

export class Panel {
  element = h("section", { class: "panel", "aria-label": "Selection", hidden: true });
  /** @type {object | null} */
  #subject = null;
  #showing = new AbortController();
  #model;

  /**
   * @param {Model} model
   * @param {AbortSignal} signal
   */
  constructor(model, signal) {
    this.#model = model;
    signal.addEventListener("abort", () => this.#showing.abort());
  }

  draw() {
    const model = this.#model;
    const { selected, span, spanIsMoving } = model;
    if (spanIsMoving || this.#subject === (this.#subject = selected ?? span)) return;
    this.#showing.abort();
    this.#showing = new AbortController();
    /** @type {{title: Child[], actions: Child[], body: Child} | null} */
    const content = selected ? eventDetails(selected, model) : span && spanStatistics(span, model, this.#showing.signal);
    const close = iconButton("✕", "Clear the selection", () => (selected ? model.select(null) : model.setSpan(null)));
    this.element.hidden = !content;
    fill(this.element, content && h("header", {}, h("div", { class: "title", "aria-live": "polite" }, ...content.title), ...content.actions, close), content?.body);
  }
}
