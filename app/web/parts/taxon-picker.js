// Type-ahead on names, synonyms and codes.

import { el, fill } from "../lib/dom.js";
import { DOUBTS, counted, taxonName } from "../lib/format.js";
import { isKnown, searchTaxa } from "../lib/taxon-search.js";
import { allTaxa, forgetTaxa } from "../lib/workspace.js";
import { thumbnail } from "./cards.js";
import { input } from "./controls.js";
import { ask } from "./dialog.js";

const SHOWN = 7;

/** A name for valves: any taxon or a new one, with or without doubt. */
export function askName(favoured, valves = 1) {
  const title = valves > 1 ? `Name ${counted(valves, "valve")}` : "Name this valve";
  return pickTaxon({ title, action: "Name", favoured, forValves: true });
}

/** Resolves to `{taxon, id, doubt}`, or null. `favoured` names are offered first. */
export function pickTaxon({ title, action, favoured = [], forValves = false }) {
  const list = el("div.options", { role: "listbox", id: "taxon-options" });
  const example = el("div.example");
  const roles = {
    role: "combobox",
    "aria-controls": list.id,
    "aria-expanded": true,
    "aria-label": "Name or code",
  };
  const box = input("typed", "", {
    ...roles,
    placeholder: "A code, or “nav rad”",
    oninput: update,
    onkeydown: move,
  });
  let [options, chosen] = [[], -1];
  let updated;
  update();

  function update() {
    updated = allTaxa().then((taxa) => {
      const typed = box.value.trim();
      options = searchTaxa(taxa, typed, favoured).slice(0, SHOWN);
      // A new name is never what Enter takes unasked, so a slip of the finger cannot make a taxon.
      chosen = options.length ? 0 : -1;
      if (forValves && typed && !isKnown(taxa, typed)) options.push({ name: typed, id: null });
      draw();
    });
  }

  function move(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || !options.length) return;
    event.preventDefault();
    chosen = (Math.max(chosen + step, -1) + options.length) % options.length;
    draw();
  }

  function draw() {
    const option = (taxon, at) =>
      el(
        "div",
        { role: "option", id: `taxon-${at}`, "aria-selected": at === chosen, onclick: () => take(at) },
        taxonName(taxon.name),
        el("span.code", taxon.id ? taxon.code : "new taxon"),
      );
    fill(list, options.map(option));
    const exampleId = options[chosen]?.example_id;
    fill(example, exampleId && thumbnail(exampleId));
    box.setAttribute("aria-activedescendant", chosen < 0 ? "" : `taxon-${chosen}`);
  }

  function take(at) {
    chosen = at;
    box.form.requestSubmit();
  }

  async function submit({ doubt }) {
    await updated;
    const taxon = options[chosen];
    if (!taxon)
      throw new Error(
        options.length ? "No taxon matches. Press ↓ to add it as a new one." : "No taxon matches.",
      );
    if (!taxon.id) forgetTaxa();
    return { taxon: taxon.name, id: taxon.id, doubt: doubt || null };
  }

  return ask({
    title,
    action,
    submit,
    body: [box, el("div.picker", list, example), forValves && doubtChoices()],
  });
}

function doubtChoices() {
  const choice = ([value, label]) =>
    el("label.check", el("input", { type: "radio", name: "doubt", value, checked: !value }), label);
  return el(
    "div.actions",
    { role: "radiogroup", "aria-label": "Doubt" },
    Object.entries({ "": "sure", ...DOUBTS }).map(choice),
  );
}
