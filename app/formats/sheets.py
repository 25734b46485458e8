"""Sheets as people save them: find the header, name the columns, and read text and numbers from rows."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Protocol, TypeVar

from app.errors import InvalidSheet, TooLarge
from app.formats.grids import Grid, read_grids
from app.formats.refusals import Parsed, Refusal
from app.formats.sheet_writer import XLSX_ROWS

Columns = Mapping[str, Sequence[str]]
"""Each column's name, with the other headings that mean it. Case, spaces and punctuation never matter."""

MAX_ROWS = 250_000
MAX_COLUMNS = 2_000
MAX_CELLS = 10_000_000

_HEADER_SEARCH_ROWS = 50
_FOOTER = re.compile(r"(grand )?(totals?|sum):?|```", re.IGNORECASE)
_NO_VALUE = {"", "-", "–", "—", "na", "n/a", "#n/a", "null"}
_FORMULA_ERRORS = {"#DIV/0!", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"}
_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_MICROMETRES = re.compile(r" ?[µμu]m(/px|/pixel)?$")


@dataclass(frozen=True)
class Row:
    """`cells` holds the known columns by name; `others` the remaining non-empty cells by heading."""

    number: int
    cells: dict[str, str]
    others: dict[str, str]
    headings: Mapping[str, str] = field(repr=False)  # Each known column as the sheet spells it.
    fault: str | None = None
    decimal_marks: str = field(default=".", repr=False)

    def text(self, column: str) -> str | None:
        """The cell as written, or None if it is empty or says so ("NA", a dash)."""
        cell = self.cells.get(column, "")
        if cell in _FORMULA_ERRORS:
            raise InvalidSheet(f"{column} holds the formula error {cell}.")
        return None if cell.casefold() in _NO_VALUE else cell

    def name(self, column: str) -> str | None:
        """The cell on one line with single spaces."""
        return tidy(self.text(column) or "") or None

    def positive(self, column: str) -> float | None:
        value = self.decimal(column)
        if value is not None and value <= 0:
            raise InvalidSheet(f"{column} must be above 0, not {self.cells[column]}.")
        return value

    def decimal(self, column: str) -> float | None:
        cell = self.name(column)
        return None if cell is None else self.parse_decimal(cell, column)

    def parse_decimal(self, text: str, column: str) -> float:
        digits = _MICROMETRES.sub("", text).strip().replace("−", "-")
        if not _NUMBER.fullmatch(digits) or not math.isfinite(value := float(digits.replace(",", "."))):
            raise InvalidSheet(f"{column} must be a number, not {text[:40]!r}.")
        if (grouped := _MAYBE_THOUSANDS.fullmatch(digits)) and grouped[1] not in self.decimal_marks:
            raise InvalidSheet(
                f"{column} is {digits}, which could mean {value:g} or {value * 1000:.0f}. "
                f"Write {digits}0 for the first or {value * 1000:.0f} for the second."
            )
        return value


class _Numbered(Protocol):
    @property
    def row(self) -> int: ...


Record = TypeVar("Record", bound=_Numbered)


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).replace("\u200b", "").split())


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
    marks = _decimal_marks(rows, grid.delimiter)
    return rows if marks == "." else [replace(row, decimal_marks=marks) for row in rows]


def parse_rows(rows: Iterable[Row], parse: Callable[[Row], Record], *name_columns: str) -> Parsed[Record]:
    """Turn each row into a record, or into a refusal where `parse` raises InvalidSheet."""
    parsed: Parsed[Record] = Parsed()
    for row in rows:
        try:
            if row.fault:
                raise InvalidSheet(row.fault)
            parsed.records.append(parse(row))
        except InvalidSheet as error:
            name = next(filter(None, map(row.cells.get, name_columns)), "")
            parsed.refusals.append(Refusal(name, str(error), row.number))
    return parsed


def refuse_contradictions(
    parsed: Parsed[Record], subject: Callable[[Record], str | None], claim: Callable[[Record], Hashable]
) -> Parsed[Record]:
    """Refuse all rows that make different claims about one subject: none of them has the better right."""
    first_rows: dict[str | None, dict[Hashable, int]] = defaultdict(dict)
    for record in parsed.records:
        first_rows[subject(record)].setdefault(claim(record), record.row)
    checked: Parsed[Record] = Parsed([], list(parsed.refusals))
    for record in parsed.records:
        name = subject(record)
        rival = next((row for other, row in first_rows[name].items() if other != claim(record)), None)
        if name and rival:
            checked.refusals.append(Refusal(name, f"Row {rival} gives {name} other values.", record.row))
        else:
            checked.records.append(record)
    checked.refusals.sort(key=lambda refusal: refusal.row or 0)
    return checked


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


def _decimal_marks(rows: list[Row], delimiter: str | None) -> str:
    """Which mark is surely decimal in a number like 1,234, going by the sheet's unambiguous numbers."""
    if delimiter is None:
        return "."
    numbers = (cell for row in rows for cell in row.cells.values() if _NUMBER.fullmatch(cell))
    seen = {mark for cell in numbers if not _MAYBE_THOUSANDS.fullmatch(cell) for mark in ".," if mark in cell}
    if len(seen) == 2:
        return ""
    return seen.pop() if seen else ".," if delimiter == ";" else "."
