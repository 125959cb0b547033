// Hue tells the kind of event, in hues that stay apart under the common colour deficiencies, and the shade
// tells names apart. All are light enough for dark text. A failure is marked by shape as well.
/** @import {Label} from "../types.js" */
import { pixelOf } from "./raster.js";

/** @type {Record<string, number[]>} */
const SHADES = {
  kernel: [0x6aaef0, 0x8cc8fa, 0x58c2c9, 0x86d9cf, 0x7f9ff0, 0xa9c4ff],
  copy: [0xf0a732],
  fill: [0xf2d478],
  call: [0xaab6c8, 0xc3ccd9, 0x97a6bd],
  wait: [0xd8c9a8],
  range: [0xc9aee8, 0xe5b2d8, 0xb7a6ee, 0xdcc3f2, 0xf0bfcf],
  failure: [0xf47d5c],
  other: [0xb5b04f],
};

/** @param {Label} label */
function shadeOf({ name, kind, error }) {
  const family = error ? "failure" : kind === "call" && /Synchronize|Finish|WaitFor/.test(name) ? "wait" : kind;
  const shades = Object.hasOwn(SHADES, family) ? SHADES[family] : SHADES.other;
  let hash = 0;
  for (let i = 0; i < Math.min(name.length, 200); i++) hash = (hash * 31 + name.charCodeAt(i)) % 65521;
  const shade = shades[hash % shades.length];
  return pixelOf(shade >> 16, (shade >> 8) & 0xff, shade & 0xff);
}

/** @param {Label & {pixel?: number}} label */
export const colourOf = (label) => (label.pixel ??= shadeOf(label));

export const LABEL_INK = "#10151c";

const ROLES = /** @type {const} */ (["surface", "raised", "line", "ink", "muted", "accent", "bad", "computing", "memory"]);

/** @typedef {Record<typeof ROLES[number], string> & {font: string, mono: string, pixels: Record<typeof ROLES[number], number>}} Theme */

/** Reads the style sheet's colours, for a canvas. */
export function readTheme() {
  const probe = document.body.appendChild(document.createElement("i"));
  const colours = ROLES.map((role) => {
    probe.style.color = `var(--${role})`;
    return [role, getComputedStyle(probe).color];
  });
  const pixels = colours.map(([role, colour]) => {
    const [red, green, blue] = colour.split(/\D+/).slice(1).map(Number);
    return [role, pixelOf(red, green, blue)];
  });
  const style = getComputedStyle(probe);
  const fonts = { font: `11px ${style.fontFamily}`, mono: `11px ${style.getPropertyValue("--mono")}` };
  probe.remove();
  return /** @type {Theme} */ ({ ...Object.fromEntries(colours), ...fonts, pixels: Object.fromEntries(pixels) });
}

/**
 * Gives a canvas one pixel for each of the screen's, and returns its context, in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 */
export function sharpContext(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((size) => Math.max(Math.round(size * devicePixelRatio), 1));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { alpha: false, willReadFrequently: true }));
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.textBaseline = "middle";
  return context;
}
