// Draws rows: shapes into the raster, and then words and flags onto the canvas.
/** @import {RowItems} from "./items.js" */
/** @import {Theme} from "./palette.js" */
/** @import {Raster} from "./raster.js" */
import { bytes, shorten } from "../format.js";
import { BUSY, COUNT, END, FAILED, FLAGS, ID, LABEL, LEVEL, START, STRIDE, UNFINISHED, UNTIMED, placesWhere } from "./items.js";
import { LEVEL_HEIGHT, ROW_PADDING } from "./layout.js";
import { LABEL_INK, colourOf } from "./palette.js";
import { blend } from "./raster.js";

/**
 * @typedef {object} Canvas
 * @property {CanvasRenderingContext2D} context
 * @property {Raster} raster
 * @property {Theme} theme
 * @property {{from: number, span: number, width: number}} view
 * @property {string} [highlight] in lower case; names that lack it are dimmed
 */

/** @typedef {{top: number, height: number}} Band */

/** @param {number} length in CSS pixels */
const onScreen = (length) => Math.round(length * devicePixelRatio);

/**
 * Starts a row with its ground, its grid lines and the line under it.
 * @param {Canvas} canvas
 * @param {Band} band
 * @param {number} ground
 * @param {number[]} gridLines
 */
export function beginRow({ context, raster, theme }, band, ground, gridLines) {
  raster.begin(context.canvas, band);
  raster.fill(0, raster.width, 0, 1, ground);
  for (const x of gridLines) raster.fill(onScreen(x), onScreen(x) + 1, 0, 1, theme.pixels.line);
  raster.stretch(0, raster.height);
  raster.fill(0, raster.width, raster.height - onScreen(1), raster.height, theme.pixels.line);
}

/**
 * Where events are merged, the fainter the idler.
 * @param {Canvas} canvas
 * @param {Band} band
 * @param {RowItems} row
 */
export function drawSpans(canvas, { top, height }, row) {
  const { raster, view, theme, highlight } = canvas;
  const { items, labels } = row;
  const lineOf = Array.from({ length: (height - 2 * ROW_PADDING) / LEVEL_HEIGHT }, (_, level) => onScreen(ROW_PADDING + level * LEVEL_HEIGHT));
  const dimmed = highlight ? labels.map(({ name, error = "" }) => !`${name}\n${error}`.toLowerCase().includes(highlight)) : [];
  const [scale, thinnest] = [raster.width / view.span, Math.ceil(devicePixelRatio)];
  for (let at = 0; at < items.length; at += STRIDE) {
    const left = Math.floor((items[at + START] - view.from) * scale);
    const single = items[at + COUNT] === 1;
    let right = Math.max(Math.floor((items[at + END] - view.from) * scale + (single ? 0 : 0.5)), left + thinnest);
    if (single && right - left > thinnest + 1) right -= 1;
    const busy = single ? 1 : Math.min(items[at + BUSY] / Math.max(items[at + END] - items[at + START], 1), 1);
    const opacity = highlight && dimmed[items[at + LABEL]] ? 0.2 : items[at + FLAGS] & UNFINISHED ? 0.6 : 0.5 + busy / 2;
    const line = lineOf[items[at + LEVEL]];
    raster.fill(left, right, line, line + 1, blend(colourOf(labels[items[at + LABEL]]), theme.pixels.surface, opacity));
  }
  for (const line of lineOf) raster.stretch(line, line + onScreen(LEVEL_HEIGHT - 1));
  raster.show(canvas.context);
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
  const [letter, scale] = [context.measureText("m").width, view.width / view.span];
  for (let at = 0; at < items.length; at += STRIDE) {
    if (items[at + COUNT] > 1) continue;
    const left = Math.max((items[at + START] - view.from) * scale, 0) + 4;
    const room = Math.min((items[at + END] - view.from) * scale, view.width) - 3 - left;
    if (room < 4 * letter) continue;
    const { name } = labels[items[at + LABEL]];
    const text = items[at + FLAGS] & UNFINISHED ? `${name} (never ended)` : name;
    context.fillStyle = dimmed[items[at + LABEL]] ? theme.muted : items[at + FLAGS] & UNFINISHED ? theme.ink : LABEL_INK;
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
    const [x, y] = [((items[at + START] - view.from) / view.span) * view.width, top + items[at + LEVEL] * LEVEL_HEIGHT + 0.5];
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
 * @param {number} pixel
 */
export function drawLoad(canvas, { top, height }, items, pixel) {
  const { raster, view } = canvas;
  const thin = onScreen(1); // reading devicePixelRatio is slow
  const [bottom, room, scale] = [raster.height - thin, onScreen(height - ROW_PADDING - 1), raster.width / view.span];
  for (let at = 0; at < items.length; at += STRIDE) {
    const tall = Math.max(Math.round((items[at + BUSY] / (items[at + END] - items[at + START])) * room), thin);
    const left = Math.round((items[at + START] - view.from) * scale);
    raster.fill(left, Math.max(Math.round((items[at + END] - view.from) * scale), left + 1), bottom - tall, bottom, pixel);
  }
  raster.show(canvas.context);
  drawFlags(canvas, top, items);
}

/**
 * @param {string} style
 * @param {number} value
 */
export const graphValue = (style, value) => (style === "bytes" ? bytes(value) : String(Number(value.toPrecision(4))));

/** @param {Float64Array} items */
function rangeOf(items) {
  let [least, most] = [0, -Infinity];
  for (let at = 0; at < items.length; at += STRIDE) {
    if (Number.isFinite(items[at + BUSY])) least = Math.min(least, items[at + BUSY]);
    if (Number.isFinite(items[at + ID])) most = Math.max(most, items[at + ID]);
  }
  return { least, most };
}

/**
 * A level holds until the next change. A reading that is no number leaves a gap.
 * @param {Canvas} canvas
 * @param {Band} band
 * @param {Float64Array} items
 * @param {string} style
 */
export function drawGraph({ context, raster, view, theme }, { top, height }, items, style) {
  const { least, most } = rangeOf(items);
  const [bottom, room, thin] = [raster.height - onScreen(1), onScreen(height - 2 * ROW_PADDING), onScreen(1)];
  const y = (/** @type {number} */ value) => Math.round(bottom - thin - ((value - least) / (most - least || 1)) * room);
  const x = (/** @type {number} */ at) => (at < items.length ? Math.round(((items[at + START] - view.from) / view.span) * raster.width) : raster.width);
  const wash = blend(theme.pixels.memory, theme.pixels.surface, 0.28);
  for (let at = 0; at < items.length; at += STRIDE) {
    if (!Number.isFinite(items[at + BUSY] + items[at + ID])) continue;
    const left = x(at);
    const right = x(at + STRIDE);
    const level = y(items[at + BUSY]);
    const peak = y(items[at + ID]);
    const edge = right - left > 2 * thin ? level : peak;
    raster.fill(left, right, level, bottom, wash);
    raster.fill(left, Math.min(right, left + 2 * thin), peak, level, wash);
    raster.fill(left, right, edge, edge + thin, theme.pixels.memory);
  }
  raster.show(context);
  if (most === -Infinity) return;
  context.font = theme.font;
  const label = `peak ${graphValue(style, most)}`;
  context.fillStyle = theme.surface;
  context.fillRect(3, top + height - 17, context.measureText(label).width + 8, 14);
  context.fillStyle = theme.muted;
  context.fillText(label, 7, top + height - 9.5);
}
