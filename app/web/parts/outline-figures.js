// Drawings of one outline: its symmetry axes, and its rebuilding from harmonics.

import { el, fill, svg } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { bounds } from "../lib/geometry.js";

const FIRST_HARMONICS = 6;

export function symmetryFigure(outline, { centre: [x, y], axes, rotational_degree }) {
  const [left, top, right, bottom] = bounds(outline);
  const reach = Math.hypot(right - left, bottom - top);
  const axis = (degrees) =>
    svg("line.axis", {
      x1: x - reach,
      x2: x + reach,
      y1: y,
      y2: y,
      transform: `rotate(${degrees} ${x} ${y})`,
    });
  const caption = [
    counted(axes.length, "mirror axis", "mirror axes"),
    rotational_degree > 1 && `, ${rotational_degree}-fold rotation`,
  ];
  return el("figure", drawing(outline, "Symmetry axes", axes.map(axis)), el("figcaption", caption));
}

export function harmonicsFigure(outline, { raw_efd, reconstruction }) {
  // Every harmonic sums to nothing over a whole turn, so the mean of the full curve is the series' constant term.
  const centre = [0, 1].map(
    (axis) => reconstruction.reduce((sum, point) => sum + point[axis], 0) / reconstruction.length,
  );
  const curve = svg("polygon.rebuilt");
  const label = el("output");
  const slider = el("input", {
    type: "range",
    min: 1,
    max: raw_efd.length,
    value: FIRST_HARMONICS,
    "aria-label": "Harmonics",
    oninput: rebuild,
  });

  function rebuild() {
    const used = raw_efd.slice(0, slider.valueAsNumber);
    const pointAt = (phase) =>
      used.reduce(([x, y], [a, b, c, d], at) => {
        const [cos, sin] = [Math.cos((at + 1) * phase), Math.sin((at + 1) * phase)];
        return [x + a * cos + b * sin, y + c * cos + d * sin];
      }, centre);
    curve.setAttribute(
      "points",
      reconstruction.map((_, at, all) => pointAt((2 * Math.PI * at) / all.length)).join(" "),
    );
    fill(label, counted(used.length, "harmonic"));
  }
  rebuild();
  return el("figure", drawing(outline, "The outline, rebuilt", curve), el("figcaption", label, slider));
}

function drawing(outline, label, overlay) {
  const [left, top, right, bottom] = bounds(outline);
  const margin = 0.08 * Math.max(right - left, bottom - top);
  const viewBox = [left - margin, top - margin, right - left + 2 * margin, bottom - top + 2 * margin].join(
    " ",
  );
  return svg(
    "svg.drawing",
    { viewBox, role: "img", "aria-label": label },
    svg("polygon.outline", { points: outline.join(" ") }),
    overlay,
  );
}
