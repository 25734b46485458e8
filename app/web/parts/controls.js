// Buttons, fields and labelled figures.

import { el } from "../lib/dom.js";

/** A button that shows the key which does the same. */
export function keyButton(label, key, onclick, attributes = {}) {
  return el("button", { onclick, ...attributes }, label, el("kbd", key));
}

/** What Enter would do. */
export function confirmButton(what, onclick) {
  return el("button.primary.wide", { onclick }, el("span", "Confirm ", what), el("kbd", "Enter"));
}

export function field(label, control, hint) {
  return el("div.field", el("label", el("span", label), control), hint && el("small", hint));
}

export function input(name, value, attributes = {}) {
  return el("input", { name, value, autocomplete: "off", spellcheck: "false", ...attributes });
}

/** `labels` gives each value's label. */
export function select(name, labels, chosen, attributes = {}) {
  const option = ([value, label]) => el("option", { value, selected: value === chosen }, label);
  return el("select", { name, ...attributes }, Object.entries(labels).map(option));
}

export function checkbox(name, label, attributes = {}) {
  return el("label.check", el("input", { type: "checkbox", name, ...attributes }), label);
}

/** An entry of a `dl.facts`. Without a value there is none. */
export function fact(label, value, note) {
  return value && el("div", el("dt", label), el("dd", value), note && el("small", note));
}
