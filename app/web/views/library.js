// Library: every taxon with a picture, and importing more.

import { get, send, submit } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { acceptDrops, chooseFiles } from "../lib/files.js";
import { counted, taxonName } from "../lib/format.js";
import { thumbnailUrl } from "../lib/pictures.js";
import { bindShortcuts } from "../lib/shortcuts.js";
import { searchTaxa } from "../lib/taxon-search.js";
import { importFiles } from "../lib/uploads.js";
import { allTaxa, chooseCollection, forgetTaxa, go, workspace } from "../lib/workspace.js";
import { card } from "../parts/cards.js";
import { ask, field, input, select } from "../parts/dialog.js";
import { emptyState } from "../parts/empty-state.js";
import { Progress, showProblems } from "../parts/progress.js";
import { scaleField, scaleFields } from "../parts/scale-field.js";
import { toast } from "../parts/toast.js";
import { VirtualGrid } from "../parts/virtual-grid.js";

const UNASSIGNED_LISTED = 100;
const progress = new Progress();
let typed = "";

export async function showLibrary(root, signal) {
  const { collection } = workspace;
  const [taxa, unassigned] = await Promise.all([
    allTaxa(),
    get("/v1/images", { collection, unassigned: true, limit: UNASSIGNED_LISTED }, signal),
  ]);
  const grid = new VirtualGrid(signal, { tileWidth: 138, tileHeight: 222, makeTile: taxonCard });
  const notice = el("div.overlay");
  const search = input("search", typed, {
    type: "search",
    placeholder: "Find a name or code",
    "aria-label": "Find a taxon",
    oninput: draw,
  });
  const held = taxa.filter(({ specimens }) => specimens);
  const importing = (folder) => async () => importImages(await chooseFiles({ folder }));

  function draw() {
    typed = search.value;
    // Taxa are shared by all collections. Those with no specimen in this one show only when searched for.
    const items = searchTaxa(typed.trim() ? taxa : held, typed);
    const advice =
      "Drop a folder or zip here, with a folder of images for each taxon: Navicula_radiosa/01.tif. Or name valves in Identify, and each becomes a reference.";
    const nothing = typed.trim()
      ? emptyState("No taxon matches", "Try the start of each word, as in “nav rad”.")
      : emptyState(
          "The library is empty",
          advice,
          el("button.primary", { onclick: importing(true) }, "Choose a folder"),
        );
    fill(notice, !items.length && nothing);
    grid.element.scrollTop = 0;
    grid.show([{ items }]);
  }

  function listUnassigned() {
    const problem = (image) => ({
      name: image.filename ?? `Image ${image.id}`,
      cause: image.notice,
      href: `#/identify/${image.id}`,
    });
    return showProblems("Names that wait for their valve", unassigned.items.map(problem));
  }

  const total = held.reduce((sum, { specimens }) => sum + specimens, 0);
  const toolbar = el(
    "div.toolbar",
    search,
    el("span.muted.grow", `${counted(total, "specimen")} of ${counted(held.length, "taxon", "taxa")}`),
    unassigned.items.length > 0 &&
      el(
        "button.attention",
        { onclick: listUnassigned },
        `${unassigned.items.length}${unassigned.next ? "+" : ""} to pick`,
      ),
    total > 0 && el("a.button.quiet", { href: "#/check" }, "Check"),
    el("button.quiet", { onclick: newCollection }, "New collection…"),
    el("button", { onclick: importTaxa }, "Taxa from a sheet…"),
    el("button", { onclick: importing(false) }, "Import a zip…"),
    el("button.primary", { onclick: importing(true) }, "Import a folder…"),
  );
  fill(root, el("section.main.library", toolbar, progress.element, el("div.stack", grid.element, notice)));
  draw();
  acceptDrops(root, importImages);
  bindShortcuts(signal, [{ keys: ["/"], does: "Find a taxon", run: () => search.select() }]);
}

function taxonCard({ id, name, code, specimens, example_id }) {
  const picture = example_id && el("img", { "data-src": thumbnailUrl(example_id), alt: "" });
  return card(`#/taxon/${id}`, picture, taxonName(name), [
    code && `${code} · `,
    counted(specimens, "specimen"),
  ]);
}

async function importImages(files) {
  if (!files.length) return;
  const body = [
    el("p", "Each image takes the name of its folder, unless a sheet names it."),
    field(
      "Sheet (optional)",
      input("sheet", null, { type: "file" }),
      "CSV or xlsx, with the columns file, taxon and um_per_px.",
    ),
    scaleField(),
  ];
  const chosen = await ask({ title: `Import ${counted(files.length, "file")}`, body, action: "Import" });
  if (!chosen) return;
  const fields = {
    collection: workspace.collection,
    sheet: chosen.sheet.name ? chosen.sheet : null,
    ...scaleFields(chosen.scale),
  };
  const report = await importFiles(files, fields, progress).finally(() => progress.hide());
  progress.finish(report.outcomes, report.problems);
  forgetTaxa();
  if (progress.element.isConnected) go();
}

async function importTaxa() {
  const hint =
    "CSV or xlsx, with the column taxon and any of code, synonyms, description, length, width and striae.";
  const body = field("Sheet", input("file", null, { type: "file", required: true }), hint);
  const done = await ask({
    title: "Taxa from a sheet",
    body,
    action: "Import",
    submit: (form) => submit("/v1/taxa/import", form),
  });
  if (!done) return;
  if (done.refusals.length)
    await showProblems(`Imported without ${counted(done.refusals.length, "row")}`, done.refusals);
  toast(`${done.created} new, ${done.updated} updated, ${done.unchanged} unchanged.`);
  go();
}

async function newCollection() {
  const subjects = [
    ["diatom", "Diatoms"],
    ["general", "Any other object"],
  ];
  const body = [
    field("Name", input("name", "", { required: true }), "It has a library and samples of its own."),
    field("Subject", select("subject", subjects)),
  ];
  const made = await ask({
    title: "New collection",
    body,
    action: "Create",
    submit: (form) => send("POST", "/v1/collections", form),
  });
  if (!made) return;
  chooseCollection(made.name);
  go();
}
