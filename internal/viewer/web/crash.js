/** @import {Explanation, Incident, Run, Stack, StackFrame} from "./types.js" */
/** @import {Child} from "./dom.js" */
import { getJSON } from "./api.js";
import { card, findingEntry } from "./cards.js";
import { fill, h, wholeNameButton } from "./dom.js";
import { counted, moment, shorten } from "./format.js";
import { linkTo, wholeNumber } from "./location.js";
import { Task } from "./task.js";

const NAME_LETTERS = 60;

/** @param {Child[][]} rows */
const table = (rows) => (rows.length > 0 ? [h("table", { class: "facts" }, h("tbody", {}, ...rows.map((cells) => h("tr", {}, ...cells.map((cell) => h("td", {}, cell))))))] : []);

/** @param {Child} text */
const muted = (text) => h("span", { class: "muted" }, text);

/**
 * A run of one frame, as a recursion has, takes one row.
 * @param {StackFrame[]} [frames]
 */
function framesTable(frames = []) {
  /** @type {{frame: StackFrame, number: number, times: number}[]} */
  const runs = [];
  let number = 0;
  for (const frame of frames) {
    const last = runs.at(-1)?.frame;
    if (!last || last.address !== frame.address || last.function !== frame.function || last.line !== frame.line) runs.push({ frame, number, times: 0 });
    runs[runs.length - 1].times += 1 + (frame.skipped ?? 0);
    number += 1 + (frame.skipped ?? 0);
  }
  return table(runs.map(({ frame, number: first, times }) => {
    const note = times > 1 ? counted(times, "frame") : frame.inlined ? "inlined" : frame.interrupted ? "signal handled here" : frame.found === "frame pointer" && "not sure";
    const name = frame.function ?? "";
    return [muted(`#${first}`), h("span", {}, shorten(name, NAME_LETTERS) || muted("no name"), wholeNameButton(name, NAME_LETTERS), " ", note && h("span", { class: "tag" }, note)),
      frame.line ? `${frame.file}:${frame.line}` : "", muted(frame.module ? `${frame.module}+${frame.offset}` : frame.address)];
  }));
}

/** @param {Stack} stack */
const stackParts = ({ frames, script_frames, cut }) =>
  [...framesTable(frames), cut && h("p", { class: "notice warning" }, `Cut short: ${cut}.`), script_frames && h("h3", {}, "In Python"), ...framesTable(script_frames)];

/** @param {Stack} stack */
const threadTitle = ({ tid, name }) => `Thread ${tid || ""} ${name ?? ""}`;

/**
 * Its content is built when it is first opened.
 * @param {Child} title
 * @param {() => Child[]} build
 */
function folded(title, build) {
  const details = h("details", { toggle: () => details.childElementCount === 1 && details.append(h("div", {}, ...build())) }, h("summary", {}, title));
  return details;
}

/** @param {Incident} incident */
function factCards({ kind, frames, threads = [], last_calls = [], stderr, registers = {}, modules = [], environment = {} }) {
  const onDevice = kind.startsWith("gpu-");
  const others = threads.slice(onDevice ? 0 : 1);
  const innermost = (/** @type {Stack} */ stack) => shorten(stack.frames.find((frame) => frame.function)?.function ?? "", NAME_LETTERS);
  /** @type {[string, Child[][]][]} */
  const lists = [
    ["Registers", Object.entries(registers)],
    ["Modules, in load order", modules.map((m) => [m.name, m.version, m.path, muted(m.base)])],
    ["Environment", Object.entries(environment)],
  ];
  return [
    onDevice ? card("On the GPU", framesTable(frames)) : threads.length > 0 && card(threadTitle(threads[0]), stackParts(threads[0])),
    card("Last GPU calls", last_calls.flatMap(({ tid, calls }) => [h("h3", {}, `Thread ${tid}`), ...table(calls.map((call) =>
      [muted(moment(call.time_ns, 1000)), call.name, shorten(call.kernel ?? "", NAME_LETTERS), h("b", { class: "bad" }, call.error ?? (call.unfinished && "in progress"))]))])),
    card("Standard error", stderr ? [h("pre", {}, stderr.join("\n"))] : []),
    card(onDevice ? "On the CPU" : "Other threads", others.map((stack) => folded(h("span", {}, threadTitle(stack), " ", muted(innermost(stack))), () => stackParts(stack)))),
    card("The process", lists.filter(([, rows]) => rows.length > 0).map(([title, rows]) => folded(h("span", {}, title, " ", muted(String(rows.length))), () => table(rows)))),
  ];
}

/**
 * @param {Run} _
 * @param {URLSearchParams} settings
 * @param {AbortSignal} signal
 */
export function crashPage(_, settings, signal) {
  const [task, content] = [new Task(signal), h("div", { class: "cards", "aria-busy": "true" })];
  void task.run(async (stop) => {
    /** @type {Explanation} */
    const { incidents, findings, headlines } = await getJSON("explanation", {}, stop).finally(() => (content.ariaBusy = "false"));
    if (incidents.length === 0) return void fill(content, h("p", { class: "muted empty" }, "No crash, fault or hang was recorded."));
    const chosen = Math.min(Math.max(wholeNumber(settings, "incident") ?? 0, 0), incidents.length - 1);
    const { name, reason, pid, phase, device } = incidents[chosen];
    const facts = [name, reason, pid && `pid ${pid}`, phase && `phase: ${phase}`, device];
    const choice = (/** @type {string} */ headline, /** @type {number} */ incident) =>
      h("p", {}, incident === chosen ? h("b", {}, headline) : h("a", { href: linkTo("crash", { incident }) }, headline));
    fill(content, h("section", { class: "outcome bad" }, h("h1", {}, headlines[chosen]), h("p", { class: "muted" }, facts.filter(Boolean).join(" · "))),
      incidents.length > 1 && card(counted(incidents.length, "incident"), headlines.map(choice)),
      card("Findings", findings.filter((finding) => finding.incident === chosen).map(findingEntry)), ...factCards(incidents[chosen]));
  });
  return h("div", { class: "scrolling" }, h("div", { class: "summary" }, task.element, content));
}
