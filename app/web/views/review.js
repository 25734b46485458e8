// Review: a sample's tally, the grid of its valves, and the evidence for the one at the cursor.

import { get } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { acceptDrops, chooseFiles } from "../lib/files.js";
import { counted, naming, taxonName } from "../lib/format.js";
import { bindShortcuts } from "../lib/shortcuts.js";
import { oneAtATime } from "../lib/timing.js";
import { addCaptures } from "../lib/uploads.js";
import { Worksheet, proposedName } from "../lib/worksheet.js";
import { go } from "../lib/workspace.js";
import { emptyState } from "../parts/empty-state.js";
import { exportCounts } from "../parts/export-dialog.js";
import { Inspector } from "../parts/inspector.js";
import { Progress } from "../parts/progress.js";
import { askScale, askWhichAreSure, editSample } from "../parts/sample-dialogs.js";
import { tally } from "../parts/tally.js";
import { pickTaxon } from "../parts/taxon-picker.js";
import { toast } from "../parts/toast.js";
import { ValveGrid } from "../parts/valve-grid.js";

const STATUSES = { open: "To review", confirmed: "Confirmed", rejected: "Rejected" };
const DOUBT_KEYS = { c: "cf", g: "genus_only", v: "girdle_view", f: "fragment" };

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
  const [about, counts, toolbar, notice, heading, decisions] = [
    "header",
    "div.tally",
    "div.toolbar",
    "div.overlay",
    "header",
    "footer",
  ].map((tag) => el(tag));
  const inspector = new Inspector(signal, drawDecisions);
  const grid = new ValveGrid(signal, { onSelect, onOpen: openCapture, onConfirm: confirm });

  function onSelect() {
    inspector.show(grid.cursor);
    drawDecisions();
  }

  function decide(valves, say) {
    if (!valves.length) return;
    const said = valves.map(say);
    const alike = said.every(({ taxon }) => taxon === said[0].taxon);
    const outcome = !alike
      ? "Confirmed"
      : said[0].taxon || said[0].rejected
        ? naming(said[0])
        : "Back to review";
    toast([outcome, `: ${counted(valves.length, "valve")}.`], { undo });
    return sheet.decide(valves, say);
  }

  /** Give each valve its prediction, or all of them the one name. */
  function confirm(valves, taxon = null, doubt = null) {
    const nameOf = (valve) => taxon ?? proposedName(valve);
    return decide(valves.filter(nameOf), (valve) => ({ taxon: nameOf(valve), doubt }));
  }

  const confirmSelection = (doubt) => confirm(grid.selection, inspector.override, doubt);
  const reject = () => decide(grid.selection, () => ({ rejected: true }));
  const reopen = () =>
    decide(
      grid.selection.filter((valve) => valve.status !== "open"),
      () => ({ taxon: null }),
    );

  async function name() {
    const valves = grid.selection;
    const favoured = [...inspector.candidates, ...sheet.counts.taxa.map(({ taxon }) => taxon)];
    const title = `Name ${counted(valves.length, "valve")}`;
    const picked =
      valves.length > 0 && (await pickTaxon({ title, favoured, withDoubt: true, allowNew: true }));
    if (picked) await confirm(valves, picked.taxon, picked.doubt);
  }

  async function confirmSure() {
    await confirm((await askWhichAreSure(sheet.valves.filter((valve) => valve.status === "open"))) ?? []);
  }

  async function undo() {
    const valves = await sheet.undo();
    toast(valves.length ? `Undone: ${counted(valves.length, "valve")}.` : "There is nothing to undo.");
    grid.moveTo(valves[0]);
  }

  const predictAgain = oneAtATime(async () => {
    toast("Predicting…");
    await sheet.predictAgain();
    toast("The open valves were predicted again, with all that has been confirmed.");
  });

  async function add(files, scale) {
    scale ??= files.length > 0 && (await askScale(files));
    if (!scale) return;
    const report = await addCaptures(sampleId, files, scale, sheet, progress);
    progress.finish(report.outcomes, report.problems);
    if (!grid.hasMoved) grid.moveTo(sheet.groups(status)[0]?.items[0]);
  }

  const addChosen = async (options) => add(await chooseFiles(options));

  async function download() {
    await sheet.saved();
    await exportCounts([sample], sheet.valves.filter((valve) => valve.status === "open").length);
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
        { onclick: predictAgain, disabled: !sizes.open, title: "Use what has been confirmed since" },
        "Predict again",
      ),
      el("button.quiet", { onclick: confirmSure, disabled: !sizes.open }, "Confirm the sure…"),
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

  function drawDecisions() {
    const valves = grid.selection;
    const names = new Set(valves.map((valve) => inspector.override ?? proposedName(valve)).filter(Boolean));
    const button = (label, key, onclick) => el("button", { onclick }, label, el("kbd", key));
    const what = names.size > 1 ? "as predicted" : names.size && taxonName([...names][0]);
    fill(
      heading,
      valves.length > 0 && [
        el("h2", valves.length > 1 ? `${valves.length} valves selected` : `Valve ${grid.cursor.id}`),
        button("Capture", "O", () => openCapture(grid.cursor)),
      ],
    );
    fill(
      decisions,
      names.size > 0 &&
        el(
          "button.primary.wide",
          { onclick: () => confirmSelection() },
          el("span", "Confirm ", valves.length > 1 && `${valves.length} `, what),
          el("kbd", "Enter"),
        ),
      valves.length > 0 && [
        button("Name…", "N", name),
        status !== "rejected" && button("Reject", "X", reject),
        status !== "open" && button("Reopen", "R", reopen),
      ],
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
      el("aside.panel", heading, inspector.element, decisions),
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
    { keys: ["Enter"], does: "Confirm the selection", run: () => confirmSelection() },
    {
      keys: ["Shift+Enter"],
      does: "Confirm all of this taxon",
      run: () => status === "open" && grid.group?.isTaxon && confirm(grid.group.items),
    },
    ...inspector.shortcuts,
    { keys: ["n", "/"], does: "Type a name or code", run: name },
    {
      keys: Object.keys(DOUBT_KEYS),
      does: "Confirm as cf., genus only, girdle view, fragment",
      run: (key) => confirmSelection(DOUBT_KEYS[key]),
    },
    { keys: ["x", "Delete"], does: "Reject: not a valve to count", run: reject },
    { keys: ["r"], does: "Reopen for review", run: reopen },
    { keys: ["u", "Ctrl+z"], does: "Undo", run: undo },
    { keys: ["o"], does: "Open its capture", run: () => openCapture(grid.cursor) },
    { keys: ["e"], does: "Export", run: download },
    ...grid.shortcuts,
  ]);
  if (arriving) add(arriving.files, arriving.scale);
}
