// A taxon: what is written about it, and its specimens.

import { get, send } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { MEASURES, counted, decimal, span, taxonName, typedNumber } from "../lib/format.js";
import { oneAtATime } from "../lib/timing.js";
import { go, workspace } from "../lib/workspace.js";
import { specimenCard } from "../parts/cards.js";
import { ask, field, input } from "../parts/dialog.js";
import { pickTaxon } from "../parts/taxon-picker.js";

const SPECIMENS_AT_ONCE = 60;

export async function showTaxon(root, signal, taxonId) {
  const taxon = await get(`/v1/taxa/${taxonId}`, {}, signal);
  const cards = el("div.cards");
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
      ...page.items.map(({ id, measurements }) => specimenCard(id, size(measurements), `specimen ${id}`)),
    );
    [after, more.hidden] = [page.next, !page.next];
  });
  const more = el("button", { onclick: showMore, hidden: true }, "Show more");
  const fact = (label, value) => value && el("div", el("dt", label), el("dd", value));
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
        el("button", { onclick: () => merge(taxon) }, "Merge into…"),
        el("button.primary", { onclick: () => edit(taxon) }, "Edit…"),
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

function size({ length_um, width_um, length_px, width_px }) {
  return length_um
    ? `${decimal(length_um)} × ${decimal(width_um)} µm`
    : `${Math.round(length_px)} × ${Math.round(width_px)} px`;
}

async function edit(taxon) {
  const limits = ([name, { label, unit }]) =>
    el(
      "fieldset.limits",
      el("legend", `${label} (${unit})`),
      ["from", "to"].map((end, at) =>
        input(`${name} ${end}`, taxon.ranges[name]?.[at], {
          inputmode: "decimal",
          placeholder: end,
          "aria-label": `${label} ${end}`,
        }),
      ),
    );
  const body = [
    el(
      "div.pair",
      field("Name", input("name", taxon.name, { required: true })),
      field("Code", input("code", taxon.code)),
    ),
    field(
      "Synonyms",
      el("textarea", { name: "synonyms", rows: 2 }, taxon.synonyms.join("\n")),
      "One on each line. After a renaming, the former name is added.",
    ),
    field("Description", el("textarea", { name: "description", rows: 4 }, taxon.description)),
    el("div.pair", Object.entries(MEASURES).map(limits)),
  ];

  function submit(typed) {
    const ranges = Object.keys(MEASURES).map((name) => [
      name,
      ["from", "to"].map((end) => typedNumber(typed[`${name} ${end}`])),
    ]);
    const unreadable = ranges.find(([, ends]) => ends.some(Number.isNaN));
    if (unreadable) throw new Error(`${MEASURES[unreadable[0]].label}: give numbers, such as 12 and 30.5.`);
    const synonyms = typed.synonyms
      .split("\n")
      .map((line) => line.trim())
      .filter(Boolean);
    return send("PATCH", `/v1/taxa/${taxon.id}`, {
      name: typed.name,
      code: typed.code || null,
      description: typed.description || null,
      ranges: Object.fromEntries(ranges.filter(([, ends]) => ends.some((limit) => limit != null))),
      synonyms,
    });
  }
  if (await ask({ title: "Edit the taxon", body, action: "Save", submit })) go();
}

async function merge(taxon) {
  const heir = await pickTaxon({ title: `Merge ${taxon.name} into…`, action: "Choose" });
  if (!heir) return;
  const effect = [
    `Every specimen of `,
    taxonName(taxon.name),
    " becomes ",
    taxonName(heir.taxon),
    ", in every collection and sample, and the name stays as a synonym. Histories keep what was said. This cannot be undone.",
  ];
  const submit = () => send("POST", `/v1/taxa/${taxon.id}/merge`, { into: heir.id });
  if (await ask({ title: "Merge these taxa?", body: el("p", effect), action: "Merge", danger: true, submit }))
    go(`#/taxon/${heir.id}`);
}
