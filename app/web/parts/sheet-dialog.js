// Sending a sheet to the service, and showing the rows that it left out.

import { submit } from "../lib/api.js";
import { counted } from "../lib/format.js";
import { field, input } from "./controls.js";
import { ask, showProblems } from "./dialog.js";

export async function loadSheet(title, route, columns, moreFields) {
  const file = field(
    "Sheet",
    input("file", null, { type: "file", required: true }),
    `CSV or xlsx, with ${columns}.`,
  );
  const loaded = await ask({
    title,
    body: [file, moreFields],
    action: "Load",
    submit: (typed) => submit(route, typed),
  });
  if (loaded?.refusals.length)
    await showProblems(`Loaded without ${counted(loaded.refusals.length, "row")}`, loaded.refusals);
  return loaded;
}
