// Valves side by side and upright, as on the plate of a flora.

import { el } from "../lib/dom.js";
import { roundLength } from "../lib/format.js";

/**
 * Each figure is `{canvas, umPerPx, caption, href}`. Those with a scale share one; the others are drawn as tall as
 * the first, and say so.
 */
export function plate(figures) {
  const tall = ({ canvas, umPerPx }) => canvas.height * umPerPx;
  const scaled = figures.filter(({ umPerPx }) => umPerPx);
  const heights = figures.map((figure) => tall(figure) || (scaled.length ? tall(scaled[0]) : 1));
  const widths = figures.map(({ canvas }, at) => (heights[at] * canvas.width) / canvas.height);
  const tallest = Math.max(...heights);
  const bar = roundLength(tallest * 0.7);
  const drawn = ({ canvas, umPerPx, caption, href }, at) =>
    el(
      href ? "a.figure" : "div.figure.own",
      { href, target: href && "_blank", vars: { height: heights[at] } },
      canvas,
      el("span", caption),
      scaled.length > 0 && !umPerPx && el("small", "no scale"),
    );
  return el(
    "div.plate",
    { vars: { tallest, breadth: widths.reduce((sum, width) => sum + width), figures: figures.length } },
    figures.map(drawn),
    scaled.length > 0 && el("div.bar", { vars: { height: bar } }, el("span", `${bar} µm`)),
  );
}
