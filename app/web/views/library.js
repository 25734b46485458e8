// Library: every taxon with a picture, and importing more.

import { get } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { acceptDrops, chooseFiles } from "../lib/files.js";
import { counted, taxonName } from "../lib/format.js";
import { thumbnailUrl } from "../lib/pictures.js";
import { bindShortcuts } from "../lib/shortcuts.js";
import { searchTaxa } from "../lib/taxon-search.js";
import { importFiles } from "../lib/uploads.js";
import { allTaxa, chooseCollection, go, workspace } from "../lib/workspace.js";
import { card } from "../parts/cards.js";
import { input } from "../parts/controls.js";
import { showProblems } from "../parts/dialog.js";
import { emptyState } from "../parts/empty-state.js";
import { askImport, loadTaxa, newCollection } from "../parts/library-dialogs.js";
import { Progress } from "../parts/progress.js";
import { toast } from "../parts/toast.js";
import { VirtualGrid } from "../parts/virtual-grid.js";

const UNASSIGNED_LISTED = 100;
const progress = new Progress();
let typed = "";

export async function showLibrary(root, signal) {
  const taxa = await allTaxa();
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
    grid.show([{ items }]);
    grid.scrollTo(0);
  }

  const total = held.reduce((sum, { specimens }) => sum + specimens, 0);
  const unassigned = el("span");
  const toolbar = el(
    "div.toolbar",
    search,
    el("span.muted.grow", `${counted(total, "specimen")} of ${counted(held.length, "taxon", "taxa")}`),
    unassigned,
    total > 0 && el("a.button.quiet", { href: "#/check" }, "Check"),
    el("button.quiet", { onclick: addCollection }, "New collection…"),
    el("button", { onclick: importTaxa }, "Taxa from a sheet…"),
    el("button", { onclick: importing(false) }, "Import a zip…"),
    el("button.primary", { onclick: importing(true) }, "Import a folder…"),
  );
  fill(root, el("section.main.library", toolbar, progress.element, el("div.stack", grid.element, notice)));
  draw();
  acceptDrops(root, importImages);
  bindShortcuts(signal, [{ keys: ["/"], does: "Find a taxon", run: () => search.select() }]);
  fill(unassigned, await unassignedButton(signal));
}

async function unassignedButton(signal) {
  const wanted = { collection: workspace.collection, unassigned: true, limit: UNASSIGNED_LISTED };
  const { items, next } = await get("/v1/images", wanted, signal);
  const problem = ({ id, filename, notice }) => ({
    name: filename ?? `Image ${id}`,
    cause: notice,
    href: `#/identify/${id}`,
  });
  const onclick = () => showProblems("Names that wait for their valve", items.map(problem));
  const label = next ? `${items.length}+ unassigned names` : counted(items.length, "unassigned name");
  return items.length > 0 && el("button.attention", { onclick }, label);
}

function taxonCard({ id, name, code, specimens, example_id }) {
  const picture = example_id && el("img", { "data-src": thumbnailUrl(example_id), alt: "" });
  const note = [code && `${code} · `, counted(specimens, "specimen")];
  return Object.assign(card(`#/taxon/${id}`, picture, taxonName(name), note), { title: name });
}

async function importImages(files) {
  const chosen = files.length > 0 && (await askImport(files));
  if (!chosen) return;
  const fields = { collection: workspace.collection, ...chosen };
  progress.finish(await importFiles(files, fields, progress).finally(() => progress.hide()));
  if (progress.element.isConnected) go();
}

async function importTaxa() {
  const loaded = await loadTaxa();
  if (!loaded) return;
  toast(`${loaded.created} new, ${loaded.updated} updated, ${loaded.unchanged} unchanged.`);
  go();
}

async function addCollection() {
  const made = await newCollection();
  if (!made) return;
  chooseCollection(made.name);
  go();
}
