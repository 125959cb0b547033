/** Stands where nothing was measured, which is not the same as zero. */
export const NO_VALUE = "–";

const TIME_UNITS = ["ns", "µs", "ms", "s"];
const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
const grouped = new Intl.NumberFormat("en");

/**
 * Gives three significant digits.
 * @param {number} value
 * @param {string[]} units
 * @param {number} step
 */
function scaled(value, units, step) {
  let unit = 0;
  for (; Math.abs(value) >= 999.5 && unit < units.length - 1; unit++) value /= step;
  const decimals = unit === 0 || Math.abs(value) >= 99.95 ? 0 : Math.abs(value) >= 9.995 ? 1 : 2;
  return `${value.toFixed(decimals)} ${units[unit]}`;
}

/** @param {number | null} ns */
export const duration = (ns) => (ns === null ? NO_VALUE : scaled(ns, TIME_UNITS, 1000));

/** @param {number} size */
export const bytes = (size) => scaled(size, BYTE_UNITS, 1024);

/** @param {number} number */
export const count = (number) => grouped.format(number);

/**
 * @param {number} number
 * @param {string} one
 */
export const counted = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;

/** @param {number} fraction */
export const percent = (fraction) => `${(100 * fraction).toFixed(1)}%`;

/**
 * A moment of the run in seconds, with as many groups of digits as the step needs.
 * @param {number} ns
 */
export function moment(ns, step = 1) {
  const decimals = Math.min(Math.max(9 - Math.floor(Math.log10(step) + 1e-9), 0), 9);
  return `${(ns / 1e9).toFixed(decimals).replace(/(?<=\.(?:\d{3})+)(?=\d)/g, "\u202f")} s`;
}

/** @param {number[]} size */
export const dimensions = (size) => (size[0] ? size.join("×").replace(/(×1)+$/, "") : "");

/**
 * @param {string} name
 * @param {number} from the depth at which template arguments give way to "…"
 */
function elideTemplates(name, from) {
  let kept = "";
  let depth = 0;
  for (const letter of name) {
    if (letter === ">" && depth > 0) depth--;
    if (depth < from) kept += letter;
    if (letter === "<" && ++depth === from) kept += "…";
  }
  return depth > 0 ? name : kept;
}

/** @type {Map<string, string[]>} */
const knownForms = new Map();

/**
 * A C++ name loses its namespaces, then the parameters of functions named in it, and then its template arguments from the inside out.
 * @param {string} name
 */
function shorterForms(name) {
  let forms = knownForms.get(name);
  if (!forms) {
    const plain = name.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, "\ufffd");
    const local = plain.replace(/(?:\b\w+|\(anonymous namespace\))::/g, "");
    const brief = local.includes("<") ? local.replace(/(::)?\{lambda\([^()]*\)#\d+\}/g, " λ").replace(/\([^()]+\)/g, "()").replaceAll(" >", ">") : local;
    forms = [plain, local, brief, ...[4, 3, 2, 1].map((depth) => elideTemplates(brief, depth))];
    if (knownForms.size > 5000) knownForms.clear();
    knownForms.set(name, forms);
  }
  return forms;
}

/**
 * @param {string} name
 * @param {number} letters
 */
export function shorten(name, letters) {
  const forms = shorterForms(name);
  const fitting = forms.findIndex((form) => form.length <= letters);
  // A form that leaves most of the room empty has lost what tells one template's kernels apart.
  if (fitting >= 0 && (fitting < 3 || forms[fitting].length > letters * 0.6)) return forms[fitting];
  return `${forms.at(fitting < 0 ? -1 : fitting - 1)?.slice(0, Math.max(letters - 1, 0))}…`;
}
