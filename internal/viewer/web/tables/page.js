/** @import {Bar, Run} from "../types.js" */
import { encode } from "../api.js";
import { fill, h, isShortcut } from "../dom.js";
import { counted, duration, moment, shorten } from "../format.js";
import { go, linkTo, remember, wholeNumber } from "../location.js";
import { Task } from "../task.js";
import { eventColumns, sumColumns } from "./columns.js";
import { flatTable } from "./flat.js";
import { groupedTable } from "./grouped.js";
import { drawHistogram, histogramElement } from "./histogram.js";

/** @param {URLSearchParams} settings */
function readFilter(settings) {
  const [from, to, shortest, longest] = ["from", "to", "shortest", "longest"].map((name) => wholeNumber(settings, name));
  return { text: settings.get("text"), name: settings.get("name"), from, to, shortest, longest };
}

/**
 * @param {string} table
 * @param {boolean} flat
 * @param {URLSearchParams} settings
 */
function readOrder(table, flat, settings) {
  const sort = (flat ? eventColumns(table) : sumColumns(table)).find((column) => column.sort === settings.get("sort"))?.sort;
  if (sort) return { sort, descending: settings.has("descending") };
  return flat ? { sort: "start", descending: false } : { sort: "total_ns", descending: true };
}

/**
 * @param {ReturnType<typeof readFilter>} filter
 * @param {(change: Partial<ReturnType<typeof readFilter>>) => void} change
 */
function filterChips({ name, from, to, shortest, longest }, change) {
  const chip = (/** @type {string} */ text, /** @type {Parameters<typeof change>[0]} */ cleared) =>
    h("button", { class: "chip", "aria-label": `Remove the filter: ${text}`, click: () => change(cleared) }, text, " ✕");
  return [
    name !== null && chip(shorten(name, 44), { name: null }),
    (from ?? to) !== null && chip(`starts ${moment(from ?? 0, 1000)} to ${to === null ? "the end" : moment(to, 1000)}`, { from: null, to: null }),
    (shortest ?? longest) !== null && chip(`lasts ${duration(shortest ?? 0)} to ${duration(longest)}`, { shortest: null, longest: null }),
  ];
}

/**
 * @param {string} table
 * @returns {(run: Run, settings: URLSearchParams, signal: AbortSignal) => HTMLElement}
 */
export const tablePage = (table) => (_, settings, signal) => {
  const flat = settings.has("flat");
  const [filter, order, task] = [readFilter(settings), readOrder(table, flat, settings), new Task(signal)];
  const [chips, tally, histogram] = [h("span", { class: "chips" }), h("span", { class: "muted tally", role: "status" }), histogramElement()];
  const download = h("a", { class: "button", download: true }, "Download CSV");

  let known = "";
  const changed = () => {
    const view = { flat, ...filter, ...order, at: grid.first || null };
    if (known && known !== encode(view)) remember(table, view);
    known = encode(view);
    download.href = `api/csv?${encode({ table, ...filter, ...(flat ? order : {}) })}`;
  };
  /** @param {Partial<typeof filter>} change */
  const refilter = (change, first = 0) => {
    Object.assign(filter, change);
    grid.first = first;
    fill(chips, ...filterChips(filter, refilter));
    load({ ...filter });
    changed();
  };
  let drawnBars = "";
  const describe = (/** @type {string} */ text, /** @type {Bar[]} */ bars) => {
    fill(tally, text);
    if (drawnBars === (drawnBars = JSON.stringify(bars))) return;
    drawHistogram(histogram, bars, (bar) => refilter({ shortest: bar.from_ns, longest: bar.to_ns }));
  };
  const { grid, load } = flat
    ? flatTable({ table, order, task, changed, signal, updated: (page) => describe(counted(page.total, "event"), page.bars) })
    : groupedTable({ table, order, task, changed, signal,
      open: ({ name }) => go(linkTo(table, { flat: true, ...filter, name })),
      updated: ({ rows, bars }) => describe(`${counted(rows.reduce((sum, row) => sum + row.count, 0), "event")}, ${counted(rows.length, "name")}`, bars) });
  refilter({}, Math.max(wholeNumber(settings, "at") ?? 0, 0));

  const search = h("input", { type: "search", placeholder: "Filter by name or error", "aria-label": "Filter by name or error", maxlength: 500,
    value: filter.text ?? "", input: () => refilter({ text: search.value || null }) });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || !isShortcut(event)) return;
    event.preventDefault();
    search.focus();
  }, { signal });
  const mode = (/** @type {string} */ label, /** @type {boolean} */ isFlat) =>
    h("button", { "aria-pressed": String(flat === isFlat), click: () => go(linkTo(table, { flat: isFlat, ...filter })) }, label);
  return h("div", { class: "table-page" },
    h("div", { class: "toolbar" }, h("span", { class: "segments", role: "group", "aria-label": "Rows" }, mode("By name", false), mode("Every event", true)),
      search, chips, task.element, tally, download),
    histogram, grid.element);
};
