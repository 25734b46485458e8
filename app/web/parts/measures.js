// A valve's measurements, each drawn against a taxon's range.

import { el } from "../lib/dom.js";
import { MEASURES, decimal, span } from "../lib/format.js";

const SOURCES = { taxon: "The taxon’s stated range", library: "The range of its valves in the library" };

export function measures(measurements, ranges = {}) {
  if (measurements.length_um == null) {
    const size = `${Math.round(measurements.length_px)} × ${Math.round(measurements.width_px)} px`;
    return el("p.muted", `${size}. Without a scale there is no size in µm, and no stria count.`);
  }
  const row = ([name, { label, unit }]) => {
    const [value, range] = [measurements[name], ranges[name]];
    const side = range?.within === false && (range.low != null && value < range.low ? "below " : "above ");
    return el(
      side ? "tr.outside" : "tr",
      el("th", { scope: "row" }, label),
      el("td.value", decimal(value), " ", el("small", unit)),
      el("td.gauge", range && gauge(value, range)),
      el("td.range", { title: range && SOURCES[range.source] }, side, range && span(range.low, range.high)),
    );
  };
  const observed = Object.values(ranges).some((range) => range?.source === "library");
  return el("table.measures", observed && el("caption", "Where none is stated, ranges are those in the library."), Object.entries(MEASURES).map(row));
}

function gauge(value, { low, high }) {
  const known = [value, low, high].filter((number) => number != null);
  const [from, to] = [0.8 * Math.min(...known), 1.15 * Math.max(...known)];
  const place = (number) => (number - from) / (to - from);
  return el(
    "div",
    el("span.band", { vars: { from: place(low ?? from), to: place(high ?? to) } }),
    value != null && el("span.needle", { vars: { at: place(value) } }),
  );
}
