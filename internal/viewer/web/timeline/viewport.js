// The narrowest view, in nanoseconds.
const NARROWEST = 20;

/** The span of time in sight. */
export class Viewport {
  from = 0;
  to = 1;
  /** In CSS pixels. */
  width = 1;
  #first;
  #last;
  #moved;

  /**
   * @param {number} start
   * @param {number} end
   * @param {() => void} moved
   */
  constructor(start, end, moved) {
    const margin = Math.max((end - start) / 100, NARROWEST);
    this.from = this.#first = start - margin;
    this.to = this.#last = end + margin;
    this.#moved = moved;
  }

  get span() {
    return this.to - this.from;
  }

  get whole() {
    return { from: this.#first, to: this.#last };
  }

  /** @param {number} time */
  x(time) {
    return ((time - this.from) / this.span) * this.width;
  }

  /** @param {number} x */
  time(x) {
    return this.from + (x / this.width) * this.span;
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  show(from, to) {
    const span = Math.min(Math.max(to - from, NARROWEST), this.#last - this.#first);
    this.from = Math.min(Math.max((from + to - span) / 2, this.#first), this.#last - span);
    this.to = this.from + span;
    this.#moved();
  }

  showAll() {
    this.show(this.#first, this.#last);
  }

  /**
   * Shows a span with room around it.
   * @param {number} from
   * @param {number} to
   */
  frame(from, to) {
    const room = Math.max((to - from) / 2, 500);
    this.show(from - room, to + room);
  }

  /** @param {number} pixels */
  pan(pixels) {
    const shift = (pixels / this.width) * this.span;
    this.show(this.from + shift, this.to + shift);
  }

  /** @param {number} factor below 1 to zoom in, around x */
  zoom(factor, x = this.width / 2) {
    const span = Math.max(this.span * factor, NARROWEST);
    const from = this.time(x) - (x / this.width) * span;
    this.show(from, from + span);
  }
}
