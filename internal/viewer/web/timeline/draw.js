// Draws the plot: the ruler, the rows, and what lies over them.
/** @import {Canvas} from "./draw-rows.js" */
/** @import {Model} from "./model.js" */
/** @import {TraceEvent} from "../types.js" */
import { duration, moment } from "../format.js";
import { beginRow, drawGraph, drawLoad, drawSpans } from "./draw-rows.js";
import { ID, LEVEL, placesWhere } from "./items.js";
import { LEVEL_HEIGHT, ROW_PADDING, RULER_HEIGHT } from "./layout.js";
import { sharpContext } from "./palette.js";
import { Raster } from "./raster.js";

const TICK_SPACING = 130;

const raster = new Raster();

/** @param {Model["view"]} view */
function ticksOf(view) {
  const least = Math.max((view.span / view.width) * TICK_SPACING, 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const first = Math.ceil(view.from / step);
  return Array.from({ length: Math.floor(view.to / step) - first + 1 }, (_, i) => ({ x: Math.round(view.x((first + i) * step)), text: moment((first + i) * step + 0, step) }));
}

/**
 * @param {HTMLCanvasElement} element
 * @param {Model} model
 */
export function drawPlot(element, model) {
  const { view, layout, theme, loader } = model;
  const context = sharpContext(element);
  const canvas = { context, raster, theme, view, highlight: model.search.trim().toLowerCase() };
  const ticks = ticksOf(view);
  const paint = (/** @type {string} */ colour, /** @type {number} */ top, /** @type {number} */ height) => {
    context.fillStyle = colour;
    context.fillRect(0, top, view.width + 1, height);
  };
  const listEnd = Math.max(layout.scrollTop + layout.listHeight - layout.scroll - 1, 0);
  paint(theme.surface, listEnd, Math.max(layout.height + 1 - listEnd, 0));

  const gridLines = ticks.map(({ x }) => x);
  for (const band of layout.inSight()) {
    const [{ style }, row] = [layout.rows[band.id], loader.rows.get(band.id)];
    if (style === "blank") beginRow(canvas, band, theme.pixels.raised, []);
    else beginRow(canvas, band, theme.pixels.surface, gridLines);
    if (!row) raster.show(context);
    else if (style === "load") drawLoad(canvas, band, row.items, theme.pixels.computing);
    else if (style === "bytes" || style === "readings") drawGraph(canvas, band, row.items, style);
    else drawSpans(canvas, band, row);
  }
  if (layout.pinned.length > 0) paint(theme.muted, layout.scrollTop - 1, 1);
  drawSelection(canvas, model);

  paint(theme.surface, 0, RULER_HEIGHT);
  paint(theme.line, RULER_HEIGHT - 1, 1);
  context.font = theme.font;
  context.fillStyle = theme.muted;
  const badge = model.span ? view.x((Math.max(model.span.from, view.from) + Math.min(model.span.to, view.to)) / 2) : -Infinity;
  for (const { x, text } of ticks) {
    context.fillRect(x, RULER_HEIGHT - 7, 1, 6);
    if (x > badge + 35 || x + context.measureText(text).width < badge - 40) context.fillText(text, x + 4, RULER_HEIGHT / 2);
  }
  drawEndings(canvas, model);
  drawSpan(canvas, model);
}

/**
 * @param {Canvas} canvas
 * @param {string} text
 * @param {number} centre
 * @param {string} colour
 */
function drawBadge({ context, theme, view }, text, centre, colour) {
  const width = context.measureText(text).width + 12;
  const left = Math.min(Math.max(centre - width / 2, 0), view.width - width);
  context.fillStyle = colour;
  context.beginPath();
  context.roundRect(left, 4, width, RULER_HEIGHT - 9, 4);
  context.fill();
  context.fillStyle = theme.surface;
  context.fillText(text, left + 6, RULER_HEIGHT / 2);
}

/**
 * @param {Canvas} canvas
 * @param {Model} model
 */
function drawEndings(canvas, { run, view, layout, theme }) {
  for (const { exit, offset_ns, duration_ns } of run.sources) {
    const x = Math.round(view.x(offset_ns + duration_ns));
    if (!exit?.code || x < 0 || x > view.width) continue;
    canvas.context.fillStyle = theme.bad;
    canvas.context.fillRect(x - 1, RULER_HEIGHT - 6, 2, layout.height);
    drawBadge(canvas, exit.signal ?? `exit ${exit.code}`, x, theme.bad);
  }
}

/**
 * @param {Canvas} canvas
 * @param {Model} model
 */
function drawSpan(canvas, { span, view, layout, theme }) {
  if (!span || span.to < view.from || span.from > view.to) return;
  const { context } = canvas;
  const [left, right] = [Math.max(view.x(span.from), -2), Math.min(view.x(span.to), view.width + 2)];
  context.fillStyle = theme.accent;
  context.globalAlpha = 0.13;
  context.fillRect(left, 0, right - left, layout.height);
  context.globalAlpha = 1;
  for (const x of [left, right]) context.fillRect(Math.round(x), 0, 1, layout.height);
  drawBadge(canvas, duration(span.to - span.from), (left + right) / 2, theme.accent);
}

/**
 * @param {Model} model
 * @param {TraceEvent} event
 */
function boxOf(model, event) {
  const { view, layout, loader } = model;
  const band = layout.place(layout.rowOf(event.lane));
  if (!band) return undefined;
  const items = (layout.rows[band.id].style === "spans" && loader.rows.get(band.id)?.items) || new Float64Array();
  const level = items[placesWhere(items, (at) => items[at + ID] === event.id)[0] + LEVEL] ?? 0;
  const [left, right] = [event.start_ns, model.endOf(event)].map((time) => Math.min(Math.max(view.x(time), -1e4), 1e4));
  return { left, width: Math.max(right - left, 1), top: band.top + ROW_PADDING + level * LEVEL_HEIGHT, height: LEVEL_HEIGHT - 1 };
}

/**
 * Outlines the selected event, and draws an arrow from each call to its work.
 * @param {Canvas} canvas
 * @param {Model} model
 */
function drawSelection({ context, theme }, model) {
  const { selected } = model;
  const own = selected && boxOf(model, selected);
  if (!own) return;
  context.strokeStyle = context.fillStyle = theme.ink;
  for (const other of selected.linked.filter(({ kind }) => ["call", "kernel", "copy", "fill"].includes(kind))) {
    const box = boxOf(model, other);
    if (!box) continue;
    const [call, work] = other.kind === "call" ? [box, own] : [own, box];
    const [fromX, toX, up] = [call.left + Math.min(call.width / 2, 8), work.left + Math.min(work.width / 2, 8), work.top < call.top];
    const [fromY, toY, tip] = up ? [call.top, work.top + work.height, 7] : [call.top + call.height, work.top, -7];
    context.lineWidth = 1.25;
    context.strokeRect(box.left, box.top, box.width, box.height);
    context.beginPath();
    context.moveTo(fromX, fromY);
    context.bezierCurveTo(fromX, (fromY + toY) / 2, toX, (fromY + toY) / 2, toX, toY + tip);
    context.stroke();
    context.beginPath();
    context.moveTo(toX, toY);
    context.lineTo(toX - 4, toY + tip);
    context.lineTo(toX + 4, toY + tip);
    context.fill();
  }
  context.lineWidth = 2;
  context.strokeRect(own.left - 0.5, own.top - 0.5, own.width + 1, own.height + 1);
  context.lineWidth = 1;
}
