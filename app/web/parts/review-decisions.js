// What can be said of the valves that are selected in the review grid, by key or by button.

import { el, fill } from "../lib/dom.js";
import { counted, naming, taxonName } from "../lib/format.js";
import { proposedName } from "../lib/worksheet.js";
import { confirmButton, keyButton } from "./controls.js";
import { askWhichAreSure } from "./sample-dialogs.js";
import { askName } from "./taxon-picker.js";
import { toast } from "./toast.js";

const DOUBT_KEYS = { c: "cf", g: "genus_only", v: "girdle_view", f: "fragment" };

export function reviewDecisions(sheet, grid, inspector) {
  const element = el("footer");

  function decide(valves, say) {
    if (!valves.length) return;
    const [first, ...others] = valves.map(say);
    const alike = first.taxon || first.rejected ? naming(first) : "Back to review";
    const outcome = others.every(({ taxon }) => taxon === first.taxon) ? alike : "Confirmed";
    toast([outcome, `: ${counted(valves.length, "valve")}.`], { undo });
    return sheet.decide(valves, say);
  }

  /** Give each valve its prediction, or all of them the one name. */
  function confirm(valves, taxon = null, doubt = null) {
    const nameOf = (valve) => taxon ?? proposedName(valve);
    return decide(valves.filter(nameOf), (valve) => ({ taxon: nameOf(valve), doubt }));
  }

  const confirmSelection = (doubt) => confirm(grid.selection, inspector.override, doubt);
  const confirmGroup = () =>
    grid.cursor?.status === "open" && grid.group.isTaxon && confirm(grid.group.items);
  const confirmSure = async () => confirm((await askWhichAreSure(sheet.withStatus("open"))) ?? []);
  const reject = () => decide(grid.selection, () => ({ rejected: true }));
  const reopen = () => grid.cursor?.status !== "open" && decide(grid.selection, () => ({ taxon: null }));

  async function name() {
    const valves = grid.selection;
    const favoured = [...inspector.candidates, ...sheet.counts.taxa.map(({ taxon }) => taxon)];
    const picked = valves.length > 0 && (await askName(favoured, valves.length));
    if (picked) await confirm(valves, picked.taxon, picked.doubt);
  }

  async function undo() {
    const valves = await sheet.undo();
    toast(valves.length ? `Undone: ${counted(valves.length, "valve")}.` : "There is nothing to undo.");
    grid.moveTo(valves[0]);
  }

  function draw() {
    const [valves, status] = [grid.selection, grid.cursor?.status];
    const names = [...new Set(valves.map((valve) => inspector.override ?? proposedName(valve)))].filter(
      Boolean,
    );
    const what = names.length > 1 ? "as predicted" : names.map(taxonName);
    fill(
      element,
      names.length > 0 &&
        confirmButton([valves.length > 1 && `${valves.length} `, what], () => confirmSelection()),
      status && [
        keyButton("Name…", "N", name),
        status !== "rejected" && keyButton("Reject", "X", reject),
        status !== "open" && keyButton("Reopen", "R", reopen),
      ],
    );
  }

  const shortcuts = [
    { keys: ["Enter"], does: "Confirm the selection", run: () => confirmSelection() },
    { keys: ["Shift+Enter"], does: "Confirm all of this taxon", run: confirmGroup },
    { keys: ["n", "/"], does: "Type a name or code", run: name },
    {
      keys: Object.keys(DOUBT_KEYS),
      does: "Confirm as cf., genus only, girdle view, fragment",
      run: (key) => confirmSelection(DOUBT_KEYS[key]),
    },
    { keys: ["x", "Delete"], does: "Reject: not a valve to count", run: reject },
    { keys: ["r"], does: "Reopen for review", run: reopen },
    { keys: ["u", "Ctrl+z"], does: "Undo", run: undo },
  ];
  return { element, draw, confirm, confirmSure, shortcuts };
}
