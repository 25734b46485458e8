// Choosing and downloading a table of counts.

import { address, request } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { checkbox, field, select } from "./controls.js";
import { ask } from "./dialog.js";

const TABLES = {
  count: "Counts: taxa × samples",
  percent: "Percentages: taxa × samples",
  summary: "Diversity and indices",
};
const FORMATS = { xlsx: "Excel (.xlsx)", csv: "CSV" };
const NAMES = { current: "As they are now", recorded: "With merged taxa apart" };

/** All `samples` are of one collection. `unreviewed` is how many of their valves are still open. */
export function exportCounts(samples, unreviewed) {
  const subject = samples.length === 1 ? samples[0].name : counted(samples.length, "sample");
  async function submit({ table, format, names, predicted }) {
    const chosen = { collection: samples[0].collection, sample: samples.map(({ id }) => id), format, names };
    const url =
      table === "summary"
        ? address("/v1/counts/summary", chosen)
        : address("/v1/counts", { ...chosen, values: table, predicted: Boolean(predicted) });
    const href = URL.createObjectURL(await (await request(url)).blob());
    el("a", {
      href,
      download: `${subject} ${table}.${format}`,
    }).click();
    URL.revokeObjectURL(href);
  }
  const body = [
    field("Table", select("table", TABLES)),
    el("div.pair", field("Format", select("format", FORMATS)), field("Taxa", select("names", NAMES))),
    unreviewed > 0 && [
      el("p.notice", `Not reviewed yet, and so not counted: ${counted(unreviewed, "valve")}.`),
      checkbox("predicted", "Add their predictions, in a column of their own"),
    ],
  ];
  return ask({ title: `Export ${subject}`, body, action: "Download", submit });
}
