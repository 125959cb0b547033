/** @import {Query, Sums} from "../types.js" */
/** @import {Task} from "../task.js" */
/** @import {Order} from "./grid.js" */
/** @import {SumRow} from "./columns.js" */
import { stream } from "../api.js";
import { sumColumns } from "./columns.js";
import { Grid } from "./grid.js";

/**
 * Gives each row its share of the time of its kind. Copies and fills count as one.
 * @param {Sums["rows"]} sums
 * @returns {SumRow[]}
 */
function derive(sums) {
  /** @type {Record<string, number>} */
  const totals = {};
  const family = (/** @type {string} */ kind) => (kind === "fill" ? "copy" : kind);
  for (const { kind, total_ns } of sums) totals[family(kind)] = (totals[family(kind)] ?? 0) + total_ns;
  return sums.map((sum) => ({ ...sum, mean_ns: sum.timed ? sum.total_ns / sum.timed : null, share: sum.timed ? sum.total_ns / (totals[family(sum.kind)] || 1) : null }));
}

/**
 * A row for each name. The server sums them, and the page sorts them.
 * @param {object} options
 * @param {string} options.table
 * @param {Order} options.order
 * @param {Task} options.task
 * @param {(sum: SumRow) => void} options.open
 * @param {(sums: Sums) => void} options.updated
 * @param {() => void} options.changed called when the order or the scroll has
 * @param {AbortSignal} options.signal
 */
export function groupedTable({ table, order, task, open, updated, changed, signal }) {
  /** @type {SumRow[]} */
  let rows = [];
  let final = false;
  const show = () => {
    const key = (/** @type {SumRow} */ row) => row[/** @type {keyof SumRow} */ (order.sort)] ?? -1;
    rows.sort((a, b) => (order.descending ? -1 : 1) * (key(a) < key(b) ? -1 : Number(key(a) > key(b))));
    grid.show(rows.length, final);
  };
  const sorted = () => {
    show();
    changed();
  };
  /** @type {Grid<SumRow>} */
  const grid = new Grid({ label: `${table} by name`, columns: sumColumns(table), order, itemAt: (index) => rows[index], open, sorted, moved: changed, signal });

  /** @param {Query} filter */
  const load = (filter) => void task.run((stop) => stream("sums", { table, ...filter }, stop, (/** @type {Sums} */ sums) => {
    [rows, final] = [derive(sums.rows), sums.progress === 1];
    task.progress(sums.progress);
    show();
    updated(sums);
  }));
  return { grid, load };
}
