/** @import {DeviceUse, Explanation, Run, Source, Summary, Timed} from "./types.js" */
import { getJSON, stream } from "./api.js";
import { card, findingEntry } from "./cards.js";
import { fill, h, wholeNameButton } from "./dom.js";
import { NO_VALUE, count, counted, duration, percent, shorten } from "./format.js";
import { linkTo } from "./location.js";
import { Task } from "./task.js";

const SHOWN_INCIDENTS = 3;

/** @param {Source} source */
function outcome({ exit, duration_ns, command, events, lost, host, start, path }) {
  const time = duration(duration_ns);
  let [mood, title] = ["unknown", `Recorded for ${time}; the end was not seen`];
  if (exit?.signal) [mood, title] = ["bad", `Killed by ${exit.signal} after ${time}`];
  else if (exit) [mood, title] = exit.code ? ["bad", `Exited with ${exit.code} after ${time}`] : ["good", `Finished in ${time}`];
  const facts = [counted(events, "event"), `${count(lost)} lost`, host.name, new Date(start).toLocaleString(), path];
  return h("section", { class: `outcome ${mood}` }, h("h1", {}, title), h("code", {}, command.join(" ")),
    h("p", { class: "muted" }, facts.filter(Boolean).join(" · ")));
}

/** @param {DeviceUse} use */
function deviceEntry(use) {
  const parts = [
    { style: "computing", label: "Kernels", ns: use.computing_ns },
    { style: "copying", label: "Copying", ns: use.busy_ns - use.computing_ns },
    { style: "idle", label: "Idle", ns: use.span_ns - use.busy_ns },
  ];
  return h("div", { class: "device" },
    h("h3", {}, use.name, " ", h("span", { class: "muted" }, `${use.device} · pid ${use.pid} · ${duration(use.span_ns)} from first work to last`)),
    h("div", { class: "shares" }, ...parts.map(({ style, ns }) => h("i", { class: style, style: `flex-grow: ${ns}` }))),
    h("p", { class: "legend" }, ...parts.map(({ style, label, ns }) =>
      h("span", {}, h("i", { class: style }), `${label} `, h("b", {}, percent(ns / use.span_ns)), ` ${duration(ns)}`))));
}

/**
 * @param {string} page
 * @param {Timed[]} rows
 * @param {number} letters
 */
function topTable(page, rows, letters) {
  if (rows.length === 0) return [];
  const line = (/** @type {Timed} */ row) =>
    h("tr", {},
      h("td", { class: "name" }, h("a", { href: linkTo(page, { flat: true, name: row.name }) }, shorten(row.name, letters)), wholeNameButton(row.name, letters)),
      h("td", {}, count(row.count)),
      h("td", {}, row.timed ? duration(row.total_ns) : NO_VALUE),
      h("td", { class: "share", style: `--share: ${row.share}` }, row.timed ? percent(row.share) : NO_VALUE));
  const headings = h("tr", {}, h("th", { class: "name" }, "Name"), ...["Count", "Total", "Share"].map((title) => h("th", {}, title)));
  return [h("table", {}, h("thead", {}, headings), h("tbody", {}, ...rows.map(line))), h("a", { class: "onward", href: linkTo(page, {}) }, `All ${page} →`)];
}

/**
 * @param {Run} run
 * @param {URLSearchParams} _
 * @param {AbortSignal} signal
 */
export function summaryPage(run, _, signal) {
  const task = new Task(signal);
  const [changing, tops] = [h("div", { class: "cards" }), h("div", { class: "cards" })];
  void task.run((stop) => stream("summary", {}, stop, (/** @type {Summary} */ summary) => {
    task.progress(summary.progress);
    fill(changing, card("Findings", summary.findings.map(findingEntry)),
      card(`Where the GPU’s time went${summary.progress < 1 ? " (an estimate so far)" : ""}`, summary.devices.map(deviceEntry)));
    if (tops.childElementCount > 0) return;
    fill(tops, card("Top kernels", topTable("launches", summary.kernels, 90)),
      h("div", { class: "pair" }, card("Top calls", topTable("calls", summary.calls, 28)), card("Transfers", topTable("transfers", summary.transfers, 28))));
  }));

  const [explaining, incidents] = [new Task(signal), h("div", { class: "cards" })];
  void explaining.run(async (stop) => {
    /** @type {Explanation} */
    const { headlines, findings } = await getJSON("explanation", {}, stop);
    const about = (/** @type {number | undefined} */ i) => findings.filter((finding) => finding.incident === i).map(findingEntry);
    const onward = (/** @type {number} */ incident) => h("a", { class: "onward", href: linkTo("crash", { incident }) }, "Stacks and all the facts →");
    fill(incidents, ...headlines.slice(0, SHOWN_INCIDENTS).map((headline, i) => card(headline, [...about(i), onward(i)])), card("Recovered from", about(undefined)));
  });

  const notices = (/** @type {boolean} */ expected) =>
    run.sources.flatMap((source) => source.notices).filter((notice) => Boolean(notice.expected) === expected)
      .map(({ message, fix }) => h("p", { class: expected ? "notice" : "notice warning" }, message, " ", h("span", { class: "muted" }, fix)));
  return h("div", { class: "scrolling" }, h("div", { class: "summary" }, task.element, ...run.sources.map(outcome),
    explaining.element, incidents, card("Missing from this report", notices(false)), changing, tops, card("Left out on purpose", notices(true))));
}
