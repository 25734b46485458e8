// One valve in the review grid.

import { el, fill } from "../lib/dom.js";
import { DOUBTS, FLAGS, probability } from "../lib/format.js";
import { thumbnailUrl } from "../lib/pictures.js";
import { proposedName } from "../lib/worksheet.js";

const captioned = new WeakMap();

export function valveTile({ id }, handlers) {
  const picture = el("img", { "data-src": thumbnailUrl(id), alt: "", draggable: "false", decoding: "async" });
  return el("div.tile", { id: `valve-${id}`, role: "option", ...handlers }, picture, el("div.caption"));
}

/** Every key press comes here for every tile in sight, so only a caption that has changed is made again. */
export function updateCaption(tile, valve) {
  const { status, prediction, doubt, length_um, flags } = valve;
  const state = JSON.stringify([status, prediction, valve.taxon, doubt, length_um, flags]);
  if (captioned.get(tile) === state) return;
  captioned.set(tile, state);
  tile.title = [proposedName(valve), ...flags.map((flag) => FLAGS[flag] ?? flag)].filter(Boolean).join(", ");
  fill(
    tile.lastChild,
    status === "open" &&
      prediction &&
      el(`span.sureness.${prediction.verdict}`, probability(prediction.probability)),
    status === "confirmed" && el("span.decided", DOUBTS[doubt] ?? "✓"),
    length_um && !doubt && el("span", `${Math.round(length_um)} µm`),
    flags.length > 0 && el("span.flag", flags[0]),
  );
}
