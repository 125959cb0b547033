/** @import {TreeRow} from "../types.js" */

export const RULER_HEIGHT = 26;
export const LEVEL_HEIGHT = 20;
export const ROW_PADDING = 4;

const HEIGHTS = { blank: 26, load: 34, bytes: 40, readings: 40 };

/** @typedef {{id: number, top: number, height: number, pinned: boolean}} Placed */

/** Which rows are shown, and where. */
export class Layout {
  /** @type {Set<number>} */
  folded = new Set();
  /** @type {Set<number>} */
  pins = new Set();
  /**
   * The unfolded rows. Their tops count from the top of the scrolled area.
   * @type {Placed[]}
   */
  listed = [];
  /** @type {Placed[]} */
  pinned = [];
  scroll = 0;
  /** The whole height in sight, with the ruler and the pinned rows. */
  height = 0;
  /** @type {Map<number, number>} */
  #levels = new Map();

  /** @param {TreeRow[]} rows */
  constructor(rows) {
    this.rows = rows;
    this.parents = new Set(rows.map((row) => row.parent));
  }

  /** @param {number} id */
  ancestors(id) {
    const all = [];
    for (let at = this.rows[id].parent; at >= 0; at = this.rows[at].parent) all.push(at);
    return all;
  }

  /**
   * A row grows with the deepest nesting seen in it, and never shrinks, so that rows do not jump about.
   * @param {number} id
   * @param {number} levels
   * @returns {boolean} whether it grew
   */
  makeRoom(id, levels) {
    if (levels <= (this.#levels.get(id) ?? 1)) return false;
    this.#levels.set(id, levels);
    return true;
  }

  /**
   * @param {number[]} ids
   * @param {boolean} pinned
   */
  #stack(ids, pinned) {
    let top = 0;
    return ids.map((id) => {
      const { style } = this.rows[id];
      const height = style === "spans" || style === "projected" ? (this.#levels.get(id) ?? 1) * LEVEL_HEIGHT + 2 * ROW_PADDING : HEIGHTS[style];
      return { id, top: (top += height) - height, height, pinned };
    });
  }

  arrange() {
    const shown = (/** @type {number} */ id) => this.rows[id].role !== "overview" && !this.ancestors(id).some((above) => this.folded.has(above));
    this.listed = this.#stack([...this.rows.keys()].filter(shown), false);
    // Pins beyond half of the height would leave no room to scroll in.
    this.pinned = this.#stack([...this.pins], true).filter((row) => row.top < this.height / 2);
  }

  /** Where the scrolled area begins. */
  get scrollTop() {
    return RULER_HEIGHT + bottomOf(this.pinned);
  }

  get listHeight() {
    return bottomOf(this.listed);
  }

  /** The rows in sight, with tops that count from the top of the plot. The pinned ones, which cover others, are last. */
  inSight() {
    const listed = this.listed.map((row) => this.#onPlot(row)).filter((row) => row.top + row.height > this.scrollTop && row.top < this.height);
    return [...listed, ...this.pinned.map((row) => this.#onPlot(row))];
  }

  /** @param {Placed} row */
  #onPlot(row) {
    return { ...row, top: row.top + (row.pinned ? RULER_HEIGHT : this.scrollTop - this.scroll) };
  }

  /** @param {number} y */
  rowAt(y) {
    return y < RULER_HEIGHT ? undefined : this.inSight().findLast((row) => y >= row.top && y < row.top + row.height);
  }

  /**
   * The row that draws a lane, or -1.
   * @param {number} lane
   */
  rowOf(lane) {
    return this.rows.findLastIndex((row) => row.style !== "projected" && row.lanes.includes(lane));
  }

  /**
   * Where a row is on the plot, in sight or not. For a folded one, that is where its nearest ancestor is.
   * @param {number} id
   */
  place(id) {
    const candidates = id < 0 ? [] : [id, ...this.ancestors(id)];
    const found = this.pinned.find((row) => row.id === id) ?? this.listed.findLast((row) => candidates.includes(row.id));
    return found && this.#onPlot(found);
  }
}

/** @param {Placed[]} rows */
const bottomOf = (rows) => (rows.length ? rows[rows.length - 1].top + rows[rows.length - 1].height : 0);
