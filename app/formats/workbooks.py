"""The worksheets of an xlsx workbook as rows of the text that a person sees in them."""

import datetime
import io
import re
from collections.abc import Iterator
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils.cell import coordinate_to_tuple

from app.errors import InvalidInput, InvalidSheet, TooLarge
from app.formats import zips
from app.formats.sheet_writer import XLSX_ROWS

# openpyxl's streaming mode, which alone bounds memory, shows both of these as empty cells.
_MERGED = re.compile(rb'<mergeCell ref="([A-Z]+\d+):[A-Z]+(\d+)"')
_UNCALCULATED = re.compile(rb'<c r="([A-Z]+\d+)"(?: s="\d+")?><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


def visible_worksheets(data: bytes, max_unpacked: int) -> list[Any]:
    try:
        archive = zips.open_zip(io.BytesIO(data), max_unpacked)
        for entry in archive.infolist():
            # openpyxl reads entries whole, so each must first prove to be of its declared size.
            zips.read_entry(archive, entry, entry.file_size)
        book = load_workbook(io.BytesIO(data), read_only=True, data_only=True, keep_links=False)
        return [worksheet for worksheet in book.worksheets if worksheet.sheet_state == "visible"]
    except TooLarge:
        raise
    except Exception as error:  # openpyxl passes on whatever zipfile and the XML parser raise.
        cause = str(error) if isinstance(error, InvalidInput) else "Save it as xlsx or CSV."
        raise InvalidSheet(f"The file is not a readable xlsx workbook. {cause}") from error


def worksheet_rows(worksheet: Any) -> Iterator[list[str]]:
    try:
        yield from _rows(worksheet)
    except Exception as error:
        raise InvalidSheet(f"The worksheet {worksheet.title!r} is damaged: {error}.") from error


def _rows(worksheet: Any) -> Iterator[list[str]]:
    """A cell merged over several rows holds for each. A formula without a stored result reads as #VALUE!."""
    with worksheet._get_source() as source:
        xml = source.read()
    last_rows = {coordinate_to_tuple(first.decode()): int(last) for first, last in _MERGED.findall(xml)}
    uncalculated = {coordinate_to_tuple(cell.decode()) for cell in _UNCALCULATED.findall(xml)}
    del xml
    worksheet.reset_dimensions()  # Some programs declare a range smaller than what they wrote.

    carried: dict[int, tuple[int, str]] = {}
    for row, values in enumerate(worksheet.iter_rows(values_only=True), 1):
        if row > XLSX_ROWS:
            raise ValueError("it has more rows than xlsx allows")
        cells = [_as_text(value) for value in values]
        carried = {column: merge for column, merge in carried.items() if merge[0] >= row}
        for column, (_, text) in carried.items():
            cells += [""] * (column - len(cells))
            cells[column - 1] = text
        for column in range(1, len(cells) + 1) if last_rows or uncalculated else ():
            if (row, column) in uncalculated:
                cells[column - 1] = "#VALUE!"
            if (row, column) in last_rows:
                carried[column] = last_rows[row, column], cells[column - 1]
        yield cells


def _as_text(value: object) -> str:
    match value:
        case None:
            return ""
        case float():
            return f"{value:.15g}"  # All the digits that a spreadsheet keeps.
        case datetime.datetime():
            return value.isoformat(" ").removesuffix(" 00:00:00")
    return str(value).strip()
