// The list of samples, where a folder of captures becomes a new one.

import { getAll } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { acceptDrops, chooseFiles, folderName } from "../lib/files.js";
import { go, workspace } from "../lib/workspace.js";
import { emptyState } from "../parts/empty-state.js";
import { exportCounts } from "../parts/export-dialog.js";
import { indexList } from "../parts/index-list.js";
import { deleteSample, newSample } from "../parts/sample-dialogs.js";
import { openWithFiles } from "./review.js";

export async function showSamples(root, signal) {
  const [samples, indices] = await Promise.all([
    getAll("/v1/samples", { collection: workspace.collection }, signal),
    indexList(),
  ]);
  const ticked = new Set();
  const exporting = el("button", { onclick: download }, "Export all…");

  function download() {
    const chosen = ticked.size ? samples.filter((sample) => ticked.has(sample)) : samples;
    return exportCounts(
      chosen,
      chosen.reduce((sum, { open }) => sum + open, 0),
    );
  }

  function tick(sample) {
    if (!ticked.delete(sample)) ticked.add(sample);
    fill(exporting, `Export ${ticked.size || "all"}…`);
  }

  const row = (sample) =>
    el(
      "tr",
      el(
        "td.tick",
        el("input", {
          type: "checkbox",
          "aria-label": `Export ${sample.name}`,
          onchange: () => tick(sample),
        }),
      ),
      el("th", { scope: "row" }, el("a", { href: `#/sample/${sample.id}` }, sample.name)),
      el("td", sample.site),
      el("td.date", sample.date),
      [sample.captures, sample.confirmed, sample.open].map((number) => el("td.number", `${number}`)),
      el(
        "td",
        el("progress", {
          max: sample.confirmed + sample.open || 1,
          value: sample.confirmed,
          "aria-label": "Confirmed",
        }),
      ),
      el(
        "td.number",
        el("button.quiet", { onclick: async () => (await deleteSample(sample)) && go() }, "Delete"),
      ),
    );
  const headings = el(
    "tr",
    ["", "Sample", "Site", "Date"].map((text) => el("th", text)),
    ["Captures", "Confirmed", "To review", "", ""].map((text) => el("th.number", text)),
  );
  const fromFolder = () => el("button.primary", { onclick: chooseFolder }, "New from a folder…");
  const blank = el("button", { onclick: () => start([]) }, "New sample…");
  const advice = "It becomes a sample. Every valve is outlined and given a likely name, for you to confirm.";
  fill(
    root,
    el(
      "div.sheet",
      el("header.title", el("h1", "Samples"), samples.length > 0 && [exporting, blank, fromFolder()]),
      samples.length
        ? [
            el("table.listing", el("thead", headings), el("tbody", samples.toReversed().map(row))),
            el("p.muted", "Drop a folder of captures anywhere here to start a sample."),
          ]
        : el("div.dropzone", emptyState("Drop a folder of captures", advice, fromFolder(), blank)),
      indices,
    ),
  );
  acceptDrops(root, start);
}

async function chooseFolder() {
  const files = await chooseFiles({ folder: true });
  if (files.length) await start(files);
}

async function start(files) {
  const made = await newSample(files.length ? folderName(files) : "", files);
  if (made) openWithFiles(made.sample.id, files, made.scale);
}
