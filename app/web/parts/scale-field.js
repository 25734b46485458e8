// A field for the scale: µm per pixel, or the name of a calibration.

import { get } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { scaleText, typedNumber } from "../lib/format.js";
import { field, input } from "./controls.js";

export function scaleField(value = "") {
  const known = el("datalist", { id: "calibrations" });
  const last = localStorage.getItem("scale");
  const named = ({ name, um_per_px }) => el("option", { value: name }, scaleText(um_per_px));
  get("/v1/calibrations").then((all) =>
    fill(known, last && el("option", { value: last }, "last typed"), all.map(named)),
  );
  const box = input("scale", value, { list: known.id, placeholder: "as each file states" });
  const hint =
    "µm per pixel, or a calibration’s name. With a scale, size and striae help to tell species apart.";
  return [field("Scale", box, hint), known];
}

/** The API's fields for what was typed. A number is offered again next time, but never filled in unasked. */
export function scaleFields(text) {
  const number = typedNumber(text);
  if (number > 0) localStorage.setItem("scale", number);
  return Number.isNaN(number) ? { calibration: text.trim() } : { um_per_px: number };
}
