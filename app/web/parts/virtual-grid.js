// A scrolling grid of any length, which holds elements only for the rows in sight.

import { el, setVars } from "../lib/dom.js";
import { layOut } from "../lib/grid-layout.js";

const [GAP, PADDING, HEADER_HEIGHT] = [6, 14, 44];
const OVERSCAN = 300;
// A browser has six connections to a service. Two stay free for decisions and evidence.
const LOADING_AT_ONCE = 4;
// Faster than this, in pixels a frame, nobody can make out a valve, so none is fetched until the grid slows down.
const [FLING_STEP, FLING_MILLISECONDS] = [40, 60];
const TILES_KEPT = 1200;

export class VirtualGrid {
  #content = el("div.grid-content");
  element = el("div.grid", { onscroll: () => this.#scrolled() }, this.#content);
  rows = [];
  #groups = [];
  #tiles = new Map();
  #shown = new Map();
  #options;
  // Kept here, because reading them from the element after a change would force a layout.
  #top = 0;
  #height = 0;
  #columns = 1;
  #loading = 0;
  #fling = null;

  /** `makeTile(item)` gives pictures a `data-src`. `updateTile(tile, item)` runs whenever one is shown or refreshed. */
  constructor(signal, options) {
    this.#options = options;
    const observer = new ResizeObserver(([{ contentRect }]) => {
      this.#height = contentRect.height;
      this.#columns = Math.max(
        1,
        Math.floor((contentRect.width - 2 * PADDING + GAP) / (options.tileWidth + GAP)),
      );
      this.show(this.#groups);
      options.onResize?.();
    });
    observer.observe(this.element);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  /** Each group has `items`, each of which has an `id`. If `held` is in sight, it stays at its height on the screen. */
  show(groups, held) {
    const { tileHeight, headerSpan } = this.#options;
    const heldAt = this.#rowOf(held)?.top - this.#top;
    let top = headerSpan ? 0 : PADDING;
    [this.#groups, this.rows] = [groups, layOut(groups, this.#columns, headerSpan)];
    for (const row of this.rows) {
      Object.assign(row, { top, height: row.isHeader ? HEADER_HEIGHT : tileHeight + GAP });
      top += row.height;
    }
    this.#content.style.height = `${top + PADDING}px`;
    setVars(this.#content, { columns: this.#columns, gap: GAP, padding: PADDING });
    const heldRow = heldAt > -tileHeight && heldAt < this.#height && this.#rowOf(held);
    this.scrollTo(heldRow ? heldRow.top - heldAt : this.#top);
  }

  refresh() {
    for (const { cells } of this.#shown.keys()) cells.forEach(({ item }) => item && this.#tile(item));
  }

  /** Scroll just far enough to show an item, and its group's header if that is right above it. */
  reveal(item) {
    const row = this.#height > 0 && this.#rowOf(item);
    if (!row) return;
    const most = row.top - (row.isFirst ? HEADER_HEIGHT : GAP);
    const least = row.top + row.height + PADDING - this.#height;
    if (this.#top < least || this.#top > most) this.scrollTo(Math.min(most, Math.max(this.#top, least)));
  }

  scrollTo(top) {
    this.element.scrollTop = top;
    this.#top = this.element.scrollTop;
    this.#draw();
  }

  #rowOf(item) {
    return item ? this.rows.find(({ cells }) => cells.some((cell) => cell.item === item)) : undefined;
  }

  #scrolled() {
    const top = this.element.scrollTop;
    if (Math.abs(top - this.#top) > FLING_STEP) {
      clearTimeout(this.#fling);
      // The frame's own scroll event comes first, so one slow frame does not end a fling.
      const fling = setTimeout(() => requestAnimationFrame(() => this.#endFling(fling)), FLING_MILLISECONDS);
      this.#fling = fling;
    }
    this.#top = top;
    this.#draw();
  }

  #endFling(fling) {
    if (fling !== this.#fling) return;
    this.#fling = null;
    this.#loadPictures();
  }

  #draw() {
    const wanted = new Set(this.rows.filter((row) => this.#distanceTo(row) < OVERSCAN));
    for (const [row, node] of this.#shown) {
      if (!wanted.has(row)) (node.remove(), this.#shown.delete(row));
    }
    let previous = null;
    for (const row of wanted) {
      if (!this.#shown.has(row)) {
        const node = el(
          "div.grid-row",
          row.cells.map((cell) => this.#cell(cell)),
        );
        Object.assign(node.style, { top: `${row.top}px`, height: `${row.height}px` });
        this.#shown.set(row, node);
        this.#content.insertBefore(node, previous ? previous.nextSibling : this.#content.firstChild);
      }
      previous = this.#shown.get(row);
    }
    this.#loadPictures();
  }

  /** How far out of sight a row is. */
  #distanceTo({ top, height }) {
    return Math.max(0, top - this.#top - this.#height, this.#top - top - height);
  }

  /** A few at a time, those in sight first, so that no picture waits behind one that has scrolled away. */
  #loadPictures() {
    if (this.#fling || !this.element.isConnected) return;
    const waiting = [...this.#shown]
      .sort(([a], [b]) => this.#distanceTo(a) - this.#distanceTo(b) || a.top - b.top)
      .flatMap(([, node]) => [...node.querySelectorAll("img:not([src])")]);
    for (const picture of waiting.slice(0, LOADING_AT_ONCE - this.#loading)) {
      this.#loading++;
      picture.onload = picture.onerror = () => (this.#loading--, this.#loadPictures());
      picture.src = picture.dataset.src;
    }
  }

  #cell({ item, group, column, span = 1 }) {
    const node = item ? this.#tile(item) : this.#options.makeHeader(group);
    node.style.gridColumn = `${column + 1} / span ${span}`;
    return node;
  }

  #tile(item) {
    const tile = this.#tiles.get(item.id) ?? this.#options.makeTile(item);
    this.#tiles.delete(item.id);
    this.#tiles.set(item.id, tile);
    if (this.#tiles.size > TILES_KEPT) this.#tiles.delete(this.#tiles.keys().next().value);
    this.#options.updateTile?.(tile, item);
    return tile;
  }
}
