/** @import {Details, Run, TraceEvent} from "../types.js" */
import { getJSON } from "../api.js";
import { wholeNumber } from "../location.js";
import { Task } from "../task.js";
import { COUNT, END, ID, LEVEL, START, STRIDE, placesWhere } from "./items.js";
import { LEVEL_HEIGHT, Layout, ROW_PADDING } from "./layout.js";
import { Loader } from "./loader.js";
import { readTheme } from "./palette.js";
import { Viewport } from "./viewport.js";

// How far from a thin item the pointer may be.
const REACH = 4;

/** The timeline's state. After any change it sends "change", and every part of the page redraws itself. */
export class Model extends EventTarget {
  /** @type {number | null} */
  selectedID = null;
  /** @type {Details | null} */
  selected = null;
  /** @type {{from: number, to: number} | null} */
  span = null;
  /** Set while the span is still being dragged out. */
  spanIsMoving = false;
  search = "";
  theme = readTheme();
  /** A row to scroll to, or -1. */
  wantedRow = -1;

  /**
   * @param {Run} run
   * @param {AbortSignal} signal
   */
  constructor(run, signal) {
    super();
    this.run = run;
    this.view = new Viewport(run.start_ns, run.end_ns, () => this.changed());
    this.layout = new Layout(run.rows);
    this.viewTask = new Task(signal);
    this.selectionTask = new Task(signal);
    this.loader = new Loader(this.viewTask, () => this.#loaded());
    addEventListener("themechange", () => {
      this.theme = readTheme();
      this.changed();
    }, { signal });
  }

  changed() {
    this.dispatchEvent(new Event("change"));
  }

  rearrange() {
    this.layout.arrange();
    this.changed();
  }

  #loaded() {
    let grew = false;
    for (const [id, { items }] of this.loader.rows) {
      for (let at = 0; at < items.length; at += STRIDE) grew = (items[at + LEVEL] > 0 && this.layout.makeRoom(id, items[at + LEVEL] + 1)) || grew;
    }
    if (grew) this.layout.arrange();
    this.changed();
  }

  /** What the address holds. */
  get settings() {
    const { view, layout, span } = this;
    const zoomed = view.span < (view.whole.to - view.whole.from) * 0.9999;
    return { from: zoomed && Math.round(view.from), to: zoomed && Math.round(view.to), event: this.selectedID, "span-from": span?.from, "span-to": span?.to,
      search: this.search || null, folded: [...layout.folded].join(".") || null, pins: [...layout.pins].join(".") || null, scroll: Math.round(layout.scroll) || null };
  }

  /** @param {URLSearchParams} settings */
  restore(settings) {
    const [from, to, event, spanFrom, spanTo, scroll] = ["from", "to", "event", "span-from", "span-to", "scroll"].map((name) => wholeNumber(settings, name));
    const rows = (/** @type {string} */ name) => new Set((settings.get(name)?.split(".") ?? []).map(Number).filter((id) => this.run.rows[id]));
    Object.assign(this.layout, { folded: rows("folded"), pins: rows("pins"), scroll: scroll ?? 0 });
    this.search = settings.get("search") ?? "";
    if (spanFrom !== null && spanTo !== null && spanFrom < spanTo) this.span = { from: spanFrom, to: spanTo };
    if (from !== null && to !== null) this.view.show(from, to);
    if (event !== null) this.select(event, from === null ? "frame" : "stay");
  }

  /** @param {TraceEvent} event */
  endOf(event) {
    return event.unfinished ? this.run.end_ns : event.start_ns + (event.duration_ns ?? 0);
  }

  /**
   * @param {number | null} id
   * @param {"stay" | "reveal" | "frame"} move reveal moves the view only if the event is out of it or too small
   */
  select(id, move = "stay") {
    this.selectedID = id;
    this.selectionTask.cancel();
    if (id === null) this.selected = null;
    else void this.selectionTask.run(async (signal) => {
      this.selected = await getJSON("event", { id }, signal);
      if (move !== "stay") this.showSelected(move === "frame");
      this.changed();
    });
    this.changed();
  }

  /** @param {boolean} zoom */
  showSelected(zoom) {
    const { selected, view, layout } = this;
    if (!selected) return;
    const [from, to] = [selected.start_ns, this.endOf(selected)];
    if (zoom || Math.max(to - from, 1000) < (view.span / view.width) * 3) view.frame(from - (to - from), to + (to - from));
    else if (from < view.from || from > view.to) view.show(from - view.span / 3, from + (view.span * 2) / 3);
    this.wantedRow = layout.rowOf(selected.lane);
    if (this.wantedRow >= 0) for (const id of layout.ancestors(this.wantedRow)) layout.folded.delete(id);
    this.rearrange();
  }

  /** @param {{from: number, to: number} | null} span */
  setSpan(span, isMoving = false) {
    this.span = span && { from: Math.floor(span.from), to: Math.max(Math.ceil(span.to), Math.floor(span.from) + 1) };
    this.spanIsMoving = isMoving;
    this.select(null);
  }

  /**
   * The item under a point. In a graph, that is the last change before it.
   * @param {number} x
   * @param {number} y
   */
  itemAt(x, y) {
    const band = this.layout.rowAt(y);
    const row = band && this.loader.rows.get(band.id);
    if (!row) return undefined;
    const [{ items }, { style }] = [row, this.run.rows[band.id]];
    const distance = (/** @type {number} */ at) => Math.max(this.view.x(items[at + START]) - x, x - this.view.x(items[at + END]), 0);
    const level = style === "load" ? 0 : Math.min(Math.max(Math.floor((y - band.top - ROW_PADDING) / LEVEL_HEIGHT), 0), (band.height - 2 * ROW_PADDING) / LEVEL_HEIGHT - 1);
    const at = style === "bytes" || style === "readings"
      ? placesWhere(items, (place) => this.view.x(items[place + START]) <= x).pop()
      : placesWhere(items, (place) => items[place + LEVEL] === level && distance(place) <= REACH).sort((a, b) => distance(a) - distance(b))[0];
    return at === undefined ? undefined : { style, item: items.subarray(at, at + STRIDE), labels: row.labels, isEvent: style === "spans" || style === "projected" };
  }

  /**
   * Selects the item after or before the selected one in a row, or else the first in view.
   * @param {number} id
   * @param {number} step
   */
  stepInRow(id, step) {
    const items = (["spans", "projected"].includes(this.run.rows[id]?.style) && this.loader.rows.get(id)?.items) || new Float64Array();
    const [own] = placesWhere(items, (at) => items[at + ID] === this.selectedID);
    const next = own === undefined ? placesWhere(items, (at) => items[at + END] >= this.view.from)[0] : own + step * STRIDE;
    if (items[next + COUNT]) this.select(items[next + ID], "reveal");
  }
}
