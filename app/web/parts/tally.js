// The running tally of a sample: its totals, diversity and indices, and a bar for each taxon.

import { el } from "../lib/dom.js";
import { decimal, percent, taxonName } from "../lib/format.js";
import { fact } from "./controls.js";

export function tally(counts, onPick) {
  const { confirmed, provisional, taxa } = counts;
  const total = provisional.valves + counts.unpredicted;
  const most = Math.max(1, ...taxa.map((count) => count.confirmed + count.predicted));
  const index = ({ name, value, coverage }) =>
    fact(name, decimal(value), coverage != null && `covers ${percent(coverage)}`);
  const line = (count) =>
    el(
      "button.count",
      {
        onclick: () => onPick(count),
        title: count.taxon,
        vars: { confirmed: count.confirmed / most, predicted: count.predicted / most },
      },
      taxonName(count.taxon),
      el("span.number", `${count.confirmed}`, count.predicted > 0 && el("small", ` +${count.predicted}`)),
      el("span.bars", el("span"), el("span")),
      el("small.share", count.confirmed > 0 && percent(count.share)),
    );
  return [
    el("p.total", el("strong", `${confirmed.valves}`), ` of ${total} confirmed`),
    el("progress", { max: total || 1, value: confirmed.valves, "aria-label": "Confirmed" }),
    el(
      "dl.facts.large",
      { title: "Of the confirmed valves. Shannon’s index is in natural logarithms." },
      fact("Taxa", `${confirmed.richness}`),
      fact("Shannon", decimal(confirmed.shannon, 2)),
      confirmed.indices.map(index),
    ),
    taxa.length > 0 && el("p.legend", el("span.confirmed", "confirmed"), el("span.predicted", "predicted")),
    el("div.counts", taxa.map(line)),
  ];
}
