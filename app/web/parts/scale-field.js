// A field for the scale: µm per pixel, or the name of a calibration.

import { get } from "../lib/api.js";
import { el, fill } from "../lib/dom.js";
import { typedNumber } from "../lib/format.js";
import { field, input } from "./dialog.js";

export function scaleField(value = "") {
  const known = el("datalist", { id: "calibrations" });
  get("/v1/calibrations").then((calibrations) =>
    fill(known, calibrations.map(({ name, um_per_px }) => el("option", { value: name }, `${um_per_px} µm/px`))),
  );
  const box = input("scale", value, { list: known.id, placeholder: "as each file states" });
  const hint = "µm per pixel, or a calibration’s name. With a scale, size and striae help to tell species apart.";
  return [field("Scale", box, hint), known];
}

/** The API's fields for what was typed. */
export function scaleFields(text) {
  const number = typedNumber(text);
  return Number.isNaN(number) ? { calibration: text.trim() } : { um_per_px: number };
}
