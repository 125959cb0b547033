/** @import {Row, Sum} from "../types.js" */
/** @import {Column} from "./grid.js" */
import { h, wholeNameButton } from "../dom.js";
import { NO_VALUE, bytes, count, dimensions, duration, moment, percent, shorten } from "../format.js";

/** @type {Column<{name: string}>} */
const NAME = { title: "Name", sort: "name", isText: true,
  cell: ({ name }, letters) => [h("code", {}, shorten(name, letters)), wholeNameButton(name, letters)] };

/** @typedef {Sum & {share: number | null, mean_ns: number | null}} SumRow */

/**
 * @param {string} title
 * @param {"total_ns" | "mean_ns" | "median_ns" | "p99_ns" | "max_ns"} field
 * @returns {Column<SumRow>}
 */
const timeColumn = (title, field) => ({ title, sort: field, width: 92, cell: (sum) => (sum.timed ? duration(sum[field]) : NO_VALUE) });

/**
 * @param {string} table
 * @returns {Column<SumRow>[]}
 */
export function sumColumns(table) {
  /** @type {Record<string, Column<SumRow>[]>} */
  const extras = {
    calls: [{ title: "Errors", sort: "errors", width: 84, cell: ({ errors }) => errors > 0 && h("b", { class: "bad" }, count(errors)) }],
    transfers: [{ title: "Bytes", sort: "bytes", width: 96, cell: (sum) => bytes(sum.bytes) }],
    all: [{ title: "Kind", sort: "kind", width: 84, isText: true, cell: (sum) => sum.kind }],
  };
  return [
    NAME,
    { title: "Count", sort: "count", width: 110, cell: (sum) => count(sum.count) },
    timeColumn("Total", "total_ns"),
    { title: "Share", sort: "share", width: 150, cell: ({ share }) => (share === null ? NO_VALUE : h("span", { class: "share", style: `--share: ${share}` }, percent(share))) },
    timeColumn("Mean", "mean_ns"),
    timeColumn("Median", "median_ns"),
    timeColumn("p99", "p99_ns"),
    timeColumn("Max", "max_ns"),
    ...(extras[table] ?? []),
  ];
}

/** @type {Column<Row>} */
const STREAM = { title: "Stream", sort: "stream", width: 130, isText: true, cell: (row) => row.device && `${row.device} · ${row.stream}` };

/** @type {Column<Row>} */
const THREAD = { title: "Thread", sort: "thread", width: 140, isText: true, cell: (row) => `${row.pid} · ${row.tid}` };

/** @type {Record<string, Column<Row>[]>} */
const EVENT_EXTRAS = {
  launches: [STREAM, { title: "Grid", width: 120, cell: (row) => dimensions(row.grid) }, { title: "Block", width: 96, cell: (row) => dimensions(row.block) }],
  calls: [THREAD, { title: "Error", sort: "error", width: 280, isText: true, cell: ({ error }) => h("b", { class: "bad" }, error) }],
  transfers: [
    { title: "Bytes", sort: "bytes", width: 96, cell: (row) => bytes(row.bytes) },
    { title: "Speed", width: 116, cell: (row) => (row.duration_ns && row.bytes ? `${bytes((row.bytes / row.duration_ns) * 1e9)}/s` : NO_VALUE) },
    { title: "Host memory", width: 120, isText: true, cell: (row) => row.detail },
    STREAM,
  ],
  ranges: [THREAD, { title: "Domain", width: 160, isText: true, cell: (row) => row.detail }],
};

/** @param {Row} row */
export const durationOf = (row) => (row.duration_ns !== null ? duration(row.duration_ns) : row.unfinished ? "never ended" : "no times");

/**
 * @param {string} table
 * @returns {Column<Row>[]}
 */
export const eventColumns = (table) => [
  NAME,
  { title: "Start", sort: "start", width: 156, cell: (row) => moment(row.start_ns) },
  { title: "Duration", sort: "duration", width: 110, cell: durationOf },
  ...EVENT_EXTRAS[table],
];
