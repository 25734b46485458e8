// The library check: how well the library names its own specimens, and which of them may be mislabelled.

import { get } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { percent, probability, taxonName } from "../lib/format.js";
import { workspace } from "../lib/workspace.js";
import { specimenCard } from "../parts/cards.js";
import { emptyState } from "../parts/empty-state.js";

const SHOWN = 24;

export async function showCheck(root, signal) {
  fill(
    root,
    emptyState(
      "Checking the library…",
      "Each specimen is identified from all the others. This takes a few seconds.",
    ),
  );
  const check = await get("/v1/library/check", { collection: workspace.collection }, signal);
  const fact = (label, value) => el("div", el("dt", label), el("dd", value));
  const named = ({ specimen_id, taxon }, note) => specimenCard(specimen_id, taxonName(taxon), note);
  const mislabel = (found) =>
    el(
      "div.cards.case",
      named(found, "as named"),
      named(
        found.neighbours.find(({ taxon }) => taxon === found.suggested) ?? found.neighbours[0],
        `suggested, ${probability(found.probability)}`,
      ),
    );
  const duplicate = ({ first, second, similarity }) =>
    el("div.cards.case", named(first, `similarity ${Math.round(similarity)}`), named(second));
  const confusion = ({ taxon, other, count }) =>
    el("tr", el("td", taxonName(taxon)), el("td", taxonName(other)), el("td.number", `${count}×`));
  const part = (title, items, draw, holder) => [
    el("h2", title),
    items.length ? el(holder, items.slice(0, SHOWN).map(draw)) : el("p.muted", "None were found."),
    items.length > SHOWN && el("p.muted", `The first ${SHOWN} of ${items.length}.`),
  ];
  fill(
    root,
    el(
      "div.sheet",
      el("a.back", { href: "#/library" }, "← Library"),
      el("header.title", el("h1", "Library check")),
      el(
        "dl.facts",
        fact("Checked", `${check.checked} of ${check.specimens}`),
        fact("Species right", percent(check.top_1)),
        fact("Among the first five", percent(check.top_5)),
        fact("Genus right", percent(check.genus_top_1)),
      ),
      part("Perhaps mislabelled", check.mislabels, mislabel, "div.cases"),
      part("Perhaps the same valve twice", check.duplicates, duplicate, "div.cases"),
      part("Most often confused", check.confusions, confusion, "table.listing"),
    ),
  );
}
