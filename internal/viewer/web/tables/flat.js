/** @import {Page, Query, Row} from "../types.js" */
/** @import {Task} from "../task.js" */
/** @import {Order} from "./grid.js" */
import { stream } from "../api.js";
import { go, linkTo } from "../location.js";
import { eventColumns } from "./columns.js";
import { Grid } from "./grid.js";

// Rows are fetched this far to either side of those in sight.
const MARGIN = 150;

/**
 * A row for each event. The server sorts them, and sends those near the ones in sight.
 * @param {object} options
 * @param {string} options.table
 * @param {Order} options.order
 * @param {Task} options.task
 * @param {(page: Page) => void} options.updated
 * @param {() => void} options.changed called when the order or the scroll has
 * @param {AbortSignal} options.signal
 */
export function flatTable({ table, order, task, updated, changed, signal }) {
  /** @type {Query} */
  let filter = {};
  /** @type {{offset: number, rows: Row[]}} */
  let held = { offset: 0, rows: [] };
  let asked = { offset: 0, count: 0 };

  const fetchRows = () => {
    const part = (asked = { offset: Math.max(grid.first - MARGIN, 0), count: Math.min(grid.visible + 2 * MARGIN, 1000) });
    void task.run((stop) => stream("rows", { table, ...filter, ...order, ...part }, stop, (/** @type {Page} */ page) => {
      held = { offset: part.offset, rows: page.rows };
      task.progress(page.progress);
      grid.show(page.total, page.progress === 1);
      updated(page);
      followScroll();
    }));
  };
  const followScroll = () => {
    if (grid.first < asked.offset || grid.first + grid.visible > asked.offset + asked.count) fetchRows();
  };
  /** @param {Query} next */
  const load = (next) => {
    [filter, held] = [next, { offset: 0, rows: [] }];
    fetchRows();
  };

  /** @type {Grid<Row>} */
  const grid = new Grid({ label: table, columns: eventColumns(table), order, signal,
    itemAt: (index) => held.rows[index - held.offset],
    open: (row) => go(linkTo("timeline", { event: row.id })),
    sorted: () => {
      load(filter);
      changed();
    },
    moved: () => {
      followScroll();
      changed();
    },
  });
  return { grid, load };
}
