// The indices that the lab has loaded.

import { get, send, submit } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { go } from "../lib/workspace.js";
import { ask, field, input, select } from "./dialog.js";
import { showProblems } from "./progress.js";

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
  const body = [
    field(
      "Sheet",
      input("file", null, { type: "file", required: true }),
      "CSV or xlsx, with the columns taxon or code, s and v.",
    ),
    el(
      "div.pair",
      field("Name", input("name", "IPS", { required: true })),
      field("Value", select("scale", Object.entries(SCALES))),
    ),
  ];
  const loaded = await ask({
    title: "Load coefficients",
    body,
    action: "Load",
    submit: (typed) => submit("/v1/indices", typed),
  });
  if (loaded?.refusals.length)
    await showProblems(`Loaded without ${counted(loaded.refusals.length, "row")}`, loaded.refusals);
  if (loaded) go();
}

async function remove({ id, name }) {
  const body = el("p", "Counts stay as they are. You can load the sheet again.");
  if (
    await ask({
      title: `Delete ${name}?`,
      body,
      action: "Delete",
      danger: true,
      submit: () => send("DELETE", `/v1/indices/${id}`),
    })
  )
    go();
}
