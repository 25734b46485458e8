// A taxon: what is written about it, and its specimens.

import { get } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { MEASURES, counted, size, span, taxonName } from "../lib/format.js";
import { oneAtATime } from "../lib/timing.js";
import { workspace } from "../lib/workspace.js";
import { specimenCard } from "../parts/cards.js";
import { fact } from "../parts/controls.js";
import { editTaxon, mergeTaxon } from "../parts/taxon-dialogs.js";

const SPECIMENS_AT_ONCE = 60;
const PICTURE_SIDE = 512;

export async function showTaxon(root, signal, taxonId) {
  const taxon = await get(`/v1/taxa/${taxonId}`, {}, signal);
  const cards = el("div.cards.tall");
  let after = null;
  const showMore = oneAtATime(async () => {
    const wanted = {
      taxon: taxon.name,
      collection: workspace.collection,
      in_library: true,
      limit: SPECIMENS_AT_ONCE,
      after,
    };
    const page = await get("/v1/specimens", wanted, signal);
    cards.append(
      ...page.items.map(({ id, measurements }) =>
        specimenCard(id, size(measurements), `specimen ${id}`, PICTURE_SIDE),
      ),
    );
    [after, more.hidden] = [page.next, !page.next];
  });
  const more = el("button.more", { onclick: showMore, hidden: true }, "Show more");
  const range = ([name, { label, unit }]) =>
    fact(label, taxon.ranges[name] && `${span(...taxon.ranges[name])} ${unit}`);
  await showMore();
  fill(
    root,
    el(
      "div.sheet",
      el("a.back", { href: "#/library" }, "← Library"),
      el(
        "header.title",
        el("h1", taxonName(taxon.name)),
        el("button", { onclick: () => mergeTaxon(taxon) }, "Merge into…"),
        el("button.primary", { onclick: () => editTaxon(taxon) }, "Edit…"),
      ),
      el(
        "dl.facts",
        fact("Code", taxon.code),
        fact("In the library", counted(taxon.specimens, "specimen")),
        Object.entries(MEASURES).map(range),
        fact(
          "Synonyms",
          taxon.synonyms.length > 0 && taxon.synonyms.map((name, at) => [at > 0 && "; ", taxonName(name)]),
        ),
      ),
      taxon.description
        ? el("p.prose", taxon.description)
        : el(
            "p.muted",
            "No description yet. What you write here is shown whenever this taxon is a candidate.",
          ),
      cards,
      more,
    ),
  );
}
