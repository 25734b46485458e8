// A capture with its outlines, to zoom, pan, select in and mark on. Its units are the capture's pixels.

import { el, fill, pointIn, setAttributes, setVars, svg } from "../lib/dom.js";
import { roundLength } from "../lib/format.js";
import { bounds } from "../lib/geometry.js";
import { keyButton } from "./controls.js";

const DRAG_PIXELS = 5;
const [MOST_ZOOM, ZOOM_STEP] = [16, 1.4];

export class Viewer {
  #picture = svg("image", { x: -0.5, y: -0.5, preserveAspectRatio: "none" });
  #outlines = svg("g");
  #box = svg("rect.marquee");
  #canvas = svg(
    "svg",
    { role: "group", "aria-label": "The capture" },
    this.#picture,
    this.#outlines,
    this.#box,
  );
  #bar = el("div.scale-bar");
  #zoomer = keyButton("Zoom", "Z", () => this.#zoomToSelected());
  #tools = el(
    "div.view-tools",
    keyButton("Outlines", "H", () => this.#toggleOutlines()),
    this.#zoomer,
    keyButton("Fit", "0", () => this.#look(null)),
  );
  element = el("div.viewer", this.#canvas, this.#bar, this.#tools);
  #capture = null;
  #selected = null;
  #view = null; // {x, y, zoom}: the point at the centre, and screen pixels for each of the capture's
  #onSelect;
  #onMark = null;

  constructor(signal, onSelect) {
    this.#onSelect = onSelect;
    this.#canvas.addEventListener("pointerdown", (event) => event.button === 0 && this.#drag(event));
    this.#canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.#zoomBy(Math.exp(-event.deltaY * (event.deltaMode ? 0.05 : 0.002)), pointIn(this.#canvas, event));
    });
    const observer = new ResizeObserver(() => this.#apply());
    observer.observe(this.element);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  show(capture, selected) {
    if (capture !== this.#capture) this.#view = null;
    [this.#capture, this.#selected, this.#zoomer.disabled] = [capture, selected, !selected];
    setAttributes(this.#picture, { href: capture.url, width: capture.width, height: capture.height });
    const drawn = (valve, place) => {
      const [x, y] = valve.outline.reduce((top, point) => (point[1] < top[1] ? point : top));
      const state = valve.rejected ? "rejected" : valve.taxon ? "confirmed" : "open";
      return svg(
        `g.valve.${state}`,
        { "data-place": place, "aria-current": valve === selected },
        svg("polygon", { points: valve.outline.join(" ") }),
        svg("text", { x, y, dy: y > 0.04 * capture.height ? "-0.5em" : "1.3em" }, `${place + 1}`),
      );
    };
    fill(this.#outlines, capture.valves.map(drawn));
    this.#apply();
  }

  /** While set, a click or a dragged box calls `onMark({point})` or `onMark({box})`. */
  markWith(onMark) {
    this.#onMark = onMark;
    this.element.classList.toggle("marking", Boolean(onMark));
  }

  get shortcuts() {
    const zoom = (key) => this.#zoomBy(key === "+" ? ZOOM_STEP : 1 / ZOOM_STEP);
    return [
      { keys: ["+", "-"], does: "Zoom in and out", run: zoom, repeats: true },
      { keys: ["z"], does: "Zoom to this valve", run: () => this.#zoomToSelected() },
      { keys: ["0"], does: "Fit the capture", run: () => this.#look(null) },
      { keys: ["h"], does: "Hide or show the outlines", run: () => this.#toggleOutlines() },
    ];
  }

  #toggleOutlines() {
    this.element.classList.toggle("bare");
  }

  /** Null is the whole capture. */
  #look(view) {
    this.#view = view;
    this.#apply();
  }

  #zoomToSelected() {
    if (!this.#selected) return;
    const [left, top, right, bottom] = bounds(this.#selected.outline);
    const zoom = Math.min(0.8 * this.#zoomToHold(right - left, bottom - top), MOST_ZOOM);
    this.#look({ x: (left + right) / 2, y: (top + bottom) / 2, zoom });
  }

  #zoomBy(factor, pivot) {
    const { x, y, zoom } = this.#view ?? this.#whole();
    const [fixedX, fixedY] = pivot ?? [x, y];
    const next = Math.min(zoom * factor, MOST_ZOOM);
    const moved = (centre, fixed) => fixed + ((centre - fixed) * zoom) / next;
    this.#look(next > this.#whole().zoom ? { x: moved(x, fixedX), y: moved(y, fixedY), zoom: next } : null);
  }

  #zoomToHold(width, height) {
    return Math.min(this.element.clientWidth / width, this.element.clientHeight / height);
  }

  #whole() {
    const { width, height } = this.#capture;
    return {
      x: width / 2 - 0.5,
      y: height / 2 - 0.5,
      zoom: Math.min(3, 0.96 * this.#zoomToHold(width, height)),
    };
  }

  #apply() {
    if (!this.#capture || !this.element.clientHeight) return;
    const { x, y, zoom } = this.#view ?? this.#whole();
    const [width, height] = [this.element.clientWidth / zoom, this.element.clientHeight / zoom];
    this.#canvas.setAttribute("viewBox", `${x - width / 2} ${y - height / 2} ${width} ${height}`);
    setVars(this.element, { zoom });
    const { umPerPx } = this.#capture;
    this.#bar.hidden = !umPerPx;
    if (!umPerPx) return;
    const length = roundLength((150 * umPerPx) / zoom);
    setVars(fill(this.#bar, `${length} µm`), { length: (length * zoom) / umPerPx });
  }

  #drag(down) {
    const [start, origin] = [pointIn(this.#canvas, down), this.#view ?? this.#whole()];
    const clicked = down.target.closest(".valve");
    const listening = new AbortController();
    const listen = (type, listener) =>
      this.#canvas.addEventListener(type, listener, { signal: listening.signal });
    const stop = () => (listening.abort(), this.#drawBox([0, 0, 0, 0]));
    let dragged = false;
    this.#canvas.setPointerCapture(down.pointerId);
    listen("pointermove", (move) => {
      const [dx, dy] = [move.clientX - down.clientX, move.clientY - down.clientY];
      if (!(dragged ||= Math.hypot(dx, dy) > DRAG_PIXELS)) return;
      if (this.#onMark) return this.#drawBox(bounds([start, pointIn(this.#canvas, move)]));
      this.#look({ ...origin, x: origin.x - dx / origin.zoom, y: origin.y - dy / origin.zoom });
    });
    listen("pointercancel", stop);
    listen("pointerup", (up) => {
      stop();
      const box = bounds([start, pointIn(this.#canvas, up)].map((point) => this.#inside(point)));
      if (this.#onMark) this.#onMark(dragged ? { box } : { point: start });
      else if (!dragged && clicked) this.#onSelect(this.#capture.valves[clicked.dataset.place]);
    });
  }

  #inside([x, y]) {
    return [
      Math.max(0, Math.min(x, this.#capture.width - 1)),
      Math.max(0, Math.min(y, this.#capture.height - 1)),
    ];
  }

  #drawBox([x, y, right, bottom]) {
    setAttributes(this.#box, { x, y, width: right - x, height: bottom - y });
  }
}
