/** @import {Run} from "../types.js" */
import { encode } from "../api.js";
import { fill, h, iconButton, onResize } from "../dom.js";
import { duration } from "../format.js";
import { remember } from "../location.js";
import { drawPlot } from "./draw.js";
import { followKeys } from "./keys.js";
import { Model } from "./model.js";
import { Overview } from "./overview.js";
import { Panel } from "./panel.js";
import { followPointer } from "./pointer.js";
import { searchBox } from "./search.js";
import { showTooltip } from "./tooltip.js";
import { Tree } from "./tree.js";

/**
 * @param {Run} run
 * @param {URLSearchParams} settings
 * @param {AbortSignal} signal
 */
export function timelinePage(run, settings, signal) {
  if (!run.rows.some((row) => row.role === "host")) {
    return h("p", { class: "muted empty" }, "This report has no events to draw. ", h("a", { href: "#summary" }, "The summary"), " says why.");
  }
  const model = new Model(run, signal);
  const { view, layout, loader } = model;
  model.restore(settings);
  const [tree, overview, panel, search] = [new Tree(model), new Overview(model, signal), new Panel(model, signal), searchBox(model, signal)];
  const plot = h("canvas", { class: "plot", tabindex: 0, role: "application", "aria-busy": "true",
    "aria-label": "Timeline. W and S zoom, A and D pan, and the question mark lists the other keys." });
  const [tooltip, extent] = [h("div", { class: "tooltip", role: "tooltip", hidden: true }), h("span", { class: "muted extent" })];

  const request = () => loader.want(layout.inSight().map((row) => row.id).filter((id) => run.rows[id].style !== "blank"), view);
  let [frame, address] = [0, encode(model.settings)];
  const draw = () => {
    frame = 0;
    if (signal.aborted) return;
    panel.draw();
    if (view.width !== plot.clientWidth || layout.height !== plot.clientHeight) {
      [view.width, layout.height] = [Math.max(plot.clientWidth, 1), plot.clientHeight];
      layout.arrange();
    }
    tree.draw();
    request();
    drawPlot(plot, model);
    overview.draw();
    fill(extent, `${duration(view.span)} in view`);
    plot.ariaBusy = String(!loader.current);
    if (address !== (address = encode(model.settings))) remember("timeline", model.settings);
  };
  model.addEventListener("change", () => {
    frame ||= requestAnimationFrame(draw);
    if (layout.height === 0) return;
    request(); // now, so that the server works while the frame is awaited
    if (!loader.current) plot.ariaBusy = "true";
  });
  onResize(plot, signal, () => model.changed());

  /** @type {number | undefined} */
  let pointerX;
  followPointer(plot, model, (point) => {
    pointerX = point?.x;
    plot.style.cursor = showTooltip(tooltip, model, point) ? "pointer" : "";
  });
  followKeys(model, search, () => pointerX, signal);

  return h("div", { class: "timeline" },
    h("div", { class: "toolbar" }, search.element, model.viewTask.element, model.selectionTask.element, overview.task.element, extent,
      iconButton("−", "Zoom out", () => view.zoom(2)), iconButton("+", "Zoom in", () => view.zoom(0.5)), h("button", { click: () => view.showAll() }, "Whole run")),
    h("div", { class: "overview-names muted", "aria-hidden": "true" }, h("span", {}, "GPU"), h("span", {}, "Calls")), overview.element,
    tree.element, h("div", { class: "stage" }, plot, tooltip), panel.element);
}
