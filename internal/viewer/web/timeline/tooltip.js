/** @import {Model} from "./model.js" */
import { fill, h } from "../dom.js";
import { counted, duration, percent, shorten } from "../format.js";
import { graphValue } from "./draw-rows.js";
import { BUSY, COUNT, END, FLAGS, LABEL, START, UNFINISHED, UNTIMED } from "./items.js";

/** @param {NonNullable<ReturnType<Model["itemAt"]>>} found */
function describe({ style, item, labels, isEvent }) {
  if (style === "load") return [`${percent(item[BUSY] / (item[END] - item[START]))} busy`];
  if (!isEvent) return [graphValue(style, item[BUSY])];
  const { name, kind, error } = labels[item[LABEL]];
  const length = item[FLAGS] & UNFINISHED ? "never ended" : item[FLAGS] & UNTIMED ? "no times" : duration(item[END] - item[START]);
  const facts = item[COUNT] > 1
    ? `${error ? "a failure among" : "the longest of"} ${counted(item[COUNT], "event")} here, ${duration(item[BUSY])} in all`
    : `${style === "projected" ? "range, on the GPU" : kind} · ${length}`;
  return [h("code", {}, shorten(name, 140)), error && h("b", { class: "bad" }, error), h("span", { class: "muted" }, facts)];
}

/**
 * @param {HTMLElement} tooltip
 * @param {Model} model
 * @param {{x: number, y: number} | null} point
 * @returns {boolean} whether there is an event to click on
 */
export function showTooltip(tooltip, model, point) {
  const found = point && model.itemAt(point.x, point.y);
  tooltip.hidden = !found;
  if (!found) return false;
  fill(tooltip, ...describe(found));
  const below = point.y + 18 + tooltip.offsetHeight < model.layout.height;
  const left = Math.max(Math.min(point.x + 12, model.view.width - tooltip.offsetWidth - 4), 0);
  tooltip.style.translate = `${left}px ${below ? point.y + 18 : point.y - tooltip.offsetHeight - 10}px`;
  return found.isEvent;
}
