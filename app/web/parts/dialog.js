// Modal dialogs and their fields.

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

export function field(label, control, hint) {
  return el("div.field", el("label", el("span", label), control), hint && el("small", hint));
}

export function input(name, value, attributes = {}) {
  return el("input", { name, value, autocomplete: "off", spellcheck: "false", ...attributes });
}

/** `options` are pairs of a value and its label. */
export function select(name, options, chosen, attributes = {}) {
  const option = ([value, label]) => el("option", { value, selected: value === chosen }, label);
  return el("select", { name, ...attributes }, options.map(option));
}

export function checkbox(name, label, attributes = {}) {
  return el("label.check", el("input", { type: "checkbox", name, ...attributes }), label);
}
