// A short message at the foot of the page. Errors stay until they are dismissed or replaced.

import { el, fill } from "../lib/dom.js";

const SHOWN_MILLISECONDS = 5000;

export function toast(message, { error = false, undo } = {}) {
  const act = (action) => () => (note.remove(), action?.());
  const note = el(
    error ? "div.toast.error" : "div.toast",
    { role: error ? "alert" : "status" },
    el("span", message),
    undo && el("button.quiet", { onclick: act(undo) }, "Undo"),
    error && el("button.quiet", { onclick: act() }, "Dismiss"),
  );
  const shelf = document.getElementById("toasts");
  fill(shelf, !error && shelf.querySelector(".error"), note);
  if (!error) setTimeout(() => note.remove(), SHOWN_MILLISECONDS);
}
