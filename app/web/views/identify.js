// Identify: a capture with its outlines, and beside it the evidence for the selected valve.

import { Capture } from "../lib/capture.js";
import { el, fill } from "../lib/dom.js";
import { acceptDrops, chooseFiles } from "../lib/files.js";
import { naming, scaleText, taxonName } from "../lib/format.js";
import { cutValve } from "../lib/pictures.js";
import { bindShortcuts } from "../lib/shortcuts.js";
import { latestOnly, oneAtATime } from "../lib/timing.js";
import { allTaxa } from "../lib/workspace.js";
import { capturePager } from "../parts/capture-pager.js";
import { confirmButton, keyButton } from "../parts/controls.js";
import { ask } from "../parts/dialog.js";
import { emptyLibraryNotice, emptyState } from "../parts/empty-state.js";
import { Evidence } from "../parts/evidence.js";
import { scaleField, scaleFields } from "../parts/scale-field.js";
import { askName } from "../parts/taxon-picker.js";
import { toast } from "../parts/toast.js";
import { Viewer } from "../parts/viewer.js";

// The scale that was last typed holds for the next capture too: it usually comes from the same microscope.
let typedScale = "";

export async function showIdentify(root, signal, imageId, specimenId) {
  let [capture, pager, selected, result, tool] = [null, null, null, null, null];
  /** The name that Enter gives. */
  let proposed = null;
  const undoable = [];
  const viewer = new Viewer(signal, (valve) => select(valve));
  const evidence = new Evidence(signal, ({ taxon }) => {
    if (!result) return;
    proposed = taxon;
    drawControls();
  });
  const [toolbar, heading, decisions, hint] = [el("div.toolbar"), el("header"), el("footer"), el("p.hint")];
  const bench = el(
    "div.bench",
    el("section.main", toolbar, viewer.element, hint),
    el("aside.panel", heading, evidence.element, decisions),
  );

  const load = latestOnly(signal, async (current, opening, chosenId) => {
    root.classList.add("busy");
    const opened = await opening(current).finally(() => root.classList.remove("busy"));
    const row = await capturePager(opened.image, current);
    capture?.close();
    [capture, pager, undoable.length] = [opened, row, 0];
    if (!capture.image) history.replaceState(null, "", "#/identify");
    fill(root, bench);
    useTool(null);
    select(capture.valves.find(({ id }) => id && id === chosenId) ?? capture.valves[0]);
  });

  const select = latestOnly(signal, async (current, valve) => {
    [selected, result, proposed] = [valve, null, null];
    viewer.show(capture, valve);
    drawControls();
    if (!valve)
      return evidence.clear(
        "No valve was found. If you see one, press Add valve, then click it or drag a box round it.",
      );
    const identified = await capture.identify(valve, current);
    current.throwIfAborted();
    result = identified;
    proposed = valve.taxon ?? capture.image?.unassigned_taxon ?? result.candidates[0]?.taxon;
    evidence.show(result, cutValve(capture, valve.outline), proposed);
    drawControls();
  });

  const decide = oneAtATime(async (said) => {
    const [owner, valve] = [capture, selected];
    if (!valve || !said) return;
    const review = await owner.decide(valve, said);
    if (owner !== capture || signal.aborted) return;
    undoable.push({ review, valve });
    history.replaceState(null, "", `#/identify/${capture.image.id}`);
    toast([naming(said), said.taxon && !said.doubt && " has joined the library", "."], { undo });
    select(capture.valves.find((other) => !other.taxon && !other.rejected) ?? valve);
  });

  const undo = oneAtATime(async () => {
    if (!undoable.length) return;
    const { review, valve } = undoable.pop();
    await capture.undo(review);
    toast("Undone.");
    select(capture.valves.find(({ id }) => id === valve.id));
  });

  function open([file, ...others]) {
    if (others.length) toast("Identify takes one capture at a time. Drop a whole folder on Review.");
    return file && load((current) => Capture.fromFile(file, scaleFields(typedScale), current));
  }

  const choose = async () => open(await chooseFiles({ multiple: false }));
  const confirm = () => proposed && decide({ taxon: proposed });
  const reject = () => decide({ rejected: true });

  async function name() {
    const favoured = result?.candidates.map(({ taxon }) => taxon);
    if (selected) await decide(await askName(favoured));
  }

  function step(key) {
    const place = capture.valves.indexOf(selected) + (key === "ArrowLeft" ? -1 : 1);
    select(capture.valves.at(place % capture.valves.length));
  }

  function useTool(chosen) {
    tool = chosen === tool || (chosen === "redraw" && !selected) ? null : chosen;
    viewer.markWith(tool && mark);
    fill(hint, tool && `Click the valve or drag a box round it, to ${tool} it. Esc cancels.`);
    drawControls();
  }

  async function mark(where) {
    const [owner, replaced] = [capture, tool === "redraw" ? selected : null];
    useTool(null);
    const valve = await owner.mark(where, replaced);
    if (owner !== capture) return;
    if (valve.taxon && !replaced) toast([naming(valve), " has joined the library."]);
    select(valve);
  }

  function setScale() {
    async function submit({ scale }) {
      await load((current) => capture.rescaled(scaleFields(scale), current), selected?.id);
      if (!capture.image) typedScale = scale;
    }
    const shown = capture.image ? (capture.umPerPx ?? "") : typedScale;
    return ask({ title: "The capture’s scale", body: scaleField(shown), action: "Apply", submit });
  }

  function drawControls() {
    const { image, valves, umPerPx } = capture;
    fill(
      toolbar,
      image?.sample_id &&
        el("a.back", { href: `#/sample/${image.sample_id}/${selected?.id ?? ""}` }, "← Sample"),
      el("h1.filename", { title: capture.name }, capture.name.split("/").at(-1)),
      pager?.element,
      el("button", { onclick: setScale }, umPerPx ? scaleText(umPerPx) : "Set the scale"),
      keyButton("Add valve", "A", () => useTool("add"), { "aria-pressed": tool === "add" }),
      keyButton("Redraw", "R", () => useTool("redraw"), {
        "aria-pressed": tool === "redraw",
        disabled: !selected,
      }),
      el("button", { onclick: choose }, "Open…"),
    );
    fill(
      heading,
      el("h2", selected ? `Valve ${valves.indexOf(selected) + 1} of ${valves.length}` : "No valve"),
      (selected?.taxon || selected?.rejected) &&
        el("a.chip.good", { href: `#/specimen/${selected.id}` }, naming(selected)),
      image?.notice && el("p.notice", image.notice),
    );
    fill(
      decisions,
      proposed && confirmButton(taxonName(proposed), confirm),
      selected && [keyButton("Name…", "N", name), keyButton("Reject", "X", reject)],
    );
  }

  const onTheBench = [
    { keys: ["Enter"], does: "Confirm this name", run: confirm },
    ...evidence.shortcuts,
    { keys: ["n"], does: "Type a name or code, with or without doubt", run: name },
    { keys: ["x"], does: "Reject: this is no valve", run: reject },
    { keys: ["u", "Ctrl+z"], does: "Undo", run: undo },
    { keys: ["ArrowLeft", "ArrowRight"], does: "The previous or next valve", run: step },
    {
      keys: ["PageUp", "PageDown"],
      does: "The sample’s previous or next capture",
      run: (key) => pager?.step(key === "PageUp" ? -1 : 1),
    },
    {
      keys: ["a", "r"],
      does: "Add a missed valve; redraw this one",
      run: (key) => useTool(key === "a" ? "add" : "redraw"),
    },
    { keys: ["Escape"], does: "Stop adding or redrawing", run: () => useTool(null) },
    ...viewer.shortcuts,
  ];
  bindShortcuts(signal, [
    { keys: ["o"], does: "Open a capture", run: choose },
    ...onTheBench.map((shortcut) => ({ ...shortcut, run: (key) => capture && shortcut.run(key) })),
  ]);
  acceptDrops(root, open);
  addEventListener("paste", (event) => open([...event.clipboardData.files]), { signal });
  signal.addEventListener("abort", () => capture?.close());

  if (imageId) return load((current) => Capture.fromStore(imageId, current), specimenId);
  const invitation = emptyState(
    "Drop or paste a capture",
    "JPEG, PNG, TIFF, CZI, ND2 or LIF, with one valve or many. Nothing is stored until you confirm or reject one.",
    el("button.primary", { onclick: choose }, "Choose a file"),
  );
  fill(root, el("div.dropzone", invitation));
  if (!(await allTaxa()).some(({ specimens }) => specimens)) invitation.append(emptyLibraryNotice());
}
