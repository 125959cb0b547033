// Builds elements. Text only ever becomes a text node, and the page's policy forbids HTML from strings.
import { shorten } from "./format.js";

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number | boolean | ((event: any) => void) | undefined>} [attributes] a function listens for the event of its name
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (name === "style") element.style.cssText = String(value);
    else if (value !== false && value !== undefined) element.setAttribute(name, String(value));
  }
  return fill(element, ...children);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.filter((child) => child !== false && child !== null && child !== undefined));
  return element;
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/**
 * @param {string} symbol
 * @param {string} label
 * @param {() => void} click
 */
export const iconButton = (symbol, label, click) => h("button", { class: "quiet", "aria-label": label, title: label, click }, symbol);

/**
 * @param {string} title
 * @param {Child[]} content
 */
export function showDialog(title, ...content) {
  const dialog = h("dialog", { "aria-label": title, closedby: "any", close: () => dialog.remove() });
  fill(dialog, h("header", {}, h("h2", {}, title), iconButton("✕", "Close", () => dialog.close())), ...content);
  document.body.append(dialog);
  dialog.showModal();
}

/**
 * A button that shows all of a name, if it takes more than the given room.
 * @param {string} name
 * @param {number} letters
 */
export function wholeNameButton(name, letters) {
  const click = (/** @type {Event} */ event) => {
    event.stopPropagation();
    showDialog("Whole name", h("pre", { tabindex: 0 }, name));
  };
  return shorten(name, letters) !== name && h("button", { class: "more", "aria-label": "Show the whole name", title: "Show the whole name", click }, "⋯");
}

/** @param {KeyboardEvent} event */
export function isShortcut(event) {
  const typing = event.target instanceof Element && event.target.closest("input, dialog");
  return !typing && !event.ctrlKey && !event.metaKey && !event.altKey && !event.defaultPrevented;
}

/**
 * @param {Element} element
 * @param {AbortSignal} signal
 * @param {() => void} resized
 */
export function onResize(element, signal, resized) {
  // Waiting for a frame lets the callback change the layout.
  const observer = new ResizeObserver(() => requestAnimationFrame(() => signal.aborted || resized()));
  observer.observe(element);
  signal.addEventListener("abort", () => observer.disconnect());
}
