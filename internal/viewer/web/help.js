import { h, showDialog } from "./dom.js";

const HELP = {
  Everywhere: [
    ["1 to 7", "Go to a page"],
    ["/", "Search or filter"],
    ["?", "This help"],
  ],
  Timeline: [
    ["W S, + −, wheel, pinch", "Zoom"],
    ["A D, ← →, drag", "Pan"],
    ["↑ ↓, wheel over the names", "Scroll the rows"],
    ["0", "Show the whole run"],
    ["Click", "Select an event"],
    [", .", "Select the previous or next event in the row"],
    ["F, double click", "Zoom to the selection"],
    ["Shift + drag, drag on the ruler", "Sum up a span"],
    ["M", "Sum up the selected event's span, or the view"],
    ["N, Shift + N", "Next or previous match"],
    ["Esc", "Clear the selection"],
  ],
  "Row names": [
    ["↑ ↓ ← →", "Move, fold and unfold"],
    ["Enter", "Select the row's first event in view"],
    ["P", "Pin the row to the top"],
  ],
  Tables: [
    ["↑ ↓, Page Up, Page Down, Home, End", "Move"],
    ["Enter, click", "List a name's events, or show an event on the timeline"],
  ],
};

export function showHelp() {
  const sections = Object.entries(HELP).flatMap(([title, lines]) => [
    h("h3", {}, title),
    h("dl", { class: "keys" }, ...lines.flatMap(([keys, effect]) => [h("dt", {}, keys), h("dd", {}, effect)])),
  ]);
  showDialog("Keyboard and mouse", ...sections);
}
