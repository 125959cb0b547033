/** @import {Model} from "./model.js" */
import { isShortcut } from "../dom.js";

// A tap moves as far as holding the key for this long.
const TAP_MS = 70;

/**
 * @param {Model} model
 * @param {{focus: () => void, step: (backward: boolean) => void}} search
 * @param {() => number | undefined} pointerX
 * @param {AbortSignal} signal
 */
export function followKeys(model, search, pointerX, signal) {
  const { view, layout } = model;
  /**
   * By the key's place, so that they make a cross on any layout.
   * @type {Record<string, (ms: number) => void>}
   */
  const motions = {
    KeyW: (ms) => view.zoom(Math.exp(-ms / 280), pointerX()),
    KeyS: (ms) => view.zoom(Math.exp(ms / 280), pointerX()),
    KeyA: (ms) => view.pan(-ms * 1.2),
    KeyD: (ms) => view.pan(ms * 1.2),
  };
  const scroll = (/** @type {number} */ pixels) => {
    layout.scroll += pixels;
    model.changed();
  };
  const step = (/** @type {number} */ by) => model.selected && model.stepInRow(layout.rowOf(model.selected.lane), by);
  /** @type {Record<string, (event: KeyboardEvent) => unknown>} */
  const actions = {
    "+": () => view.zoom(0.5),
    "=": () => view.zoom(0.5),
    "-": () => view.zoom(2),
    0: () => view.showAll(),
    arrowleft: () => view.pan(-view.width / 10),
    arrowright: () => view.pan(view.width / 10),
    arrowup: () => scroll(-60),
    arrowdown: () => scroll(60),
    ",": () => step(-1),
    ".": () => step(1),
    "/": () => search.focus(),
    n: (event) => search.step(event.shiftKey),
    f: () => (model.span && !model.selected ? view.frame(model.span.from, model.span.to) : model.showSelected(true)),
    m: () => model.setSpan(model.selected ? { from: model.selected.start_ns, to: model.endOf(model.selected) } : view),
    escape: () => model.setSpan(null),
  };

  /** @type {Set<string>} */
  const held = new Set();
  let [since, frame] = [0, 0];
  const glide = () => {
    const elapsed = Math.min(performance.now() - since, 50);
    if (elapsed > 0) {
      for (const code of held) motions[code](elapsed);
      since = performance.now();
    }
    if (held.size > 0 && !signal.aborted) frame = requestAnimationFrame(glide);
  };

  addEventListener("keydown", (event) => {
    if (!isShortcut(event)) return;
    const key = event.key.toLowerCase();
    if (Object.hasOwn(motions, event.code)) {
      if (held.has(event.code)) return;
      held.add(event.code);
      motions[event.code](TAP_MS);
      since = performance.now() + TAP_MS;
      cancelAnimationFrame(frame);
      glide();
    } else if (Object.hasOwn(actions, key)) {
      event.preventDefault();
      actions[key](event);
    }
  }, { signal });
  addEventListener("keyup", (event) => held.delete(event.code), { signal });
  addEventListener("blur", () => held.clear(), { signal });
}
