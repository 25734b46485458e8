// Stepping from one stored capture to the next: through its sample, or through the names that wait for a valve.

import { get, getAll } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { go, workspace } from "../lib/workspace.js";

/** Resolves to `{element, step}`, or to null for a capture that is in no such row. */
export async function capturePager(image, signal) {
  if (image?.sample_id) return throughSample(image, signal);
  return image?.unassigned_taxon ? throughWaiting(image, signal) : null;
}

async function throughSample({ id, sample_id }, signal) {
  const captures = await getAll(`/v1/samples/${sample_id}/captures`, {}, signal);
  const place = captures.findIndex((capture) => capture.id === id);
  const step = (by) => captures[place + by] && go(`#/identify/${captures[place + by].id}`);
  const arrow = (by, face, label) =>
    el(
      "button.quiet",
      { onclick: () => step(by), disabled: !captures[place + by], "aria-label": label },
      face,
    );
  const position = `${place + 1} of ${captures.length}`;
  return {
    step,
    element: el("span.pager", arrow(-1, "‹", "Previous capture"), position, arrow(1, "›", "Next capture")),
  };
}

async function throughWaiting({ id }, signal) {
  const wanted = { collection: workspace.collection, unassigned: true, after: id, limit: 1 };
  const [next] = (await get("/v1/images", wanted, signal)).items;
  const step = (by) => by > 0 && go(next ? `#/identify/${next.id}` : "#/library");
  return {
    step,
    element: el("button.quiet", { onclick: () => step(1) }, next ? "Next unassigned ›" : "To the library ›"),
  };
}
