// A specimen: its original, edges, symmetry and descriptors, its history, and those most like it.

import { get, send } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { FLAGS, decimal, moment, naming, taxonName } from "../lib/format.js";
import { go } from "../lib/workspace.js";
import { specimenCard } from "../parts/cards.js";
import { ask } from "../parts/dialog.js";
import { measures } from "../parts/measures.js";
import { harmonicsFigure, symmetryFigure } from "../parts/outline-figures.js";
import { pickTaxon } from "../parts/taxon-picker.js";

const SIMILAR = 8;

export async function showSpecimen(root, signal, specimenId) {
  const route = `/v1/specimens/${specimenId}`;
  const [specimen, descriptors, symmetry, history] = await Promise.all([
    get(`${route}/similar`, { k: SIMILAR }, signal),
    ...["descriptors", "symmetry", "determinations"].map((part) => get(`${route}/${part}`, {}, signal)),
  ]);
  const image = await get(`/v1/images/${specimen.image_id}`, {}, signal);
  const picture = (view, caption) =>
    el(
      "figure",
      el("div.mount", el("img", { src: `${route}/${view}?size=800`, alt: "" })),
      el("figcaption", caption),
    );
  const step = (said) =>
    el(
      "tr",
      el("td.muted", said.action),
      el("td", naming(said)),
      el("td", said.by),
      el("td.muted", moment(said.at)),
    );
  const similar = (match) =>
    specimenCard(match.specimen_id, taxonName(match.taxon), `similarity ${Math.round(match.similarity)}`);

  async function rename() {
    const picked = await pickTaxon({
      title: "Name this valve",
      favoured: specimen.candidates.map(({ taxon }) => taxon),
      withDoubt: true,
      allowNew: true,
    });
    if (!picked) return;
    await send("PATCH", route, { taxon: picked.taxon, doubt: picked.doubt });
    go();
  }

  async function remove() {
    const body = el(
      "p",
      `This deletes ${image.filename ?? "the image"} with every specimen in it (${image.specimens.length}). It cannot be undone.`,
    );
    const submit = () => send("DELETE", `/v1/images/${image.id}`);
    if (await ask({ title: "Delete the image?", body, action: "Delete", danger: true, submit }))
      go("#/library");
  }

  fill(
    root,
    el(
      "div.sheet",
      el(
        "a.back",
        { href: specimen.taxon_id ? `#/taxon/${specimen.taxon_id}` : "#/library" },
        specimen.taxon_id ? "← Taxon" : "← Library",
      ),
      el(
        "header.title",
        el(
          "h1",
          naming(specimen),
          el("small", `specimen ${specimen.id}`),
          specimen.flags.map((flag) => el("span.chip", FLAGS[flag] ?? flag)),
        ),
        el("button.quiet", { onclick: remove }, "Delete…"),
        el("a.button.quiet", { href: `/v1/images/${image.id}/original` }, "Download"),
        el("a.button", { href: `#/identify/${image.id}/${specimen.id}` }, "Open the capture"),
        el("button", { onclick: rename }, "Name…"),
      ),
      el(
        "div.figures-row",
        picture("thumbnail", "Original"),
        picture("edges", "Edges"),
        symmetryFigure(specimen.outline, symmetry),
        harmonicsFigure(specimen.outline, descriptors),
      ),
      el(
        "div.columns",
        el(
          "section",
          el("h2", "Measurements"),
          measures(specimen.measurements),
          el("h2", "History"),
          history.length ? el("table.listing", history.map(step)) : el("p.muted", "Nobody has named it yet."),
        ),
        el("section", el("h2", "Elliptic Fourier descriptors"), descriptorTable(descriptors.table)),
      ),
      specimen.matches.length > 0 && [
        el("h2", "Most like it"),
        el("div.cards", specimen.matches.map(similar)),
      ],
    ),
  );
}

function descriptorTable(rows) {
  const headings = ["n", "a", "b", "c", "d", "semimajor", "angle"].map((text) => el("th.number", text));
  const cell = (value, at, all) =>
    el("td.number", at === all.length - 1 ? `${decimal(value)}°` : decimal(value, 4));
  const row = (harmonic, at) => el("tr", el("th.number", `${at + 1}`), Object.values(harmonic).map(cell));
  return el(
    "div.scroller",
    { tabindex: 0 },
    el("table.listing.dense", el("thead", el("tr", headings)), el("tbody", rows.map(row))),
  );
}
