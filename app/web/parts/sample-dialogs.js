// The questions asked about a sample: making, editing and deleting it, its captures' scale, and bulk confirmation.

import { send } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { workspace } from "../lib/workspace.js";
import { checkbox, field, input } from "./controls.js";
import { ask, warn } from "./dialog.js";
import { scaleField, scaleFields } from "./scale-field.js";

/** Resolves to the sample, with the `scale` for its files if it comes with any. */
export function newSample(name, files) {
  async function submit({ scale, ...typed }) {
    const sample = await send("POST", "/v1/samples", {
      ...blanksAsNull(typed),
      collection: workspace.collection,
    });
    return { sample, scale: scaleFields(scale ?? "") };
  }
  const title = files.length ? `New sample of ${counted(files.length, "file")}` : "New sample";
  return ask({
    title,
    body: [sampleFields({ name }), files.length > 0 && scaleField()],
    action: "Create",
    submit,
  });
}

export function editSample(sample) {
  const submit = (typed) => send("PATCH", `/v1/samples/${sample.id}`, blanksAsNull(typed));
  return ask({ title: "Edit the sample", body: sampleFields(sample), action: "Save", submit });
}

export function deleteSample({ id, name, captures, confirmed }) {
  const references = confirmed
    ? `, and takes its ${counted(confirmed, "confirmed valve")} out of the library`
    : "";
  const loss = `This deletes its ${counted(captures, "capture")}${references}. It cannot be undone.`;
  return warn(`Delete ${name}?`, loss, "Delete", () =>
    send("DELETE", `/v1/samples/${id}?with_captures=true`),
  );
}

export function askScale(files) {
  const submit = ({ scale }) => scaleFields(scale);
  return ask({ title: `Add ${counted(files.length, "file")}`, body: scaleField(), action: "Add", submit });
}

/** Resolves to the valves that are at least as probable as the user asks. */
export function askWhichAreSure(valves) {
  const isSure = ({ prediction, flags }) =>
    prediction?.probability >= box.value / 100 && !(flags.length && wholeOnly.control.checked);
  const sure = () => valves.filter(isSure);
  const effect = el("p");
  const describe = () =>
    fill(effect, `That is ${counted(sure().length, "valve")}. They join the library, so look at them first.`);
  const box = input("least", 95, {
    type: "number",
    min: 0,
    max: 100,
    step: "any",
    required: true,
    oninput: describe,
  });
  const wholeOnly = checkbox("whole", "Leave out those that are cut, overlapped or blurred", {
    checked: true,
    onchange: describe,
  });
  const body = [field("Probability of at least (%)", box), wholeOnly, describe()];
  return ask({ title: "Confirm the sure ones", body, action: "Confirm", submit: sure });
}

function sampleFields({ name, site, date, notes }) {
  return [
    field("Name", input("name", name, { required: true, maxlength: 250 })),
    el(
      "div.pair",
      field("Site", input("site", site, { maxlength: 250 })),
      field("Date", input("date", date, { type: "date" })),
    ),
    field("Notes", el("textarea", { name: "notes", rows: 2 }, notes)),
  ];
}

function blanksAsNull(typed) {
  return Object.fromEntries(Object.entries(typed).map(([name, text]) => [name, text || null]));
}
