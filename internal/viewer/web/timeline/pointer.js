// The mouse, the wheel and fingers on the plot.
/** @import {Model} from "./model.js" */
import { END, ID, START } from "./items.js";
import { RULER_HEIGHT } from "./layout.js";

// A press that moves less than this is a click.
const CLICK_SLACK = 4;

/**
 * @param {HTMLCanvasElement} plot
 * @param {Model} model
 * @param {(point: {x: number, y: number} | null) => void} hover
 */
export function followPointer(plot, model, hover) {
  const { view, layout } = model;
  /** @type {Map<number, {x: number, y: number}>} */
  const down = new Map();
  let press = { x: 0, y: 0, time: 0, marksSpan: false, moved: false };
  const pointOf = (/** @type {MouseEvent} */ event) => {
    const { left, top } = plot.getBoundingClientRect();
    return { x: event.clientX - left, y: event.clientY - top };
  };

  plot.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    const point = pointOf(event);
    plot.setPointerCapture(event.pointerId);
    down.set(event.pointerId, point);
    press = { ...point, time: view.time(point.x), marksSpan: down.size === 1 && (event.shiftKey || point.y < RULER_HEIGHT), moved: down.size > 1 };
  });

  plot.addEventListener("pointermove", (event) => {
    const [point, last] = [pointOf(event), down.get(event.pointerId)];
    hover(last ? null : point);
    if (!last || !(press.moved ||= Math.hypot(point.x - press.x, point.y - press.y) > CLICK_SLACK)) return;
    down.set(event.pointerId, point);
    const other = [...down.values()].find((finger) => finger !== point);
    if (other) {
      const apart = (/** @type {{x: number}} */ { x }) => Math.max(Math.abs(x - other.x), 20);
      view.zoom(apart(last) / apart(point), other.x);
    } else if (press.marksSpan) {
      model.setSpan({ from: Math.min(press.time, view.time(point.x)), to: Math.max(press.time, view.time(point.x)) }, true);
    } else {
      layout.scroll += last.y - point.y;
      view.pan(last.x - point.x);
    }
  });

  plot.addEventListener("lostpointercapture", (event) => {
    down.delete(event.pointerId);
    if (model.spanIsMoving) model.setSpan(model.span);
  });
  plot.addEventListener("pointerleave", () => hover(null));

  plot.addEventListener("click", () => {
    if (press.moved) return;
    const found = model.itemAt(press.x, press.y);
    if (!found?.isEvent) model.span = null;
    model.select(found?.isEvent ? found.item[ID] : null);
  });

  plot.addEventListener("dblclick", () => {
    const found = model.itemAt(press.x, press.y);
    if (found?.isEvent) view.frame(found.item[START], found.item[END]);
    else view.zoom(0.4, press.x);
  });

  // A touchpad's pinch arrives as a wheel with Ctrl, in small steps.
  plot.addEventListener("wheel", (event) => {
    event.preventDefault();
    hover(null);
    const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 30;
    const [across, along] = [event.deltaX * unit, event.deltaY * unit];
    if (event.shiftKey || Math.abs(across) > Math.abs(along)) view.pan(across || along);
    else view.zoom(Math.exp(Math.min(Math.max(along * (event.ctrlKey ? 0.01 : 0.003), -0.7), 0.7)), pointOf(event).x);
  }, { passive: false });
}
