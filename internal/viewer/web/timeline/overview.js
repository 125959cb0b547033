// The strip that shows the whole run, and where the view is in it.
/** @import {RowItems} from "./items.js" */
/** @import {Model} from "./model.js" */
import { h } from "../dom.js";
import { Task } from "../task.js";
import { beginRow, drawLoad } from "./draw-rows.js";
import { fetchItems } from "./items.js";
import { sharpContext } from "./palette.js";
import { Raster } from "./raster.js";

const [GPU_ROW, CALLS_ROW] = [0, 1];
const HANDLE_REACH = 6;

export class Overview {
  element = h("canvas", { class: "overview", role: "img", "aria-label": "The whole run: GPU work above, calls below. Drag to choose the view." });
  /** @type {Map<number, RowItems>} */
  #rows = new Map();
  #raster = new Raster();
  #width = 0;
  #drawn = "";
  #model;

  /**
   * @param {Model} model
   * @param {AbortSignal} signal
   */
  constructor(model, signal) {
    this.#model = model;
    this.task = new Task(signal);
    this.#followPointer();
  }

  /** @param {number} time */
  #x(time) {
    const { from, to } = this.#model.view.whole;
    return ((time - from) / (to - from)) * this.#width;
  }

  /** @param {number} x */
  #time(x) {
    const { from, to } = this.#model.view.whole;
    return from + (x / this.#width) * (to - from);
  }

  draw() {
    const { view, theme } = this.#model;
    if (this.#width !== (this.#width = this.element.clientWidth) && this.#width > 0) {
      const whole = { from: Math.floor(view.whole.from), to: Math.ceil(view.whole.to), pixels: this.#width };
      void this.task.run(async (signal) => {
        [this.#rows, this.#drawn] = [(await fetchItems([GPU_ROW, CALLS_ROW], whole, signal)).rows, ""];
        this.#model.changed();
      });
    }
    const [left, height] = [Math.round(this.#x(view.from)), this.element.clientHeight];
    const width = Math.max(Math.round(this.#x(view.to)) - left, 2);
    if (this.#drawn === (this.#drawn = [left, width, this.#width, theme.surface, devicePixelRatio].join())) return;

    const context = sharpContext(this.element);
    const canvas = { context, raster: this.#raster, theme, view: { from: view.whole.from, span: view.whole.to - view.whole.from, width: this.#width } };
    for (const id of [GPU_ROW, CALLS_ROW]) {
      const band = { top: (id * height) / 2, height: height / 2 };
      beginRow(canvas, band, theme.pixels.surface, []);
      drawLoad(canvas, band, this.#rows.get(id)?.items ?? new Float64Array(), id === GPU_ROW ? theme.pixels.computing : theme.pixels.muted);
    }
    context.fillStyle = theme.raised;
    context.globalAlpha = 0.65;
    context.fillRect(0, 0, left, height);
    context.fillRect(left + width, 0, this.#width, height);
    context.globalAlpha = 1;
    context.strokeStyle = theme.accent;
    context.lineWidth = 2;
    context.strokeRect(left + 1, 1, width - 2, height - 2);
  }

  /** A drag moves the view from inside it, resizes it from an edge, and draws a new one from anywhere else. */
  #followPointer() {
    const { view } = this.#model;
    /** @type {((x: number) => void) | null} */
    let drag = null;
    this.element.addEventListener("pointerdown", ({ offsetX: start, pointerId }) => {
      const { from, to } = view;
      const [left, right] = [this.#x(from), this.#x(to)];
      const stretch = (/** @type {number} */ fixed) => (/** @type {number} */ x) => view.show(Math.min(fixed, this.#time(x)), Math.max(fixed, this.#time(x)));
      const shift = (/** @type {number} */ by) => view.show(from + by, to + by);
      this.element.setPointerCapture(pointerId);
      if (right - left > 3 * HANDLE_REACH && Math.abs(start - left) < HANDLE_REACH) drag = stretch(to);
      else if (right - left > 3 * HANDLE_REACH && Math.abs(start - right) < HANDLE_REACH) drag = stretch(from);
      else if (start > left - HANDLE_REACH && start < right + HANDLE_REACH && right - left < this.#width - 1) drag = (x) => shift(this.#time(x) - this.#time(start));
      else {
        shift(this.#time(start) - (from + to) / 2);
        drag = (x) => Math.abs(x - start) > 3 && stretch(this.#time(start))(x);
      }
    });
    this.element.addEventListener("pointermove", (event) => drag?.(event.offsetX));
    this.element.addEventListener("lostpointercapture", () => (drag = null));
  }
}
