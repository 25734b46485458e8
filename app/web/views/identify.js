// Identify: a capture with its outlines, and beside it the evidence for the selected valve.

import { Capture } from "../lib/capture.js";
import { el, fill } from "../lib/dom.js";
import { acceptDrops, chooseFiles } from "../lib/files.js";
import { counted, naming, taxonName } from "../lib/format.js";
import { cutValve } from "../lib/pictures.js";
import { bindShortcuts } from "../lib/shortcuts.js";
import { latestOnly, oneAtATime } from "../lib/timing.js";
import { allTaxa } from "../lib/workspace.js";
import { ask } from "../parts/dialog.js";
import { emptyLibraryNotice, emptyState } from "../parts/empty-state.js";
import { Evidence } from "../parts/evidence.js";
import { scaleField, scaleFields } from "../parts/scale-field.js";
import { pickTaxon } from "../parts/taxon-picker.js";
import { toast } from "../parts/toast.js";
import { Viewer } from "../parts/viewer.js";

// The scale that was last typed holds for the next capture too: it usually comes from the same microscope.
let typedScale = "";

export async function showIdentify(root, signal, imageId, specimenId) {
  let [capture, selected, result, tool] = [null, null, null, null];
  const undoable = [];
  const viewer = new Viewer(signal, (valve) => select(valve));
  const evidence = new Evidence(signal, drawControls);
  const [toolbar, heading, decisions, hint] = [el("div.toolbar"), el("header"), el("footer"), el("p.hint")];
  const bench = el(
    "div.bench",
    el("section.main", toolbar, viewer.element, hint),
    el("aside.panel", heading, evidence.element, decisions),
  );

  const load = latestOnly(signal, async (current, opening, chosenId) => {
    root.classList.add("busy");
    const opened = await opening(current).finally(() => root.classList.remove("busy"));
    capture?.close();
    [capture, undoable.length] = [opened, 0];
    if (!capture.image) history.replaceState(null, "", "#/identify");
    fill(root, bench);
    useTool(null);
    select(capture.valves.find(({ id }) => id && id === chosenId) ?? capture.valves[0]);
  });

  const select = latestOnly(signal, async (current, valve) => {
    [selected, result] = [valve, null];
    viewer.show(capture, valve);
    drawControls();
    if (!valve)
      return evidence.clear(
        "No valve was found. If you see one, press Add valve, then click it or drag a box round it.",
      );
    const identified = await capture.identify(valve, current);
    current.throwIfAborted();
    result = identified;
    evidence.show(result, cutValve(capture, valve.outline), valve.taxon ?? capture.image?.unassigned_taxon);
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
  const confirm = () => result && evidence.candidate && decide({ taxon: evidence.candidate.taxon });
  const reject = () => decide({ rejected: true });

  async function name() {
    const favoured = result?.candidates.map(({ taxon }) => taxon);
    if (selected)
      await decide(await pickTaxon({ title: "Name this valve", favoured, withDoubt: true, allowNew: true }));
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
    if (owner === capture) select(valve);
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
    const button = (label, key, onclick, more = {}) =>
      el("button", { onclick, ...more }, label, el("kbd", key));
    fill(
      toolbar,
      image?.sample_id &&
        el("a.back", { href: `#/sample/${image.sample_id}/${selected?.id ?? ""}` }, "← Sample"),
      el("h1.filename", { title: capture.name }, capture.name.split("/").at(-1)),
      el(
        "button",
        { onclick: setScale },
        umPerPx ? `${Number(umPerPx.toPrecision(4))} µm/px` : "Set the scale",
      ),
      button("Add valve", "A", () => useTool("add"), { "aria-pressed": tool === "add" }),
      button("Redraw", "R", () => useTool("redraw"), {
        "aria-pressed": tool === "redraw",
        disabled: !selected,
      }),
      button("Zoom", "Z", () => viewer.zoomTo(selected.outline), { disabled: !selected }),
      button("Fit", "0", () => viewer.fit()),
      el("button", { onclick: choose }, "Open…"),
    );
    fill(
      heading,
      el("h2", selected ? `Valve ${valves.indexOf(selected) + 1} of ${valves.length}` : counted(0, "valve")),
      (selected?.taxon || selected?.rejected) &&
        el("a.chip.good", { href: `#/specimen/${selected.id}` }, naming(selected)),
      image?.notice && el("p.notice", image.notice),
    );
    const waiting = image?.unassigned_taxon;
    const candidate = result && evidence.candidate;
    fill(
      decisions,
      selected && [
        waiting &&
          el(
            "button.wide",
            { onclick: () => decide({ taxon: waiting }) },
            el("span", "This is the ", taxonName(waiting)),
          ),
        candidate &&
          el(
            "button.primary.wide",
            { onclick: confirm },
            el("span", "Confirm ", taxonName(candidate.taxon)),
            el("kbd", "Enter"),
          ),
        button("Name…", "N", name),
        button("Reject", "X", reject),
      ],
    );
  }

  const onTheBench = [
    { keys: ["Enter"], does: "Confirm the chosen candidate", run: confirm },
    ...evidence.shortcuts,
    { keys: ["n"], does: "Type a name or code, with or without doubt", run: name },
    { keys: ["x"], does: "Reject: this is no valve", run: reject },
    { keys: ["u", "Ctrl+z"], does: "Undo", run: undo },
    { keys: ["ArrowLeft", "ArrowRight"], does: "The previous or next valve", run: step },
    {
      keys: ["a", "r"],
      does: "Add a missed valve; redraw this one",
      run: (key) => useTool(key === "a" ? "add" : "redraw"),
    },
    { keys: ["Escape"], does: "Stop adding or redrawing", run: () => useTool(null) },
    {
      keys: ["+", "-"],
      does: "Zoom in and out",
      run: (key) => viewer.zoomBy(key === "+" ? 1.4 : 1 / 1.4),
      repeats: true,
    },
    { keys: ["z"], does: "Zoom to this valve", run: () => selected && viewer.zoomTo(selected.outline) },
    { keys: ["0"], does: "Fit the capture", run: () => viewer.fit() },
    { keys: ["h"], does: "Hide or show the outlines", run: () => viewer.toggleOutlines() },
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
