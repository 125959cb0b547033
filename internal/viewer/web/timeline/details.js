// What the panel under the plot shows for a selected event.
/** @import {Details, TraceEvent} from "../types.js" */
/** @import {Model} from "./model.js" */
import { h, wholeNameButton } from "../dom.js";
import { bytes, count, dimensions, duration, moment, shorten } from "../format.js";
import { linkTo } from "../location.js";
import { durationOf } from "../tables/columns.js";

const TITLE_LETTERS = 110;

/** @type {Record<string, string>} */
export const TABLE_OF_KIND = { kernel: "launches", call: "calls", copy: "transfers", fill: "transfers", range: "ranges" };

/** @type {Record<string, string>} */
const DETAIL_TITLES = { call: "Launches", kernel: "Symbol", copy: "Host memory", range: "Domain", mark: "Domain" };

/**
 * @param {Details} event
 * @returns {[string, string | number | false | null | undefined][]} empty facts are left out
 */
function factsOf(event) {
  const { duration_ns: length, issued_ns: issued } = event;
  const isOpenCL = event.domain === "opencl";
  return [
    ["Start", moment(event.start_ns)],
    ["Duration", durationOf(event)],
    ["Queued for", issued !== null && length !== null && duration(Math.max(event.start_ns - issued, 0))],
    ["Result", event.kind === "call" && !event.unfinished && (event.error ? `${event.error} (${event.result})` : String(event.result || "success"))],
    ["Value", event.value],
    ["Size", event.bytes && `${bytes(event.bytes)} (${count(event.bytes)})`],
    ["Speed", event.bytes && length && `${bytes((event.bytes / length) * 1e9)}/s`],
    ["Address", event.address],
    [isOpenCL ? "Global size" : "Grid", dimensions(event.grid)],
    [isOpenCL ? "Local size" : "Block", dimensions(event.block)],
    ["Registers", event.registers],
    ["Shared memory", event.shared_bytes && bytes(event.shared_bytes)],
    ["Device", event.device],
    ["Stream", event.stream],
    ["Graph", event.graph],
    ["Process", event.pid],
    ["Thread", event.tid],
  ];
}

/**
 * @param {Details} event
 * @param {Model} model
 */
function linkedList(event, model) {
  if (event.kind !== "call" && event.linked.length === 0) return ["kernel", "copy", "fill"].includes(event.kind) && h("p", { class: "muted" }, "Its call is not in the report.");
  const entry = (/** @type {TraceEvent} */ other) =>
    h("li", {}, h("button", { class: "link", click: () => model.select(other.id, "reveal") }, shorten(other.name, 44)), h("span", { class: "muted" }, `${other.kind} · ${durationOf(other)}`));
  const unlisted = event.linked_count - event.linked.length;
  return event.linked.length > 0 && h("div", { class: "linked" }, h("h3", {}, event.kind === "call" ? "Caused" : "Issued by"),
    h("ul", {}, ...event.linked.map(entry), unlisted > 0 && h("li", { class: "muted" }, `and ${count(unlisted)} more`)));
}

/**
 * @param {Details} event
 * @param {Model} model
 */
export function eventDetails(event, model) {
  const fact = (/** @type {string} */ title, /** @type {import("../dom.js").Child[]} */ ...value) => h("div", {}, h("dt", {}, title), h("dd", {}, ...value));
  const facts = factsOf(event).filter(([, value]) => value).map(([title, value]) => fact(title, String(value)));
  if (event.detail && event.kind !== "log") facts.push(fact(DETAIL_TITLES[event.kind] ?? "Detail", shorten(event.detail, 22), wholeNameButton(event.detail, 22)));
  const table = TABLE_OF_KIND[event.kind];
  return {
    title: [h("span", { class: "tag" }, event.kind), h("h2", {}, h("code", {}, shorten(event.name, TITLE_LETTERS))), wholeNameButton(event.name, TITLE_LETTERS)],
    actions: [
      h("button", { click: () => model.showSelected(true) }, "Zoom to it"),
      table && h("a", { class: "button", href: linkTo(table, { flat: true, name: event.name }) }, "All of this name"),
    ],
    body: h("div", { class: "details" }, h("dl", {}, ...facts), linkedList(event, model), event.kind === "log" && h("pre", {}, event.detail)),
  };
}
