// A scrolling grid of any length, which holds elements only for the rows in sight.

import { el, setVars } from "../lib/dom.js";
import { layOut } from "../lib/grid-layout.js";

const [GAP, PADDING, HEADER_HEIGHT] = [6, 14, 44];
const OVERSCAN = 300;
// Pictures are asked for once their tiles have stayed in sight this long, so a fling costs the service nothing.
const SETTLE_MILLISECONDS = 70;
const TILES_KEPT = 1200;

export class VirtualGrid {
  #content = el("div.grid-content");
  element = el("div.grid", { onscroll: () => this.#draw() }, this.#content);
  rows = [];
  #groups = [];
  #tiles = new Map();
  #shown = new Map();
  #options;
  #timer;

  /** `makeTile(item)` gives pictures a `data-src`. `updateTile(tile, item)` runs whenever one is shown or refreshed. */
  constructor(signal, options) {
    this.#options = options;
    const observer = new ResizeObserver(() => this.show(this.#groups));
    observer.observe(this.element);
    signal.addEventListener("abort", () => observer.disconnect());
  }

  /** Each group has `items`, each of which has an `id`. */
  show(groups) {
    const { tileWidth, tileHeight, headerSpan } = this.#options;
    const columns = Math.max(
      1,
      Math.floor((this.element.clientWidth - 2 * PADDING + GAP) / (tileWidth + GAP)),
    );
    let top = headerSpan ? 0 : PADDING;
    [this.#groups, this.rows] = [groups, layOut(groups, columns, headerSpan)];
    for (const row of this.rows) {
      Object.assign(row, { top, height: row.isHeader ? HEADER_HEIGHT : tileHeight + GAP });
      top += row.height;
    }
    setVars(this.#content, { height: top + PADDING, columns, gap: GAP, padding: PADDING });
    this.#draw();
  }

  refresh() {
    for (const { cells } of this.#shown.keys()) cells.forEach(({ item }) => item && this.#tile(item));
  }

  /** Scroll just far enough to show an item, and its group's header if that is right above it. */
  reveal(item) {
    const row = item && this.rows.find(({ cells }) => cells.some((cell) => cell.item === item));
    if (!row) return;
    const top = row.top - (row.isFirst ? HEADER_HEIGHT : GAP);
    const least = row.top + row.height + PADDING - this.element.clientHeight;
    this.element.scrollTop = Math.min(top, Math.max(this.element.scrollTop, least));
    this.#draw();
  }

  #draw() {
    const from = this.element.scrollTop - OVERSCAN;
    const to = from + this.element.clientHeight + 2 * OVERSCAN;
    const wanted = new Set(this.rows.filter(({ top, height }) => top + height > from && top < to));
    for (const [row, node] of this.#shown) {
      if (!wanted.has(row)) (node.remove(), this.#shown.delete(row));
    }
    let previous = null;
    for (const row of wanted) {
      if (!this.#shown.has(row)) {
        const node = el(
          "div.grid-row",
          { vars: { top: row.top, height: row.height } },
          row.cells.map((cell) => this.#cell(cell)),
        );
        this.#shown.set(row, node);
        this.#content.insertBefore(node, previous ? previous.nextSibling : this.#content.firstChild);
      }
      previous = this.#shown.get(row);
    }
    this.#timer ??= this.#loadSoon();
  }

  #loadSoon() {
    const waiting = [...this.#content.querySelectorAll("img:not([src])")];
    if (!waiting.length) return null;
    return setTimeout(() => {
      for (const picture of waiting) if (picture.isConnected) picture.src = picture.dataset.src;
      this.#timer = this.#loadSoon();
    }, SETTLE_MILLISECONDS);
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
