"""EcoTaxa archives: images beside tables named ecotaxa*.tsv, whose second row gives the column types."""

import posixpath
import re
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import BinaryIO, Literal

from app.errors import InvalidInput, InvalidSheet
from app.formats.images import media_type
from app.formats.labels import Label
from app.formats.refusals import Parsed
from app.formats.sheet_writer import Cell, stream_csv
from app.formats.sheets import Row, parse_rows, read_sheet, tidy

MAX_TEXT = 250

_FILE, _CATEGORY, _STATUS = "img_file_name", "object_annotation_category", "object_annotation_status"
_SCALE = "object_um_per_px"  # Ours. EcoTaxa's process_pixel and acq_pixel are in µm or mm by instrument.
_TEXT, _FLOAT = "[t]", "[f]"
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?")
_ALWAYS_TEXT = re.compile(r"_(id|date|time)$")
_SUFFIXES = {"image/png": "png", "image/jpeg": "jpg"}


@dataclass(frozen=True)
class EcotaxaObject:
    """One specimen to export, with its crop as PNG or JPEG.

    `fields` are further columns, each named object_…, sample_…, acq_… or process_….
    """

    object_id: str
    image: bytes
    taxon: str | None = None
    status: Literal["validated", "dubious", "predicted"] = "validated"
    um_per_px: float | None = None
    fields: Mapping[str, str | float | None] = field(default_factory=dict)


def is_table(path: str) -> bool:
    return re.fullmatch(r"ecotaxa.*\.tsv", posixpath.basename(path), re.IGNORECASE) is not None


def is_field(column: str) -> bool:
    return re.fullmatch(r"(object|sample|acq|process)_\S+", column) is not None


def fields_among(metadata: Mapping[str, str]) -> dict[str, str | float | None]:
    """The columns that an EcoTaxa table brought, less its annotation, with numbers as numbers again."""
    return {
        column: float(cell) if _NUMBER.fullmatch(cell) and not _ALWAYS_TEXT.search(column) else cell
        for column, cell in metadata.items()
        if is_field(column) and not column.startswith("object_annotation")
    }


def read_table(data: bytes) -> Parsed[Label]:
    """Files are relative to the table. Only what a person validated becomes a taxon; the rest is metadata."""
    rows = read_sheet(data, dict.fromkeys([_FILE, _CATEGORY, _STATUS, _SCALE], ()), required=[[_FILE]])
    return parse_rows((row for row in rows if row.cells.get(_FILE, "").lower() != _TEXT), _label, _FILE)


def write_archive(file: BinaryIO, objects: Iterable[EcotaxaObject], name: str = "frustule") -> int:
    """Write a zip that EcoTaxa imports, one image at a time, and return the number of objects."""
    rows: list[dict[str, Cell]] = []
    with zipfile.ZipFile(file, "w") as archive:
        for number, item in enumerate(objects, 1):
            if (suffix := _SUFFIXES.get(media_type(item.image) or "")) is None:
                raise InvalidInput(f"The image of {item.object_id} is neither PNG nor JPEG.")
            path = f"images/{number:06}_{_slug(item.object_id)}.{suffix}"
            archive.writestr(path, item.image)
            rows.append(_row(item, path))
        table = b"".join(_table(rows))
        archive.writestr(f"ecotaxa_{_slug(name)}.tsv", table, zipfile.ZIP_DEFLATED)
    return len(rows)


def _label(row: Row) -> Label:
    if (file := row.text(_FILE)) is None:
        raise InvalidSheet("The row names no image. Export from EcoTaxa with images.")
    validated = (row.text(_STATUS) or "validated").casefold() == "validated"
    annotation = {column: cell for column in (_CATEGORY, _STATUS) if (cell := row.text(column))}
    taxon = row.name(_CATEGORY) if validated else None
    return Label(row.number, file, taxon, row.positive(_SCALE), row.others | annotation)


def _slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", text.lower())[:60].strip("_") or "export"


def _row(item: EcotaxaObject, path: str) -> dict[str, Cell]:
    for column in item.fields:
        if not is_field(column):
            raise InvalidInput(f"EcoTaxa has no place for a column named {column!r}.")
    status = item.status if item.taxon else None
    own = {"object_id": item.object_id, _CATEGORY: item.taxon, _STATUS: status, _SCALE: item.um_per_px}
    return {
        _FILE: path,
        **own,
        **{column: value for column, value in item.fields.items() if column not in own},
    }


def _table(rows: list[dict[str, Cell]]) -> Iterable[bytes]:
    columns = list(dict.fromkeys([_FILE, "object_id", *(column for row in rows for column in row)]))
    textual = {_FILE, "object_id", _CATEGORY, _STATUS}
    textual |= {column for row in rows for column, cell in row.items() if isinstance(cell, str)}
    types = [_TEXT if column in textual else _FLOAT for column in columns]
    return stream_csv(
        columns, [types, *([_fitted(row.get(column)) for column in columns] for row in rows)], "\t"
    )


def _fitted(cell: Cell) -> Cell:
    # One character is kept free for the apostrophe that guards text which looks like a formula.
    return tidy(cell)[: MAX_TEXT - 1] if isinstance(cell, str) else cell
