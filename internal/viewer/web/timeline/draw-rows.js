// Draws what is inside rows.
/** @import {RowItems} from "./items.js" */
/** @import {Theme} from "./palette.js" */
/** @import {Label} from "../types.js" */
import { bytes, shorten } from "../format.js";
import { BUSY, COUNT, END, FAILED, FLAGS, ID, LABEL, LEVEL, START, STRIDE, UNFINISHED, UNTIMED, placesWhere } from "./items.js";
import { LEVEL_HEIGHT, ROW_PADDING } from "./layout.js";
import { LABEL_INK, colourOf } from "./palette.js";

/**
 * @typedef {object} Canvas
 * @property {CanvasRenderingContext2D} context
 * @property {Theme} theme
 * @property {{width: number, x: (time: number) => number}} view
 * @property {string} [highlight] in lower case; names that lack it are dimmed
 */

/** @typedef {{top: number, height: number}} Band */

const strips = new OffscreenCanvas(1, 1);
const stripContext = /** @type {OffscreenCanvasRenderingContext2D} */ (strips.getContext("2d", { willReadFrequently: true }));

/** @type {WeakMap<Label, number>} */
const pixelValues = new WeakMap();

/** @param {Label} label */
function pixelOf(label) {
  let pixel = pixelValues.get(label);
  if (pixel === undefined) {
    const colour = colourOf(label);
    pixelValues.set(label, (pixel = (colour >> 16) | (colour & 0xff00) | ((colour & 0xff) << 16)));
  }
  return pixel;
}

/**
 * Each level is painted as one line of pixels and then stretched, which is many times faster than a
 * rectangle for each item. Where events are merged, the fainter the idler.
 * @param {Canvas} canvas
 * @param {Band} band
 * @param {RowItems} row
 */
export function drawSpans(canvas, { top, height }, row) {
  const { context, view, highlight } = canvas;
  const { items, labels } = row;
  const [width, levels] = [Math.ceil(view.width * devicePixelRatio), Math.round((height - 2 * ROW_PADDING) / LEVEL_HEIGHT)];
  const image = new ImageData(width, levels);
  const pixels = new Uint32Array(image.data.buffer);
  const dimmed = highlight ? labels.map(({ name, error = "" }) => !`${name}\n${error}`.toLowerCase().includes(highlight)) : [];
  const thinnest = Math.ceil(devicePixelRatio);
  for (let at = 0; at < items.length; at += STRIDE) {
    const left = Math.floor(view.x(items[at + START]) * devicePixelRatio);
    let right = Math.max(Math.round(view.x(items[at + END]) * devicePixelRatio), left + thinnest);
    if (right <= 0 || left >= width) continue;
    const single = items[at + COUNT] === 1;
    if (single && right - left > thinnest + 1) right -= 1;
    const busy = single ? 1 : Math.min(items[at + BUSY] / Math.max(items[at + END] - items[at + START], 1), 1);
    const alpha = dimmed[items[at + LABEL]] ? 50 : items[at + FLAGS] & UNFINISHED ? 150 : 130 + 125 * busy;
    const line = items[at + LEVEL] * width;
    pixels.fill((alpha << 24) | pixelOf(labels[items[at + LABEL]]), line + Math.max(left, 0), line + Math.min(right, width));
  }
  if (strips.width < width || strips.height < levels) Object.assign(strips, { width, height: Math.max(levels, strips.height) });
  stripContext.putImageData(image, 0, 0);
  context.imageSmoothingEnabled = false;
  for (let level = 0; level < levels; level++) {
    context.drawImage(strips, 0, level, width, 1, 0, top + ROW_PADDING + level * LEVEL_HEIGHT, width / devicePixelRatio, LEVEL_HEIGHT - 1);
  }
  drawNames(canvas, top, row, dimmed);
  drawFlags(canvas, top, items);
}

/**
 * @param {Canvas} canvas
 * @param {number} top
 * @param {RowItems} row
 * @param {boolean[]} dimmed
 */
