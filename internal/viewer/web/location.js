// The view lives in the address, after the #: a page's name, and that page's settings.
/** @import {Query} from "./types.js" */
import { encode } from "./api.js";

// A gesture makes one step of history, once it has rested this long.
const REST_MS = 250;

/** @type {Map<string, string>} */
const lastSeen = new Map();
let pending = "";
let timer = 0;

export function here() {
  const [page, query] = location.hash.slice(1).split(/\?(.*)/s);
  return { page, settings: new URLSearchParams(query) };
}

/**
 * @param {string} page
 * @param {Query} settings
 */
export const linkTo = (page, settings) => `#${page}?${encode(settings)}`.replace(/\?$/, "");

/** @param {string} page */
export const lastLinkTo = (page) => lastSeen.get(page) ?? linkTo(page, {});

function flush() {
  clearTimeout(timer);
  if (pending && pending !== location.hash) history.pushState(null, "", pending);
  pending = "";
}

/**
 * Records the view that a page has moved to by itself.
 * @param {string} page
 * @param {Query} settings
 */
export function remember(page, settings) {
  pending = linkTo(page, settings);
  lastSeen.set(page, pending);
  clearTimeout(timer);
  timer = setTimeout(flush, REST_MS);
}

/** @param {string} link */
export function go(link) {
  flush();
  location.hash = link;
}

/** @param {() => void} show called now, and whenever a link or the history changes the address */
export function follow(show) {
  const arrive = () => {
    clearTimeout(timer);
    pending = "";
    lastSeen.set(here().page, location.hash);
    show();
  };
  addEventListener("hashchange", arrive);
  addEventListener("click", flush, { capture: true });
  arrive();
}

/**
 * @param {URLSearchParams} settings
 * @param {string} name
 */
export function wholeNumber(settings, name) {
  const number = Number(settings.get(name) || NaN);
  return Number.isSafeInteger(number) ? number : null;
}
