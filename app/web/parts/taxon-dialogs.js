// Editing a taxon, and merging it into another.

import { send } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { MEASURES, taxonName, typedList, typedNumber } from "../lib/format.js";
import { go } from "../lib/workspace.js";
import { field, input } from "./controls.js";
import { ask, warn } from "./dialog.js";
import { pickTaxon } from "./taxon-picker.js";

export async function editTaxon(taxon) {
  const limits = ([name, { label, unit }]) =>
    el(
      "fieldset.limits",
      el("legend", `${label} (${unit})`),
      ["from", "to"].map((end, at) =>
        input(`${name} ${end}`, taxon.ranges[name]?.[at], {
          inputmode: "decimal",
          placeholder: end,
          "aria-label": `${label} ${end}`,
        }),
      ),
    );
  const body = [
    el(
      "div.pair",
      field("Name", input("name", taxon.name, { required: true })),
      field("Code", input("code", taxon.code)),
    ),
    field(
      "Synonyms",
      el("textarea", { name: "synonyms", rows: 2 }, taxon.synonyms.join("\n")),
      "One on each line. After a renaming, the former name is added.",
    ),
    field("Description", el("textarea", { name: "description", rows: 4 }, taxon.description)),
    el("div.pair", Object.entries(MEASURES).map(limits)),
  ];

  function submit(typed) {
    const ranges = Object.keys(MEASURES).map((name) => [
      name,
      ["from", "to"].map((end) => typedNumber(typed[`${name} ${end}`])),
    ]);
    const unreadable = ranges.find(([, ends]) => ends.some(Number.isNaN));
    if (unreadable) throw new Error(`${MEASURES[unreadable[0]].label}: give numbers, such as 12 and 30.5.`);
    return send("PATCH", `/v1/taxa/${taxon.id}`, {
      name: typed.name,
      code: typed.code || null,
      description: typed.description || null,
      ranges: Object.fromEntries(ranges.filter(([, ends]) => ends.some((limit) => limit != null))),
      synonyms: typedList(typed.synonyms, "\n"),
    });
  }
  if (await ask({ title: "Edit the taxon", body, action: "Save", submit })) go();
}

export async function mergeTaxon(taxon) {
  const heir = await pickTaxon({ title: `Merge ${taxon.name} into…`, action: "Choose" });
  if (!heir) return;
  const effect = [
    "Every specimen of ",
    taxonName(taxon.name),
    " becomes ",
    taxonName(heir.taxon),
    ", in every collection and sample, and the name stays as a synonym. Histories keep what was said. This cannot be undone.",
  ];
  const submit = () => send("POST", `/v1/taxa/${taxon.id}/merge`, { into: heir.id });
  if (await warn("Merge these taxa?", effect, "Merge", submit)) go(`#/taxon/${heir.id}`);
}
