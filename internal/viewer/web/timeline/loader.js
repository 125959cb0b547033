/** @import {RowItems} from "./items.js" */
/** @import {Task} from "../task.js" */
import { fetchItems } from "./items.js";

// The share of the view that is fetched beyond each edge, so that a drag uncovers no blank.
const MARGIN = 0.1;

/**
 * Keeps the items of the rows in sight. One request runs at a time, and the next is for wherever the view
 * is by then; meanwhile the old items are drawn, stretched.
 */
export class Loader {
  /** @type {Map<number, RowItems>} */
  rows = new Map();
  /** Whether the items are for the latest view. */
  current = false;
  #wanted = { ids: [0], from: 0, to: 1, pixels: 1 };
  #running = false;
  #task;
  #loaded;

  /**
   * @param {Task} task
   * @param {() => void} loaded
   */
  constructor(task, loaded) {
    this.#task = task;
    this.#loaded = loaded;
  }

  /**
   * @param {number[]} ids
   * @param {{from: number, to: number, width: number}} view
   */
  want(ids, { from, to, width }) {
    const margin = (to - from) * MARGIN;
    const wanted = { ids: [...new Set(ids)], from: Math.floor(from - margin), to: Math.ceil(to + margin), pixels: Math.ceil(width * (1 + 2 * MARGIN)) };
    if (JSON.stringify(wanted) === JSON.stringify(this.#wanted)) return;
    [this.#wanted, this.current] = [wanted, ids.length === 0];
    if (!this.#running) void this.#task.run((signal) => this.#catchUp(signal));
  }

  /** @param {AbortSignal} signal */
  async #catchUp(signal) {
    let blurred = false;
    this.#running = true;
    try {
      while (!this.current) blurred = await this.#fetch(false, signal);
    } finally {
      this.#running = false;
    }
    if (!blurred) return;
    this.#task.progress();
    await this.#fetch(true, signal);
  }

  /**
   * @param {boolean} thorough
   * @param {AbortSignal} signal
   */
  async #fetch(thorough, signal) {
    const asked = this.#wanted;
    const { ids, ...span } = asked;
    const { rows, blurred } = await fetchItems(ids, { ...span, thorough }, signal);
    [this.rows, this.current] = [rows, asked === this.#wanted || this.#wanted.ids.length === 0];
    this.#loaded();
    return blurred;
  }
}
