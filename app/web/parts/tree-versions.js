// The active tree's figures and documents, its other versions, and growing a new one.

import { getAll, send } from "../lib/api.js";
import { el } from "../lib/dom.js";
import { moment, percent, typedList, typedNumber, whole } from "../lib/format.js";
import { go, workspace } from "../lib/workspace.js";
import { fact, field, input, select } from "./controls.js";
import { ask } from "./dialog.js";

const ORIGINS = { automatic: "Grown automatically", grown: "Grown to order", edited: "Edited" };
const DOCUMENTS = { "key.html": "Printable key", "rules.txt": "Rules", "picture.svg": "Whole picture" };

export async function versionsPanel(tree, signal) {
  const { collection } = workspace;
  const versions = await getAll("/v1/trees", { collection }, signal);
  const link = ([name, label]) => el("a", { href: `/v1/trees/${tree.id}/${name}`, target: "_blank" }, label);
  const use = (request) => async () => (await request(), go("#/key/"));
  const version = ({ id, origin, note, created_at }) =>
    el(
      "button.version",
      { "aria-pressed": id === tree.id, onclick: use(() => send("PUT", `/v1/trees/${id}/active`)) },
      note ?? ORIGINS[origin],
      el("small", moment(created_at)),
    );
  return el(
    "section",
    el("h2", "This key"),
    el(
      "dl.facts.large",
      fact("Leaves", whole(tree.leaves)),
      fact("Depth", whole(tree.depth)),
      fact("Fits the library", percent(tree.accuracy.rate)),
    ),
    el("small", "It grew from these specimens. New valves fare worse: the evaluation says how much."),
    tree.stale && el("p.notice", "The library has changed since this key was made."),
    el("p.actions", Object.entries(DOCUMENTS).map(link)),
    el("h2", "Versions"),
    el("div.versions", versions.toReversed().map(version)),
    el(
      "p.actions",
      el("button", { onclick: grow }, "Grow another…"),
      tree.origin !== "automatic" &&
        el(
          "button",
          { onclick: use(() => send("POST", "/v1/trees/automatic", { collection })) },
          "Back to automatic",
        ),
    ),
  );
}

async function grow() {
  const body = [
    el(
      "div.pair",
      field("Down to", select("level", { species: "Species", genus: "Genus" })),
      field("Most leaves", input("leaves", "", { type: "number", min: 2, placeholder: "no limit" })),
    ),
    field("Only these genera", input("genera", "", { placeholder: "all" }), "With commas between them."),
  ];
  const submit = ({ level, leaves, genera }) =>
    send("POST", "/v1/trees", {
      collection: workspace.collection,
      level,
      max_leaves: typedNumber(leaves),
      genus: typedList(genera, ","),
    });
  if (await ask({ title: "Grow a key", body, action: "Grow", submit })) go("#/key/");
}
