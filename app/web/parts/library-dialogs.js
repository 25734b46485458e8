// The questions asked in the library: how to import images, a sheet of taxa, and a new collection.

import { send } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { field, input, select } from "./controls.js";
import { ask } from "./dialog.js";
import { scaleField, scaleFields } from "./scale-field.js";
import { loadSheet } from "./sheet-dialog.js";

/** Resolves to the import's fields. */
export function askImport(files) {
  const body = [
    el("p", "Each image takes the name of its folder, unless a sheet names it."),
    field(
      "Sheet (optional)",
      input("sheet", null, { type: "file" }),
      "CSV or xlsx, with the columns file, taxon and um_per_px.",
    ),
    scaleField(),
  ];
  const submit = ({ sheet, scale }) => ({ sheet: sheet.name ? sheet : null, ...scaleFields(scale) });
  return ask({ title: `Import ${counted(files.length, "file")}`, body, action: "Import", submit });
}

export function loadTaxa() {
  const columns = "the column taxon and any of code, synonyms, description, length, width and striae";
  return loadSheet("Taxa from a sheet", "/v1/taxa/import", columns);
}

export function newCollection() {
  const body = [
    field("Name", input("name", "", { required: true }), "It has a library and samples of its own."),
    field("Subject", select("subject", { diatom: "Diatoms", general: "Any other object" })),
  ];
  const submit = (typed) => send("POST", "/v1/collections", typed);
  return ask({ title: "New collection", body, action: "Create", submit });
}
