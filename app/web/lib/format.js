// Numbers and names as a diatomist writes them.

import { el } from "./dom.js";

export const DOUBTS = {
  cf: "cf.",
  genus_only: "genus only",
  girdle_view: "girdle view",
  fragment: "fragment",
};
export const FLAGS = {
  cut: "cut by the edge",
  overlapped: "overlapped",
  blurred: "blurred",
  unmatched: "older outline",
};
export const MEASURES = {
  length_um: { label: "Length", unit: "µm" },
  width_um: { label: "Width", unit: "µm" },
  striae_per_10um: { label: "Striae", unit: "/10 µm" },
};
const RANK_WORDS = /((?<=^|\s)(?:cf|aff|spp?|var|fo?|ssp|subsp)\.?(?=\s|$))/;

/** In italics, but for words such as "var." and "cf.". */
export function taxonName(name) {
  return el(
    "i.taxon",
    name.split(RANK_WORDS).map((part, at) => (at % 2 ? el("span.rank", part) : part)),
  );
}

/** A determination in words. */
export function naming({ taxon, doubt, rejected }) {
  if (rejected) return "Rejected";
  return taxon ? [taxonName(taxon), doubt && ` (${DOUBTS[doubt]})`] : "No name";
}

export function flagChips(flags) {
  return flags.map((flag) => el("span.chip", FLAGS[flag] ?? flag));
}

/** A share is never rounded to certainty, nor to nothing. */
export function percent(share) {
  if (share == null) return "–";
  if (share > 0 && share < 0.005) return "<1%";
  return share >= 0.995 && share < 1 ? ">99%" : `${Math.round(100 * share)}%`;
}

export function probability(share) {
  return percent(Math.min(share, 0.999));
}

export function decimal(value, digits = 1) {
  return value == null ? "–" : value.toFixed(digits).replace(/^-(?=[0.]+$)/, "");
}

export function span(low, high) {
  const [from, to] = [low, high].map((limit) => (limit == null ? null : Number(limit.toFixed(1))));
  if (from == null) return `≤ ${to}`;
  if (to == null) return `≥ ${from}`;
  return from === to ? `${from}` : `${from}–${to}`;
}

export function size({ length_um, width_um, length_px, width_px }) {
  return length_um
    ? `${decimal(length_um)} × ${decimal(width_um)} µm`
    : `${Math.round(length_px)} × ${Math.round(width_px)} px`;
}

export function scaleText(umPerPx) {
  return `${Number(umPerPx.toPrecision(4))} µm/px`;
}

export function whole(number) {
  return number.toLocaleString("en");
}

export function counted(number, one, many = `${one}s`) {
  return `${whole(number)} ${number === 1 ? one : many}`;
}

export function moment(text) {
  return new Date(text).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/** The largest of 1, 2 and 5 times a power of ten that fits, for a scale bar. */
export function roundLength(most) {
  const power = 10 ** Math.floor(Math.log10(most));
  return Number((power * ([5, 2].find((step) => step * power <= most) ?? 1)).toPrecision(1));
}

/** The parts of a typed list, without the blank ones. */
export function typedList(text, separator) {
  return text
    .split(separator)
    .map((part) => part.trim())
    .filter(Boolean);
}

/** A typed number, with a decimal point or comma: null if blank, NaN if it is none. */
export function typedNumber(text) {
  return text.trim() ? Number(text.replace(",", ".")) : null;
}
