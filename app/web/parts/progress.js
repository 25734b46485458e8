// A strip that shows how far a batch of files has come, and then accounts for each of them.

import { el, fill } from "../lib/dom.js";
import { showProblems } from "./dialog.js";

const OUTCOMES = {
  accepted: "added",
  already_there: "already there",
  empty: "without a valve",
  unassigned: "waiting for you to pick the valve",
  skipped: "skipped as no image",
  unlisted: "not in the sheet",
  refused: "refused",
};

export class Progress {
  #bar = el("progress", { "aria-label": "Progress" });
  #text = el("span");
  element = el("div.strip", { hidden: true, role: "status" });

  update(text, done, total) {
    if (!this.#bar.parentNode) fill(this.element, this.#bar, this.#text);
    this.element.hidden = false;
    fill(this.#text, total ? `${text} ${done} of ${total}` : `${text}…`);
    if (total) Object.assign(this.#bar, { max: total, value: done });
    else this.#bar.removeAttribute("value");
  }

  finish({ outcomes, problems }) {
    this.element.hidden = false;
    const parts = Object.entries(OUTCOMES).filter(([name]) => outcomes[name]);
    fill(
      this.element,
      el(
        "span",
        parts.length > 0 && "Files: ",
        parts.map(([name, words]) => `${outcomes[name]} ${words}`).join(", ") || "No image was found",
        ".",
      ),
      problems.length > 0 &&
        el("button", { onclick: () => showProblems("Files that need a look", problems) }, "See which"),
      el("button.quiet", { onclick: () => this.hide() }, "Dismiss"),
    );
  }

  hide() {
    this.element.hidden = true;
  }
}
