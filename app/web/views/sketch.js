// Sketch: draw an outline, and find the library's valves of that shape.

import { send } from "../lib/api.js";
import { el, fill, pointIn, svg } from "../lib/dom.js";
import { untangled } from "../lib/geometry.js";
import { bindShortcuts } from "../lib/shortcuts.js";
import { latestOnly } from "../lib/timing.js";
import { workspace } from "../lib/workspace.js";
import { matchCard } from "../parts/cards.js";
import { checkbox, select } from "../parts/controls.js";
import { emptyLibraryNotice, emptyState } from "../parts/empty-state.js";

const [WIDTH, HEIGHT] = [400, 520];
const MIDDLE = WIDTH / 2;
const LEAST_STEP = 3;
const MATCHES = 30;
const METHODS = { shape: "Elastic shape", efd: "Elliptic Fourier" };

export function showSketch(root, signal) {
  let [stroke, mirrored, drawing] = [[], false, false];
  const shape = svg("polygon.stroke");
  const axis = svg("line.axis", { x1: MIDDLE, x2: MIDDLE, y1: 0, y2: HEIGHT });
  const pad = svg(
    "svg.pad",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "Sketch pad" },
    axis,
    shape,
  );
  const results = el("section.results");
  const method = select("method", METHODS, "shape", { "aria-label": "Method", onchange: () => search() });

  const draw = (points) => shape.setAttribute("points", points.join(" "));

  function outline() {
    if (!mirrored) return stroke;
    const half = stroke.map(([x, y]) => [Math.abs(x - MIDDLE) + 0.5, y]);
    return [...half.map(([x, y]) => [MIDDLE + x, y]), ...half.toReversed().map(([x, y]) => [MIDDLE - x, y])];
  }

  const search = latestOnly(signal, async (current) => {
    const points = untangled(outline());
    draw(points);
    if (points.length < 3) {
      const advice = "Draw it in one stroke; it is closed for you. Size, angle and mirroring do not matter.";
      return fill(results, emptyState("Sketch a valve’s outline", advice));
    }
    const query = { outline: points, method: method.value, k: MATCHES, collection: workspace.collection };
    const { matches } = await send("POST", "/v1/search/outline", query, current);
    fill(results, matches.length ? el("div.cards", matches.map(matchCard)) : emptyLibraryNotice());
  });

  function extend(event) {
    const [x, y] = pointIn(pad, event);
    const last = stroke.at(-1);
    if (!last || Math.hypot(x - last[0], y - last[1]) >= LEAST_STEP) stroke.push([x, y]);
    draw(outline());
  }

  function clear() {
    stroke = [];
    search();
  }

  function mirror(event) {
    mirrored = pad.classList.toggle("mirrored", event.target.checked);
    clear();
  }

  pad.addEventListener("pointerdown", (event) => {
    pad.setPointerCapture(event.pointerId);
    [stroke, drawing] = [[], true];
    extend(event);
  });
  pad.addEventListener("pointermove", (event) => drawing && extend(event));
  pad.addEventListener("lostpointercapture", () => {
    drawing = false;
    search();
  });
  bindShortcuts(signal, [{ keys: ["Escape"], does: "Clear the sketch", run: clear }]);
  const controls = [
    checkbox("mirror", "Mirror one side", { onchange: mirror }),
    method,
    el("button", { onclick: clear }, "Clear"),
  ];
  fill(root, el("div.sketch", el("section.easel", el("div.toolbar", controls), pad), results));
  search();
}
