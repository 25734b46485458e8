"""Tables to CSV and xlsx, in which text stays text and numbers stay numbers."""

import csv
import datetime
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from app.errors import TooLarge
from app.formats.text import NOT_IN_XML

Cell = str | int | float | datetime.date | None

CSV_MEDIA_TYPE = "text/csv; charset=utf-8"
XLSX_MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
XLSX_ROWS = 1_048_576

_CHUNK_CHARACTERS = 2**16
_XLSX_COLUMNS, _XLSX_TITLE = 16_384, 31
_FORMULA = re.compile(r"'*\s*[=+\-@]")


def write_csv(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> bytes:
    return b"".join(stream_csv(header, rows))


def stream_csv(
    header: Sequence[str], rows: Iterable[Sequence[Cell]], delimiter: str = ","
) -> Iterator[bytes]:
    """UTF-8 in chunks, with the byte-order mark without which Excel misreads it."""
    text = io.StringIO()
    text.write("\ufeff")
    # Where Excel splits at semicolons, an unquoted one inside a name would start a new cell.
    writer = csv.writer(
        text, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC if delimiter == "," else csv.QUOTE_MINIMAL
    )
    for row in chain([header], rows):
        writer.writerow(map(_guarded, map(_plain, row)))
        if text.tell() > _CHUNK_CHARACTERS:
            yield text.getvalue().encode()
            text.seek(0)
            text.truncate()
    yield text.getvalue().encode()


def write_xlsx(header: Sequence[str], rows: Iterable[Sequence[Cell]], title: str = "Table") -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.styles import Font
    from openpyxl.utils import get_column_letter

    table = list(rows)
    if len(table) >= XLSX_ROWS or len(header) > _XLSX_COLUMNS:
        raise TooLarge("The table does not fit an xlsx worksheet. Ask for CSV.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet(re.sub(r"[\\/*?:\[\]'\0-\x1f]", " ", title)[:_XLSX_TITLE].strip() or "Table")
    sheet.freeze_panes = "A2"
    for position, column in enumerate(zip(header, *table[:200], strict=False), 1):
        longest = max(len(cell) if isinstance(cell, str) else 10 for cell in column)
        sheet.column_dimensions[get_column_letter(position)].width = min(longest + 2, 60)

    def as_text(value: str, bold: bool = False) -> object:
        cell = WriteOnlyCell(sheet, value)
        cell.data_type = "s"  # openpyxl would take "=…" for a formula and "#N/A" for an error.
        if bold:
            cell.font = Font(bold=True)
        return cell

    sheet.append([as_text(str(heading), bold=True) for heading in map(_plain, header)])
    for row in table:
        sheet.append([as_text(cell) if isinstance(cell, str) else cell for cell in map(_plain, row)])
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def _plain(cell: Cell) -> Cell:
    if isinstance(cell, float):
        return float(cell) if math.isfinite(cell) else None
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(timespec="seconds")  # A spreadsheet's own dates have no time zone.
    return NOT_IN_XML.sub("\ufffd", cell) if isinstance(cell, str) else cell


def _guarded(cell: Cell) -> Cell:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
