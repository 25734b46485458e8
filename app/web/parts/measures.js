// A valve's measurements, each drawn against a taxon's range.

import { el } from "../lib/dom.js";
import { MEASURES, decimal, size, span } from "../lib/format.js";

const SOURCES = { taxon: "The taxon’s stated range", library: "The range of its valves in the library" };

// A few references never span a taxon's whole range, so a value just beyond theirs is no cause for alarm.
const LIBRARY_SLACK = 0.15;

export function measures(measurements, ranges) {
  if (measurements.length_um == null)
    return el(
      "p.muted",
      `${size(measurements)}. Without a scale there is no size in µm, and no stria count.`,
    );
  const row = ([name, { label, unit }]) => {
    const [value, range] = [measurements[name], ranges?.[name]];
    const side = range?.within === false && outside(value, range);
    return el(
      side ? "tr.outside" : "tr",
      el("th", { scope: "row" }, label),
      el("td.value", decimal(value), " ", el("small", unit)),
      el("td.gauge", range && gauge(value, range)),
      el("td.range", { title: range && SOURCES[range.source] }, side, range && span(range.low, range.high)),
    );
  };
  const note = ranges && origin(Object.values(ranges));
  return el("table.measures", note && el("caption", note), Object.entries(MEASURES).map(row));
}

function origin(ranges) {
  if (!ranges.some(Boolean)) return "This taxon has no stated ranges, and no references with a scale.";
  return (
    ranges.some((range) => range?.source === "library") &&
    "Unstated ranges are those of the library’s valves."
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
