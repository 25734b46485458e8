// The indices that the lab has loaded.

import { get, send } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { go } from "../lib/workspace.js";
import { field, input, select } from "./controls.js";
import { warn } from "./dialog.js";
import { loadSheet } from "./sheet-dialog.js";

const SCALES = { ips: "4.75·W − 3.75, as IPS", mean: "W, the weighted mean" };

export async function indexList() {
  const row = (index) =>
    el(
      "tr",
      el("th", { scope: "row" }, index.name),
      el("td.muted", SCALES[index.scale]),
      el("td.number", counted(index.entries, "taxon", "taxa")),
      el("td.number", el("button.quiet", { onclick: () => remove(index) }, "Delete")),
    );
  const indices = await get("/v1/indices");
  return el(
    "section",
    el("header.title", el("h2", "Indices"), el("button", { onclick: load }, "Load coefficients…")),
    indices.length
      ? el("table.listing", indices.map(row))
      : el(
          "p.muted",
          "Load your table of sensitivities and indicator values, and every sample shows that index. Frustule ships none.",
        ),
  );
}

async function load() {
  const fields = el(
    "div.pair",
    field("Name", input("name", "IPS", { required: true })),
    field("Value", select("scale", SCALES)),
  );
  if (await loadSheet("Load coefficients", "/v1/indices", "the columns taxon or code, s and v", fields)) go();
}

async function remove({ id, name }) {
  const loss = "Counts stay as they are. You can load the sheet again.";
  if (await warn(`Delete ${name}?`, loss, "Delete", () => send("DELETE", `/v1/indices/${id}`))) go();
}
