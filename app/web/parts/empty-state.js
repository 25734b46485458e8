// What a view says when it has nothing to show: why, and what to do next.

import { el } from "../lib/dom.js";

export function emptyState(title, text, ...actions) {
  return el("section.empty", el("h2", title), el("p", text), el("div.actions", actions));
}

export function emptyLibraryNotice() {
  return el(
    "p.notice",
    "The library is empty, so there is nothing to compare with yet. ",
    el("a", { href: "#/library" }, "Import named images"),
    ", or name valves yourself: each one that you name becomes a reference.",
  );
}
