"""CSV, TSV and xlsx bytes as grids of text, before anything is known about their columns."""

import csv
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from app.errors import InvalidSheet, TooLarge
from app.formats import zips
from app.formats.text import decode_text

MAX_SHEET_BYTES = 200 * 10**6

_MAX_LINE = 10**6
_DELIMITERS = "\t;,|"
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
# The apostrophe that keeps a spreadsheet from running a CSV cell as a formula.
_FORMULA_GUARD = re.compile(r"^'(?='*\s*[=+\-@])")


@dataclass(frozen=True)
class Grid:
    """One way to read a file: a worksheet, or the text split at one delimiter. Rows are read on demand."""

    rows: Callable[[], Iterator[list[str]]]
    delimiter: str | None = None


def read_grids(data: bytes) -> list[Grid]:
    if len(data) > MAX_SHEET_BYTES:
        raise TooLarge(f"The sheet is larger than {MAX_SHEET_BYTES // 10**6} MB.")
    if data.startswith(_OLE_SIGNATURE):
        raise InvalidSheet("The sheet is an old .xls file or has a password. Save it as plain xlsx or CSV.")
    if zips.is_zip(data):
        from app.formats.workbooks import visible_worksheets, worksheet_rows

        return [Grid(partial(worksheet_rows, sheet)) for sheet in visible_worksheets(data, MAX_SHEET_BYTES)]
    text = decode_text(data, InvalidSheet)
    return [Grid(partial(_text_rows, text, delimiter), delimiter) for delimiter in _DELIMITERS]


def _lines(text: str) -> Iterator[str]:
    # CR CR LF is one break: programs write it on Windows when they translate line ends twice.
    for line in re.finditer(r"[^\r\n]*+(?:\r?\r?\n|\r)|[^\r\n]+", text):
        if line.end() - line.start() > _MAX_LINE:
            raise TooLarge(f"A line of the sheet is longer than {_MAX_LINE:,} characters.")
        yield line[0]


def _text_rows(text: str, delimiter: str) -> Iterator[list[str]]:
    number = 0
    try:
        for row in csv.reader(_lines(text), delimiter=delimiter, skipinitialspace=True, strict=True):
            number += 1
            yield [_FORMULA_GUARD.sub("", cell).strip() if "'" in cell else cell.strip() for cell in row]
    except csv.Error as error:
        raise InvalidSheet(f"Row {number + 1} has a stray or unclosed quotation mark ({error}).") from error
