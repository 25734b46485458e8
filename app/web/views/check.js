// The library check: how well the library names its own specimens, and which of them may be mislabelled.

import { get } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { moment, percent, probability, taxonName, whole } from "../lib/format.js";
import { go, workspace } from "../lib/workspace.js";
import { specimenCard } from "../parts/cards.js";
import { fact } from "../parts/controls.js";
import { emptyState } from "../parts/empty-state.js";

const [SHOWN_AT_ONCE, MOST_LISTED] = [12, 200];

// A check takes a while, and its cases are looked into one by one, so it outlives the view.
const checks = new Map();

export async function showCheck(root) {
  const { collection } = workspace;
  const advice = "Each specimen is identified from all the others. A few thousand take about half a minute.";
  fill(root, emptyState("Checking the library…", advice, el("progress", { "aria-label": "Checking" })));
  if (!checks.has(collection)) checks.set(collection, runCheck(collection));
  const check = await checks.get(collection);
  const again = () => (checks.delete(collection), go());
  fill(
    root,
    el(
      "div.sheet",
      el("a.back", { href: "#/library" }, "← Library"),
      el(
        "header.title",
        el("h1", "Library check", el("small", moment(check.at))),
        el("button", { onclick: again }, "Check again"),
      ),
      el(
        "dl.facts.large",
        fact("Checked", whole(check.checked), check.sampled && `drawn from ${whole(check.specimens)}`),
        fact("Species right", percent(check.top_1)),
        fact("Among the first five", percent(check.top_5)),
        fact("Genus right", percent(check.genus_top_1)),
      ),
      part(
        "Perhaps mislabelled",
        "A search gives each another name. Open it to rename it, or to mend its outline.",
        el("div.cases"),
        check.mislabels,
        mislabel,
      ),
      part(
        "Perhaps the same valve twice",
        "Copies flatter the rates above.",
        el("div.cases"),
        check.duplicates,
        duplicate,
      ),
      part(
        "Most often confused",
        "Merge two names for one taxon. Otherwise, more references help.",
        el("table.listing"),
        check.confusions,
        confusion,
      ),
    ),
  );
}

async function runCheck(collection) {
  try {
    return { ...(await get("/v1/library/check", { collection })), at: Date.now() };
  } catch (error) {
    checks.delete(collection);
    throw error;
  }
}

function part(title, advice, holder, items, draw) {
  if (!items.length) return el("section", el("h2", title), el("p.muted", "None were found."));
  const more = el("button.more", { onclick: showMore }, "Show more");
  function showMore() {
    holder.append(...items.slice(holder.childElementCount).slice(0, SHOWN_AT_ONCE).map(draw));
    more.hidden = holder.childElementCount === items.length;
  }
  showMore();
  return el(
    "section",
    el(
      "h2",
      title,
      " ",
      el("small", items.length < MOST_LISTED ? `${items.length}` : `the plainest ${MOST_LISTED}`),
    ),
    el("p.muted", advice),
    holder,
    more,
  );
}

function named({ specimen_id, taxon }, note) {
  return specimenCard(specimen_id, taxonName(taxon), note);
}

function mislabel(found) {
  const suggested = found.neighbours.find(({ taxon }) => taxon === found.suggested);
  const other = suggested
    ? named(suggested, `suggested, ${probability(found.probability)}`)
    : named(found.neighbours[0], "its nearest");
  return el("div.case", named(found, "as named"), other);
}

function duplicate({ first, second }) {
  return el(
    "div.case",
    [first, second].map((each) => named(each, `specimen ${each.specimen_id}`)),
  );
}

function confusion({ taxon, other, count }) {
  return el("tr", el("td", taxonName(taxon)), el("td", taxonName(other)), el("td.number", `${count}×`));
}
