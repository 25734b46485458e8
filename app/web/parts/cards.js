// A picture of a valve with a line or two beneath it, which leads somewhere.

import { el } from "../lib/dom.js";
import { taxonName } from "../lib/format.js";
import { thumbnailUrl } from "../lib/pictures.js";

export function card(href, picture, title, note) {
  return el("a.card", { href }, picture || el("span"), el("span.name", title), el("small", note));
}

export function thumbnail(specimenId, side) {
  return el("img", { src: thumbnailUrl(specimenId, side), loading: "lazy", alt: "" });
}

export function specimenCard(specimenId, title, note, side) {
  return card(`#/specimen/${specimenId}`, thumbnail(specimenId, side), title, note);
}

export function matchCard({ specimen_id, taxon, similarity }) {
  return specimenCard(specimen_id, taxonName(taxon), `similarity ${Math.round(similarity)}`);
}
