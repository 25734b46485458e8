// Where each tile and header of a grid goes. Small groups share a shelf, as most taxa of a sample have few valves.

/**
 * Rows of `{cells}`, top to bottom. A cell has a `column` and either an `item`, or a `group` whose header spans
 * `span` columns. Without `headerSpan(group)`, the least that a header needs, there are no headers.
 */
export function layOut(groups, columns, headerSpan) {
  const rows = [];
  let [headers, tiles, used] = [null, null, columns];
  for (const group of groups) {
    const span = Math.min(columns, Math.max(group.items.length, headerSpan?.(group) ?? 0));
    if (used + span > columns) {
      [headers, tiles, used] = [{ cells: [], isHeader: true }, { cells: [], isFirst: true }, 0];
      rows.push(...(headerSpan ? [headers, tiles] : [tiles]));
    }
    headers?.cells.push({ group, column: used, span });
    group.items.forEach((item, at) => {
      if (at && at % columns === 0) rows.push((tiles = { cells: [] }));
      tiles.cells.push({ item, column: used + (at % columns) });
    });
    used += span;
  }
  return rows;
}

/** The nearest item in the row above (step -1) or below (1). */
export function itemBeyond(rows, item, step) {
  const tiles = rows.filter(({ isHeader }) => !isHeader);
  const place = tiles.findIndex(({ cells }) => cells.some((cell) => cell.item === item));
  if (place < 0) return null;
  const from = tiles[place].cells.find((cell) => cell.item === item).column;
  return tiles[place + step]?.cells.toSorted(
    (a, b) => Math.abs(a.column - from) - Math.abs(b.column - from),
  )[0].item;
}
