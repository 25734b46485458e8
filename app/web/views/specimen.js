// A specimen: its original, edges, symmetry and descriptors, its history, and those most like it.

import { get, send } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { decimal, flagChips, moment, naming, scaleText } from "../lib/format.js";
import { go } from "../lib/workspace.js";
import { matchCard } from "../parts/cards.js";
import { warn } from "../parts/dialog.js";
import { measures } from "../parts/measures.js";
import { harmonicsFigure, symmetryFigure } from "../parts/outline-figures.js";
import { askName } from "../parts/taxon-picker.js";

const SIMILAR = 8;

export async function showSpecimen(root, signal, specimenId) {
  const route = `/v1/specimens/${specimenId}`;
  const [specimen, descriptors, symmetry, history] = await Promise.all([
    get(`${route}/similar`, { k: SIMILAR }, signal),
    ...["descriptors", "symmetry", "determinations"].map((part) => get(`${route}/${part}`, {}, signal)),
  ]);
  const image = await get(`/v1/images/${specimen.image_id}`, {}, signal);
  const picture = (view, caption) =>
    el("figure", el("img", { src: `${route}/${view}?size=800`, alt: "" }), el("figcaption", caption));
  const step = (said) =>
    el(
      "tr",
      el("td.muted", said.action),
      el("td", naming(said)),
      el("td", said.by),
      el("td.muted", moment(said.at)),
    );
  const source = [
    image.filename,
    image.um_per_px && scaleText(image.um_per_px),
    `added by ${image.created_by}`,
  ];

  async function rename() {
    const picked = await askName(specimen.candidates.map(({ taxon }) => taxon));
    if (!picked) return;
    await send("PATCH", route, { taxon: picked.taxon, doubt: picked.doubt });
    go();
  }

  async function remove() {
    const loss = `This deletes ${image.filename ?? "the image"} with every specimen in it (${image.specimens.length}). It cannot be undone.`;
    if (await warn("Delete the image?", loss, "Delete", () => send("DELETE", `/v1/images/${image.id}`)))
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
        el("h1", naming(specimen), el("small", `specimen ${specimen.id}`), flagChips(specimen.flags)),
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
          el("small", source.filter(Boolean).join(" · ")),
          el("h2", "History"),
          history.length ? el("table.listing", history.map(step)) : el("p.muted", "Nobody has named it yet."),
        ),
        el("section", el("h2", "Elliptic Fourier descriptors"), descriptorTable(descriptors.table)),
      ),
      specimen.matches.length > 0 && [
        el("h2", "Most like it"),
        el("div.cards", specimen.matches.map(matchCard)),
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
