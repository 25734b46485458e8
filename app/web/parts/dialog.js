// Modal dialogs.

import { el, fill } from "../lib/dom.js";

/**
 * Resolves to what `submit(values)` gives, or to null if the dialog is closed.
 * Whatever `submit` throws is shown in the dialog, which stays open with what was typed.
 */
export function ask({ title, body, action, danger = false, submit = (values) => values }) {
  const complaint = el("p.complaint", { role: "alert" });
  const button = action && el(danger ? "button.danger" : "button.primary", action);
  const close = el("button", { type: "button", onclick: () => dialog.close() }, action ? "Cancel" : "Close");
  const form = el("form", el("h2", title), body, complaint, el("footer", close, button));
  const dialog = el("dialog", { "aria-label": title }, form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => (dialog.remove(), resolve(null)));
    form.addEventListener("submit", async (event) => {
      event.preventDefault();
      if (!button || button.disabled) return;
      button.disabled = true;
      try {
        resolve((await submit(Object.fromEntries(new FormData(form)))) ?? true);
        dialog.close();
      } catch (error) {
        fill(complaint, error.message);
      } finally {
        button.disabled = false;
      }
    });
  });
}

/** Resolves to null unless `act` has been done. */
export function warn(title, loss, action, act) {
  return ask({ title, body: el("p", loss), action, danger: true, submit: act });
}

/** Each problem is `{name, cause}`, perhaps with a `row` or an `href`. */
export function showProblems(title, problems) {
  const entry = ({ name, cause, row, href }) => [
    el("dt", row && `Row ${row}: `, href ? el("a", { href }, name) : name),
    el("dd", cause),
  ];
  return ask({ title, body: el("dl.problems", problems.map(entry)) });
}
