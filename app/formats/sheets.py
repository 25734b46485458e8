"""Sheets as people save them: finding the header, and which column is which."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice

from app.errors import InvalidSheet, TooLarge
from app.formats.grids import Grid, read_grids
from app.formats.rows import Row, decimal_marks
from app.formats.sheet_writer import XLSX_ROWS

Columns = Mapping[str, Sequence[str]]
"""Each column's name, with the other headings that mean it. Case, spaces and punctuation never matter."""

MAX_ROWS = 250_000
MAX_COLUMNS = 2_000
MAX_CELLS = 10_000_000

_HEADER_SEARCH_ROWS = 50
_FOOTER = re.compile(r"(grand )?(totals?|sum):?|```", re.IGNORECASE)


def read_sheet(data: bytes, columns: Columns, required: Sequence[Sequence[str]]) -> list[Row]:
    """The non-blank rows under the header, which needs one column of each `required` group."""
    names = {_key(heading): name for name, others in columns.items() for heading in (name, *others)}
    grid, header_number, header = _find_header(read_grids(data), names, required)
    if any(header[MAX_COLUMNS:]):
        raise TooLarge(f"The sheet has more than {MAX_COLUMNS:,} columns.")
    known = _known_columns(header, names)
    headings = _distinct(header[:MAX_COLUMNS])
    written = {name: header[position] for position, name in known.items()}

    rows: list[Row] = []
    cell_count = 0
    for number, cells in islice(enumerate(grid.rows(), 1), header_number, None):
        if any(cells) and cells != header:
            cell_count += len(cells) - cells.count("")
            named = {name: cells[position] for position, name in known.items() if position < len(cells)}
            others, fault = _other_cells(cells, known, headings), _surplus(cells, headings, grid.delimiter)
            rows.append(Row(number, named, others, written, fault))
        if len(rows) > MAX_ROWS or cell_count > MAX_CELLS or number > XLSX_ROWS:
            raise TooLarge(f"The sheet has more than {MAX_ROWS:,} rows or {MAX_CELLS:,} values. Split it.")
    if rows and _FOOTER.fullmatch(next(filter(None, rows[-1].cells.values()), "")):
        rows.pop()
    marks = decimal_marks(rows, grid.delimiter)
    return rows if marks == "." else [replace(row, decimal_marks=marks) for row in rows]


def _key(heading: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", heading).casefold()).replace("μ", "u")


def _find_header(
    grids: list[Grid], names: Mapping[str, str], required: Sequence[Sequence[str]]
) -> tuple[Grid, int, list[str]]:
    """The row that names the most known columns. That settles delimiter, worksheet and title rows at once."""
    headers, faults = [], []
    for grid in grids:
        try:
            for number, cells in enumerate(islice(grid.rows(), _HEADER_SEARCH_ROWS), 1):
                found = {names.get(_key(cell)) for cell in cells[:MAX_COLUMNS]} - {None}
                if all(found.intersection(group) for group in required):
                    headers.append((len(found), grid, number, cells))
        except InvalidSheet as error:  # Split at the wrong delimiter, good text has stray quotes.
            faults.append(error)
    if not headers:
        if faults and len(faults) == len(grids):
            raise faults[0]
        wanted = " and ".join(f"a column {' or '.join(map(repr, group))}" for group in required)
        raise InvalidSheet(f"None of the sheet's first {_HEADER_SEARCH_ROWS} rows is a header with {wanted}.")
    score, grid, number, cells = max(headers, key=lambda header: header[0])
    if grid.delimiter is None and any(other[0] == score and other[1] is not grid for other in headers):
        raise InvalidSheet("Several worksheets have the same columns. Keep one visible, or save it as CSV.")
    return grid, number, cells


def _known_columns(header: list[str], names: Mapping[str, str]) -> dict[int, str]:
    """Positions to names. A column's own name beats its other headings: `species` beside `taxon` is extra."""
    positions = defaultdict(list)
    for position, heading in enumerate(header):
        if name := names.get(_key(heading)):
            positions[name].append(position)
    known = {}
    for name, candidates in positions.items():
        best = [position for position in candidates if _key(header[position]) == _key(name)] or candidates
        if len(best) > 1:
            both = " and ".join(repr(header[position]) for position in best[:2])
            raise InvalidSheet(f"The columns {both} could both be {name}. Rename one.")
        known[best[0]] = name
    return known


def _distinct(header: list[str]) -> list[str]:
    counts = Counter(header)
    return [
        heading if heading and counts[heading] == 1 else f"{heading} column {position}".lstrip()
        for position, heading in enumerate(header, 1)
    ]


def _other_cells(cells: list[str], known: dict[int, str], headings: list[str]) -> dict[str, str]:
    return {
        headings[position] if position < len(headings) else f"column {position + 1}": cell
        for position, cell in enumerate(cells)
        if cell and position not in known
    }


def _surplus(cells: list[str], headings: list[str], delimiter: str | None) -> str | None:
    """In text, a cell past the header means that a stray delimiter has shifted the others."""
    if delimiter and any(cells[len(headings) :]):
        return f"The row has more cells than the header. Put a value that contains {delimiter!r} in quotes."
    return None
