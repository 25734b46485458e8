// Review: a sample's tally, the grid of its valves, and the evidence for the one at the cursor.

import { get } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { acceptDrops, chooseFiles } from "../lib/files.js";
import { bindShortcuts } from "../lib/shortcuts.js";
import { oneAtATime } from "../lib/timing.js";
import { addCaptures } from "../lib/uploads.js";
import { Worksheet, proposedName } from "../lib/worksheet.js";
import { go } from "../lib/workspace.js";
import { keyButton } from "../parts/controls.js";
import { emptyState } from "../parts/empty-state.js";
import { exportCounts } from "../parts/export-dialog.js";
import { Inspector } from "../parts/inspector.js";
import { Progress } from "../parts/progress.js";
import { reviewDecisions } from "../parts/review-decisions.js";
import { askScale, editSample } from "../parts/sample-dialogs.js";
import { tally } from "../parts/tally.js";
import { toast } from "../parts/toast.js";
import { ValveGrid } from "../parts/valve-grid.js";

const STATUSES = { open: "To review", confirmed: "Confirmed", rejected: "Rejected" };

// These outlive the view, so that captures go on arriving, and undo still works, after a look at a capture.
const visits = new Map();
let brought = null;

export function openWithFiles(sampleId, files, scale) {
  brought = files.length ? { files, scale } : null;
  go(`#/sample/${sampleId}`);
}

export async function showReview(root, signal, sampleId, specimenId) {
  const arriving = brought;
  brought = null;
  let sample = await get(`/v1/samples/${sampleId}`, {}, signal);
  if (!visits.has(sampleId))
    visits.set(sampleId, { sheet: new Worksheet(sampleId), progress: new Progress() });
  const { sheet, progress } = visits.get(sampleId);
  let status = "open";
  const [about, counts, heading] = [el("header"), el("div.tally"), el("header")];
  const [toolbar, notice] = [el("div.toolbar"), el("div.overlay")];
  const inspector = new Inspector(signal, () => decisions.draw());
  const grid = new ValveGrid(signal, {
    onSelect,
    onOpen: openCapture,
    onConfirm: (valves) => decisions.confirm(valves),
  });
  const decisions = reviewDecisions(sheet, grid, inspector);

  function onSelect() {
    const { cursor, selection } = grid;
    inspector.show(cursor);
    decisions.draw();
    fill(
      heading,
      cursor && [
        el("h2", selection.length > 1 ? `${selection.length} valves selected` : `Valve ${cursor.id}`),
        keyButton("In its capture", "O", () => openCapture(cursor)),
      ],
    );
  }

  const predictAgain = oneAtATime(async () => {
    toast("Predicting…");
    await sheet.predictAgain();
    toast("The open valves were predicted again, with all that has been confirmed.");
  });

  async function add(files, scale) {
    scale ??= files.length > 0 && (await askScale(files));
    if (!scale) return;
    progress.finish(await addCaptures(sampleId, files, scale, sheet, progress));
    if (!grid.hasMoved) grid.moveTo(sheet.groups(status)[0]?.items[0]);
  }

  const addChosen = async (options) => add(await chooseFiles(options));

  async function download() {
    await sheet.saved();
    await exportCounts([sample], sheet.withStatus("open").length);
  }

  async function edit() {
    sample = (await editSample(sample)) ?? sample;
    drawAbout();
  }

  async function openCapture(valve) {
    await sheet.saved();
    if (!valve) return;
    history.replaceState(null, "", `#/sample/${sampleId}/${valve.id}`);
    go(`#/identify/${valve.image_id}/${valve.id}`);
  }

  async function browseCaptures() {
    const [first] = (await get(`/v1/samples/${sampleId}/captures`, { limit: 1 })).items;
    await sheet.saved();
    if (first) go(`#/identify/${first.id}`);
    else toast("This sample has no captures yet.");
  }

  function showStatus(chosen, wanted = () => false) {
    status = chosen;
    drawValves();
    grid.moveTo(
      sheet
        .groups(status)
        .flatMap(({ items }) => items)
        .find(wanted),
    );
  }

  function showTaxon({ taxon, predicted }) {
    showStatus(predicted ? "open" : "confirmed", (valve) => proposedName(valve) === taxon);
  }

  function drawAbout() {
    const details = [sample.site, sample.date].filter(Boolean).join(" · ");
    fill(
      about,
      el("h1", sample.name),
      el("button.quiet", { onclick: edit }, "Edit"),
      details && el("p.muted", details),
      sample.notes && el("p.muted.notes", sample.notes),
    );
  }

  function drawValves() {
    const sizes = Object.groupBy(sheet.valves, (valve) => valve.status);
    const tab = ([value, label]) =>
      el(
        "button",
        { "aria-pressed": value === status, onclick: () => showStatus(value) },
        label,
        el("small", `${sizes[value]?.length ?? 0}`),
      );
    fill(
      toolbar,
      el("div.segments", Object.entries(STATUSES).map(tab)),
      el(
        "button.quiet",
        { onclick: browseCaptures, title: "Step through them, to find missed valves" },
        "Captures",
      ),
      el(
        "button.quiet",
        { onclick: predictAgain, disabled: !sizes.open, title: "Use what has been confirmed since" },
        "Predict again",
      ),
      el("button.quiet", { onclick: decisions.confirmSure, disabled: !sizes.open }, "Confirm the sure…"),
    );
    fill(notice, !sizes[status] && nothingHere());
    grid.show(sheet.groups(status));
  }

  function nothingHere() {
    if (!sheet.valves.length) {
      const folder = el("button.primary", { onclick: () => addChosen({ folder: true }) }, "Choose a folder");
      return emptyState(
        "Drop a folder of captures",
        "Files or a zip will do too. Dropping the same ones again counts nothing twice.",
        folder,
      );
    }
    if (status !== "open") return emptyState(`No valve is ${status}`, "");
    return emptyState(
      "Every valve is reviewed",
      "The counts are ready.",
      el("button.primary", { onclick: download }, "Export the table…"),
    );
  }

  const files = [
    el("button", { onclick: () => addChosen({ folder: true }) }, "Add a folder…"),
    el("button", { onclick: download }, "Export…"),
  ];
  fill(
    root,
    el(
      "div.review",
      el("aside.panel.left", about, counts, el("footer", files)),
      el("section.main", toolbar, progress.element, el("div.stack", grid.element, notice)),
      el("aside.panel", heading, inspector.element, decisions.element),
    ),
  );
  drawAbout();
  sheet.watch(signal, { onValves: drawValves, onCounts: () => fill(counts, tally(sheet.counts, showTaxon)) });
  await sheet.load();
  const returnedTo = sheet.valves.find(({ id }) => id === specimenId);
  if (returnedTo) showStatus(returnedTo.status, (valve) => valve === returnedTo);
  grid.element.focus();
  acceptDrops(root, add);
  bindShortcuts(signal, [
    ...decisions.shortcuts,
    ...inspector.shortcuts,
    { keys: ["o"], does: "Open its capture", run: () => openCapture(grid.cursor) },
    { keys: ["e"], does: "Export", run: download },
    ...grid.shortcuts,
  ]);
  if (arriving) add(arriving.files, arriving.scale);
}
