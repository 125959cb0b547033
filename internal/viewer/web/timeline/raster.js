// A row has thousands of shapes. Painting them into an array of pixels is many times faster than a canvas
// call for each.

/**
 * @param {number} red
 * @param {number} green
 * @param {number} blue
 */
export const pixelOf = (red, green, blue) => 0xff000000 | (blue << 16) | (green << 8) | red;

/**
 * @param {number} over
 * @param {number} under
 * @param {number} opacity from 0 to 1
 */
export function blend(over, under, opacity) {
  const weight = Math.round(opacity * 256);
  const redAndBlue = ((over & 0xff00ff) * weight + (under & 0xff00ff) * (256 - weight)) >>> 8;
  const green = ((over & 0xff00) * weight + (under & 0xff00) * (256 - weight)) >>> 8;
  return 0xff000000 | (redAndBlue & 0xff00ff) | (green & 0xff00);
}

/** One band of a canvas at a time. Places are in the screen's pixels, from the band's corner. */
export class Raster {
  width = 1;
  height = 1;
  #top = 0;
  #image = new ImageData(1, 1);
  #pixels = new Int32Array(1);

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {{top: number, height: number}} band in CSS pixels
   */
  begin(canvas, { top, height }) {
    this.#top = Math.round(top * devicePixelRatio);
    [this.width, this.height] = [canvas.width, Math.max(Math.round((top + height) * devicePixelRatio) - this.#top, 1)];
    if (this.#image.width === this.width && this.#image.height >= this.height) return;
    this.#image = new ImageData(this.width, this.height);
    this.#pixels = new Int32Array(this.#image.data.buffer);
  }

  /**
   * @param {number} left
   * @param {number} right
   * @param {number} top
   * @param {number} bottom
   * @param {number} pixel
   */
  fill(left, right, top, bottom, pixel) {
    const pixels = this.#pixels;
    const width = this.width;
    const from = Math.min(Math.max(left, 0), width) | 0; // whole numbers keep the loops fast
    const to = Math.max(Math.min(right, width), 0) | 0;
    const end = (Math.min(bottom, this.height) * width) | 0;
    for (let line = (Math.max(top, 0) * width) | 0; line < end && from < to; line += width) {
      for (let x = from; x < to; x++) pixels[line + x] = pixel;
    }
  }

  /**
   * Copies a line onto those below it.
   * @param {number} top
   * @param {number} bottom
   */
  stretch(top, bottom) {
    for (let y = top + 1; y < Math.min(bottom, this.height); y++) this.#pixels.copyWithin(y * this.width, top * this.width, (top + 1) * this.width);
  }

  /** @param {CanvasRenderingContext2D} context */
  show(context) {
    context.putImageData(this.#image, 0, this.#top, 0, 0, this.width, this.height);
  }
}
