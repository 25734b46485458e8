"""A sheet's rows as text and numbers, and as records of which a bad one costs no other."""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from app.errors import InvalidSheet
from app.formats.refusals import Parsed, Refusal
from app.formats.text import one_line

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
        return one_line(self.text(column) or "") or None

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


def decimal_marks(rows: list[Row], delimiter: str | None) -> str:
    """Which mark is surely decimal in a number like 1,234, going by the sheet's unambiguous numbers."""
    if delimiter is None:
        return "."
    numbers = (cell for row in rows for cell in row.cells.values() if _NUMBER.fullmatch(cell))
    seen = {mark for cell in numbers if not _MAYBE_THOUSANDS.fullmatch(cell) for mark in ".," if mark in cell}
    if len(seen) == 2:
        return ""
    return seen.pop() if seen else ".," if delimiter == ";" else "."
