/** @import {Model} from "./model.js" */
/** @import {Match} from "../types.js" */
import { getJSON } from "../api.js";
import { fill, h, iconButton } from "../dom.js";
import { counted } from "../format.js";
import { Task } from "../task.js";

/**
 * @param {Model} model
 * @param {AbortSignal} signal
 */
export function searchBox(model, signal) {
  const task = new Task(signal);
  const tally = h("span", { class: "muted", role: "status" });

  /**
   * Goes on from the selected event, or else from the edge of the view.
   * @param {boolean} backward
   */
  const find = (backward, move = true) => {
    if (!model.search.trim()) {
      task.cancel();
      return void fill(tally);
    }
    void task.run(async (stop) => {
      const slow = setTimeout(() => stop.aborted || task.progress(), 300);
      const { selected, view } = model;
      const place = selected ? { start: selected.start_ns, id: selected.id } : { start: Math.round(backward ? view.to : view.from), id: -1 };
      /** @type {Match} */
      const match = await getJSON("search", { text: model.search, backward, ...place }, stop).finally(() => clearTimeout(slow));
      fill(tally, match.id === null ? "No match" : `${match.at_least ? "At least " : ""}${counted(Math.max(match.count, 1), "match", "matches")}`);
      if (move && match.id !== null) model.select(match.id, "reveal");
    });
  };

  const input = h("input", { type: "search", placeholder: "Search names and errors", "aria-label": "Search names and errors", maxlength: 500, value: model.search,
    input: () => {
      model.search = input.value;
      model.changed();
      find(false, false);
    },
    keydown: (/** @type {KeyboardEvent} */ event) => {
      if (event.key === "Enter") find(event.shiftKey);
      if (event.key === "Escape") input.blur();
    },
  });
  find(false, false);
  const element = h("div", { class: "search", role: "search" }, input,
    iconButton("‹", "Previous match", () => find(true)), iconButton("›", "Next match", () => find(false)), tally, task.element);
  return { element, focus: () => input.focus(), step: (/** @type {boolean} */ backward) => find(backward) };
}
