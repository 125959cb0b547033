/** @import {Finding} from "./types.js" */
/** @import {Child} from "./dom.js" */
import { h } from "./dom.js";

/**
 * With no content, there is no card.
 * @param {string} title
 * @param {Child[]} content
 */
export const card = (title, content) => content.length > 0 && h("section", { class: "card", "aria-label": title }, h("h2", {}, title), ...content);

/** @param {Finding} finding */
export function findingEntry({ confidence, title, detail, place, evidence, next_steps }) {
  const list = (/** @type {string} */ term, /** @type {Child[]} */ lines) => (lines.length > 0 ? [h("dt", {}, term), ...lines.map((line) => h("dd", {}, line))] : []);
  return h("article", { class: "finding" }, h("span", { class: "tag" }, confidence),
    h("div", {}, h("h3", {}, title), h("p", { class: "muted" }, detail),
      h("dl", {}, ...list("In", place ? [h("code", {}, place)] : []), ...list("Seen", evidence), ...list("Next", next_steps))));
}
