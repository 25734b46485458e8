// A picture of a valve with a line or two beneath it, which leads somewhere.

import { el } from "../lib/dom.js";
import { thumbnailUrl } from "../lib/pictures.js";

export function card(href, picture, title, note) {
  return el("a.card", { href }, el("div.mount", picture), el("span.title", title), el("small", note));
}

export function thumbnail(specimenId) {
  return el("img", { src: thumbnailUrl(specimenId), loading: "lazy", alt: "" });
}

export function specimenCard(specimenId, title, note) {
  return card(`#/specimen/${specimenId}`, thumbnail(specimenId), title, note);
}
