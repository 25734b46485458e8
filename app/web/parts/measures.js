// A valve's measurements, each drawn against a taxon's range.

import { el } from "../lib/dom.js";
import { MEASURES, decimal, span } from "../lib/format.js";

const SOURCES = { taxon: "The taxon’s stated range", library: "The range of its valves in the library" };

// A few references never span a taxon's whole range, so a value just beyond theirs is no cause for alarm.
const LIBRARY_SLACK = 0.15;

export function measures(measurements, ranges = {}) {
  if (measurements.length_um == null) {
    const size = `${Math.round(measurements.length_px)} × ${Math.round(measurements.width_px)} px`;
    return el("p.muted", `${size}. Without a scale there is no size in µm, and no stria count.`);
  }
  const row = ([name, { label, unit }]) => {
    const [value, range] = [measurements[name], ranges[name]];
    const side = range?.within === false && outside(value, range);
    return el(
      side ? "tr.outside" : "tr",
      el("th", { scope: "row" }, label),
      el("td.value", decimal(value), " ", el("small", unit)),
      el("td.gauge", range && gauge(value, range)),
      el("td.range", { title: range && SOURCES[range.source] }, side, range && span(range.low, range.high)),
    );
  };
  const observed = Object.values(ranges).some((range) => range?.source === "library");
  return el(
    "table.measures",
    observed && el("caption", "Unstated ranges are those of the library’s valves."),
    Object.entries(MEASURES).map(row),
  );
}

function outside(value, { low, high, source }) {
  const slack = source === "library" ? LIBRARY_SLACK : 0;
  if (low != null && value < low * (1 - slack)) return "below ";
  return high != null && value > high * (1 + slack) && "above ";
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
