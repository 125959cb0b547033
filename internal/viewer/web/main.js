/** @import {Run} from "./types.js" */
import { getJSON } from "./api.js";
import { crashPage } from "./crash.js";
import { byId, fill, h, isShortcut } from "./dom.js";
import { showHelp } from "./help.js";
import { follow, go, here, lastLinkTo } from "./location.js";
import { summaryPage } from "./summary.js";
import { tablePage } from "./tables/page.js";
import { messageOf } from "./task.js";
import { timelinePage } from "./timeline/page.js";

/**
 * To add a page, add a line. It is built afresh at each visit, and the signal ends that visit.
 * @type {{name: string, title: string, build: (run: Run, settings: URLSearchParams, signal: AbortSignal) => HTMLElement}[]}
 */
const PAGES = [
  { name: "summary", title: "Summary", build: summaryPage },
  { name: "timeline", title: "Timeline", build: timelinePage },
  { name: "launches", title: "Launches", build: tablePage("launches") },
  { name: "calls", title: "Calls", build: tablePage("calls") },
  { name: "transfers", title: "Transfers", build: tablePage("transfers") },
  { name: "ranges", title: "Ranges", build: tablePage("ranges") },
  { name: "crash", title: "Crash", build: crashPage },
];

/** @param {unknown} error */
function showTrouble(error) {
  fill(byId("trouble"), messageOf(error)).hidden = false;
}

function setUpTheme() {
  const root = document.documentElement;
  root.dataset.theme = localStorage.getItem("theme") ?? "";
  byId("theme").addEventListener("click", () => {
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    localStorage.setItem("theme", (root.dataset.theme = dark ? "light" : "dark"));
    dispatchEvent(new Event("themechange"));
  });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => dispatchEvent(new Event("themechange")));
}

/** @param {Run} run */
function setUpPages(run) {
  const subject = run.sources.map((source) => source.command.join(" ")).join(", ");
  fill(byId("subject"), subject);
  const tabs = PAGES.map(({ name, title }) => h("a", { href: `#${name}`, click: () => void tabs.forEach(aim) }, title));
  const aim = (/** @type {HTMLAnchorElement} */ tab, /** @type {number} */ i) => (tab.href = lastLinkTo(PAGES[i].name));
  fill(byId("pages"), ...tabs);

  let visit = new AbortController();
  follow(() => {
    const { page: name, settings } = here();
    const page = PAGES.find((candidate) => candidate.name === name) ?? PAGES[0];
    visit.abort();
    visit = new AbortController();
    document.title = `${page.title} · ${subject} · gpuscope`;
    tabs.forEach((tab, i) => (tab.ariaCurrent = PAGES[i] === page ? "page" : null));
    byId("trouble").hidden = true;
    try {
      fill(byId("page"), page.build(run, settings, visit.signal));
    } catch (error) {
      fill(byId("page"), h("p", { class: "failure", role: "alert" }, `This page failed: ${messageOf(error)}`));
    }
  });

  addEventListener("keydown", (event) => {
    const page = PAGES[Number(event.key) - 1];
    if (isShortcut(event) && page) go(lastLinkTo(page.name));
    if (isShortcut(event) && event.key === "?") showHelp();
  });
}

addEventListener("error", (event) => showTrouble(event.error ?? event.message));
addEventListener("unhandledrejection", (event) => showTrouble(event.reason));
byId("help").addEventListener("click", showHelp);
getJSON("run", {}).then(setUpPages, showTrouble);
setUpTheme();
