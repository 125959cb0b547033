/** @import {Label, Query} from "../types.js" */
import { getBytes } from "../api.js";

// An item is these numbers, as in the server's timeline.Item. In a graph, BUSY is the level and ID the peak.
export const [START, END, COUNT, BUSY, ID, LABEL, LEVEL, FLAGS, STRIDE] = [0, 1, 2, 3, 4, 5, 6, 7, 8];
export const [FAILED, UNFINISHED, UNTIMED] = [1, 2, 4];

/** @typedef {{items: Float64Array, labels: Label[]}} RowItems */

/**
 * @param {number[]} ids
 * @param {Query} query
 * @param {AbortSignal} signal
 */
export async function fetchItems(ids, query, signal) {
  const buffer = await getBytes("view", { ...query, rows: ids.join(",") }, signal);
  const headBytes = new DataView(buffer).getUint32(0, true);
  /** @type {{labels: Label[], counts: number[], blurred: boolean}} */
  const { labels, counts, blurred } = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 8, headBytes)));
  const all = new Float64Array(buffer, 8 + headBytes);
  /** @type {Map<number, RowItems>} */
  const rows = new Map();
  let at = 0;
  ids.forEach((id, i) => rows.set(id, { labels, items: all.subarray(at, (at += counts[i] * STRIDE)) }));
  return { rows, blurred };
}

/**
 * The place of each item that passes a test.
 * @param {Float64Array} items
 * @param {(at: number) => boolean} test
 */
export function placesWhere(items, test) {
  const places = [];
  for (let at = 0; at < items.length; at += STRIDE) if (test(at)) places.push(at);
  return places;
}
