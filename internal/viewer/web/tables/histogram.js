/** @import {Bar} from "../types.js" */
import { fill, h } from "../dom.js";
import { counted, duration } from "../format.js";

const LABELS = 7;

/**
 * Draws how durations are spread. Both axes are logarithmic, so that a rare slow event shows.
 * @param {HTMLElement} element
 * @param {Bar[]} bars
 * @param {(bar: Bar) => void} pick
 */
export function drawHistogram(element, bars, pick) {
  const tallest = Math.log1p(Math.max(...bars.map((bar) => bar.count)));
  const every = Math.ceil(bars.length / LABELS);
  const columns = bars.map((bar, i) => {
    const label = `${duration(bar.from_ns)} to ${duration(bar.to_ns)}: ${counted(bar.count, "event")}`;
    return h("div", {},
      h("button", { title: label, "aria-label": label, disabled: bar.count === 0, tabindex: -1, style: `--height: ${Math.log1p(bar.count) / tallest}`, click: () => pick(bar) }),
      i % every === 0 && h("span", {}, duration(bar.from_ns)));
  });
  fill(element, ...columns).querySelector("button")?.setAttribute("tabindex", "0");
}

/** The bars are one stop for Tab, and the arrow keys move among them. */
export function histogramElement() {
  const keydown = (/** @type {KeyboardEvent} */ event) => {
    const bars = [...element.querySelectorAll("button")].filter((bar) => !bar.disabled);
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step) bars[bars.findIndex((bar) => bar === event.target) + step]?.focus();
  };
  const element = h("div", { class: "histogram", role: "toolbar", "aria-label": "Durations, on logarithmic scales. Pick a bar to filter.", keydown });
  return element;
}