function drawNames({ context, view, theme }, top, { items, labels }, dimmed) {
  context.font = theme.mono;
  const letter = context.measureText("m").width;
  for (let at = 0; at < items.length; at += STRIDE) {
    const left = Math.max(view.x(items[at + START]), 0) + 4;
    const room = Math.min(view.x(items[at + END]), view.width) - 3 - left;
    if (room < 4 * letter || items[at + COUNT] > 1) continue;
    const { name } = labels[items[at + LABEL]];
    const text = items[at + FLAGS] & UNFINISHED ? `${name} (never ended)` : name;
    context.fillStyle = dimmed[items[at + LABEL]] ? theme.muted : LABEL_INK;
    context.fillText(shorten(text, Math.min(Math.floor(room / letter), 160)), left, top + ROW_PADDING + (items[at + LEVEL] + 0.5) * LEVEL_HEIGHT, room);
  }
}

/**
 * A filled triangle marks a failure or a span that never ended, and a hollow one work with no times.
 * @param {Canvas} canvas
 * @param {number} top
 * @param {Float64Array} items
 */
function drawFlags({ context, view, theme }, top, items) {
  context.fillStyle = context.strokeStyle = theme.bad;
  let last = -Infinity;
  for (const at of placesWhere(items, (place) => (items[place + FLAGS] & (FAILED | UNFINISHED | UNTIMED)) !== 0)) {
    const [x, y] = [view.x(items[at + START]), top + items[at + LEVEL] * LEVEL_HEIGHT + 0.5];
    if (x < Math.max(last + 4, -5) || x > view.width + 5) continue;
    last = x;
    context.beginPath();
    context.moveTo(x - 4.5, y);
    context.lineTo(x + 4.5, y);
    context.lineTo(x, y + 7);
    context.closePath();
    if (items[at + FLAGS] & (FAILED | UNFINISHED)) context.fill();
    else context.stroke();
  }
}

/**
 * @param {Canvas} canvas
 * @param {Band} band
 * @param {Float64Array} items
 * @param {string} colour
 */
export function drawLoad(canvas, { top, height }, items, colour) {
  const { context, view } = canvas;
  const [bottom, room] = [top + height - 1, height - ROW_PADDING - 1];
  const snap = (/** @type {number} */ time) => Math.round(Math.min(Math.max(view.x(time), -1), view.width + 1) * devicePixelRatio) / devicePixelRatio;
  context.fillStyle = colour;
  for (let at = 0; at < items.length; at += STRIDE) {
    const tall = Math.max(Math.round((items[at + BUSY] / (items[at + END] - items[at + START])) * room), 1);
    const left = snap(items[at + START]);
    context.fillRect(left, bottom - tall, Math.max(snap(items[at + END]) - left, 1 / devicePixelRatio), tall);
  }
  drawFlags(canvas, top, items);
}

/**
 * @param {string} style
 * @param {number} value
 */
export const graphValue = (style, value) => (style === "bytes" ? bytes(value) : String(Number(value.toPrecision(4))));

/**
 * A level holds until the next change. A reading that is no number leaves a gap.
 * @param {Canvas} canvas
 * @param {Band} band
 * @param {Float64Array} items
 * @param {string} style
 */
export function drawGraph({ context, view, theme }, { top, height }, items, style) {
  const values = items.filter((value, i) => (i % STRIDE === BUSY || i % STRIDE === ID) && Number.isFinite(value));
  if (values.length === 0) return;
  const [least, most] = [values.reduce((a, b) => Math.min(a, b), 0), values.reduce((a, b) => Math.max(a, b))];
  const bottom = top + height - 1;
  const y = (/** @type {number} */ value) => Math.round(bottom - 1 - ((value - least) / (most - least || 1)) * (height - 2 * ROW_PADDING));
  const x = (/** @type {number} */ at) => (at < items.length ? Math.round(Math.min(Math.max(view.x(items[at + START]), -1), view.width)) : view.width);
  context.fillStyle = theme.memory;
  for (let at = 0; at < items.length; at += STRIDE) {
    const [left, level, peak] = [x(at), y(items[at + BUSY]), y(items[at + ID])];
    const width = x(at + STRIDE) - left;
    context.globalAlpha = 0.28;
    context.fillRect(left, level, width, bottom - level);
    context.fillRect(left, peak, Math.min(width, 2), level - peak);
    context.globalAlpha = 1;
    context.fillRect(left, width > 2 ? level : peak, width, 1);
  }
  context.font = theme.font;
  const label = `peak ${graphValue(style, most)}`;
  context.fillStyle = theme.surface;
  context.fillRect(3, bottom - 16, context.measureText(label).width + 8, 14);
  context.fillStyle = theme.muted;
  context.fillText(label, 7, bottom - 8.5);
}
