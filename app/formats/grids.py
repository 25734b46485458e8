"""CSV, TSV and xlsx bytes as grids of text, before anything is known about their columns."""

import csv
import datetime
import io
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from app.errors import FrustuleError, InvalidInput, InvalidSheet, TooLarge
from app.formats import zips
from app.formats.text import decode_text

MAX_SHEET_BYTES = 200 * 10**6
MAX_CELLS = 20_000_000
MAX_COLUMNS = 2_000

_DELIMITERS = "\t;,|"
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_LAST_XLSX_ROW = 1_048_576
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
        return [Grid(partial(_worksheet_rows, worksheet)) for worksheet in _worksheets(data)]
    text = decode_text(data, InvalidSheet)
    return [Grid(partial(_text_rows, text, delimiter), delimiter) for delimiter in _DELIMITERS]


def _text_rows(text: str, delimiter: str) -> Iterator[list[str]]:
    lines = (line[0] for line in re.finditer(r"[^\r\n]*(?:\r+\n|\n|\r)|[^\r\n]+", text))
    number = 0
    try:
        for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True):
            number += 1
            yield [_FORMULA_GUARD.sub("", cell).strip() if "'" in cell else cell.strip() for cell in row]
    except csv.Error as error:
        raise InvalidSheet(f"Row {number + 1} has a stray or unclosed quotation mark ({error}).") from error


def _worksheets(data: bytes) -> list[Any]:
    from openpyxl import load_workbook

    try:
        for entry in zips.open_zip(io.BytesIO(data), MAX_SHEET_BYTES).infolist():
            zips.check_readable(entry)
        book = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        return [worksheet for worksheet in book.worksheets if worksheet.sheet_state == "visible"]
    except TooLarge:
        raise
    except Exception as error:  # openpyxl passes on whatever zipfile and the XML parser raise.
        cause = str(error) if isinstance(error, InvalidInput) else "Save it as xlsx or CSV."
        raise InvalidSheet(f"The file is not a readable xlsx workbook. {cause}") from error


def _worksheet_rows(worksheet: Any) -> Iterator[list[str]]:
    worksheet.reset_dimensions()  # Some programs declare a range smaller than what they wrote.
    try:
        for number, values in enumerate(worksheet.iter_rows(values_only=True), 1):
            if number > _LAST_XLSX_ROW:
                raise InvalidSheet("The worksheet has more rows than xlsx allows.")
            yield [_as_text(value) for value in values]
    except FrustuleError:
        raise
    except Exception as error:
        raise InvalidSheet(f"The worksheet {worksheet.title!r} is damaged: {error}.") from error


def _as_text(value: object) -> str:
    match value:
        case None:
            return ""
        case float():
            return f"{value:.15g}"  # All the digits that a spreadsheet keeps.
        case datetime.datetime():
            return value.isoformat(" ").removesuffix(" 00:00:00")
    return str(value).strip()
