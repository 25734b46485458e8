// The review grid: valves in groups, with a cursor and a selection.

import { el, setAttributes } from "../lib/dom.js";
import { taxonName } from "../lib/format.js";
import { itemBeyond } from "../lib/grid-layout.js";
import { updateCaption, valveTile } from "./valve-tile.js";
import { VirtualGrid } from "./virtual-grid.js";

const ARROWS = ["ArrowLeft", "ArrowRight", "ArrowUp", "ArrowDown"];

export class ValveGrid {
  cursor = null;
  /** Whether the user has begun to work in it. */
  hasMoved = false;
  #marked = new Set();
  #anchor = null;
  #order = [];
  #groups = [];
  #grid;
  #listeners;

  constructor(signal, listeners) {
    this.#listeners = listeners;
    this.#grid = new VirtualGrid(signal, {
      tileWidth: 88,
      tileHeight: 168,
      makeTile: (valve) => this.#makeTile(valve),
      updateTile: (tile, valve) => this.#updateTile(tile, valve),
      headerSpan: ({ items }) => (items.length > 1 ? 3 : 2),
      makeHeader: (group) => this.#makeHeader(group),
      onResize: () => this.#grid.reveal(this.cursor),
    });
    this.element = this.#grid.element;
    for (const type of ["keydown", "wheel"])
      addEventListener(type, () => (this.hasMoved ||= this.cursor != null), { signal });
    setAttributes(this.element, {
      tabindex: 0,
      role: "listbox",
      "aria-label": "Valves",
      "aria-multiselectable": true,
    });
  }

  /** What a decision applies to: the marked valves, or else the one at the cursor. */
  get selection() {
    return this.#marked.size ? [...this.#marked] : this.cursor ? [this.cursor] : [];
  }

  get group() {
    return this.#groups.find(({ items }) => items.includes(this.cursor));
  }

  /** The cursor stays in sight while valves arrive. Where its valve has gone, it moves on to the next that remains. */
  show(groups) {
    const order = groups.flatMap(({ items }) => items);
    const remaining = new Set(order);
    const place = this.#order.indexOf(this.cursor);
    const stays = (valve) => remaining.has(valve);
    const cursor =
      (place < 0 ? null : (this.#order.slice(place).find(stays) ?? this.#order.findLast(stays))) ??
      order[0] ??
      null;
    [this.#groups, this.#order, this.#marked] = [groups, order, new Set([...this.#marked].filter(stays))];
    this.#grid.show(groups, this.cursor);
    if (cursor !== this.cursor) this.#anchor = cursor;
    this.#settle(cursor, cursor !== this.cursor);
  }

  moveTo(valve, { extend = false, keepMarks = false } = {}) {
    if (!this.#order.includes(valve)) return;
    this.hasMoved = true;
    if (extend) {
      const [from, to] = [Math.max(0, this.#order.indexOf(this.#anchor)), this.#order.indexOf(valve)].sort(
        (a, b) => a - b,
      );
      this.#marked = new Set(this.#order.slice(from, to + 1));
    } else {
      this.#anchor = valve;
      if (!keepMarks) this.#marked.clear();
    }
    this.#settle(valve);
  }

  get shortcuts() {
    const shifted = ARROWS.map((key) => `Shift+${key}`);
    const toGroup = (step) => this.moveTo(this.#groups[this.#groups.indexOf(this.group) + step]?.items[0]);
    return [
      {
        keys: ARROWS,
        does: "Move",
        run: (key) => this.moveTo(this.#beside(key), { keepMarks: true }),
        repeats: true,
      },
      {
        keys: shifted,
        does: "Select a run",
        run: (key) => this.moveTo(this.#beside(key.slice(6)), { extend: true }),
        repeats: true,
      },
      {
        keys: ["PageUp", "PageDown"],
        does: "The previous or next taxon",
        run: (key) => toGroup(key === "PageUp" ? -1 : 1),
        repeats: true,
      },
      {
        keys: ["Home", "End"],
        does: "The first or last valve",
        run: (key) => this.moveTo(this.#order.at(key === "Home" ? 0 : -1)),
      },
      {
        keys: ["Space"],
        does: "Select or unselect this valve",
        run: () => this.cursor && this.#toggle(this.cursor),
      },
      { keys: ["a", "Ctrl+a"], does: "Select all of this taxon", run: () => this.#markGroup() },
      { keys: ["Escape"], does: "Select nothing", run: () => this.moveTo(this.cursor) },
    ];
  }

  #beside(arrow) {
    const step = ["ArrowLeft", "ArrowUp"].includes(arrow) ? -1 : 1;
    if (["ArrowLeft", "ArrowRight"].includes(arrow))
      return this.#order[this.#order.indexOf(this.cursor) + step];
    return itemBeyond(this.#grid.rows, this.cursor, step);
  }

  #toggle(valve) {
    if (!this.#marked.delete(valve)) this.#marked.add(valve);
    this.moveTo(valve, { keepMarks: true });
  }

  #markGroup() {
    this.#marked = new Set(this.group?.items);
    this.#settle(this.cursor);
  }

  #settle(cursor, reveal = true) {
    this.cursor = cursor;
    this.element.setAttribute("aria-activedescendant", cursor ? `valve-${cursor.id}` : "");
    if (reveal) this.#grid.reveal(cursor);
    this.#grid.refresh();
    this.#listeners.onSelect();
  }

  #click(event, valve) {
    if (!event.ctrlKey && !event.metaKey) return this.moveTo(valve, { extend: event.shiftKey });
    if (!this.#marked.size && this.cursor !== valve) this.#marked.add(this.cursor);
    this.#toggle(valve);
  }

  #makeTile(valve) {
    return valveTile(valve, {
      onclick: (event) => this.#click(event, valve),
      ondblclick: () => this.#listeners.onOpen(valve),
    });
  }

  #updateTile(tile, valve) {
    const selected = String(this.#marked.has(valve));
    if (tile.ariaSelected !== selected) tile.ariaSelected = selected;
    tile.classList.toggle("cursor", valve === this.cursor);
    updateCaption(tile, valve);
  }

  #makeHeader(group) {
    const several = group.items.length > 1;
    const confirmable = several && group.isTaxon && group.items[0].status === "open";
    return el(
      "div.grid-header",
      el("h2", { title: group.name }, group.isTaxon ? taxonName(group.name) : group.name),
      several && el("span.muted", `${group.items.length}`),
      confirmable &&
        el(
          "button.quiet",
          { tabindex: -1, onclick: () => this.#listeners.onConfirm(group.items) },
          "Confirm all",
        ),
    );
  }
}
