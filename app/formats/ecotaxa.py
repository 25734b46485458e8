"""EcoTaxa archives: images beside tables named ecotaxa*.tsv, whose second row gives the column types."""

import posixpath
import re
import zipfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import chain
from tempfile import TemporaryFile
from typing import BinaryIO, Literal, get_args

import orjson

from app.errors import InvalidSheet
from app.formats.labels import Label
from app.formats.refusals import Parsed
from app.formats.rows import Row, parse_rows
from app.formats.sheet_writer import Cell, stream_csv
from app.formats.sheets import read_sheet
from app.formats.text import one_line

Status = Literal["validated", "dubious", "predicted"]

MAX_TEXT = 250
TABLE_NAME = "ecotaxa_frustule.tsv"

_FILE, _CATEGORY, _STATUS = "img_file_name", "object_annotation_category", "object_annotation_status"
_SCALE = "object_um_per_px"  # Ours. EcoTaxa's process_pixel and acq_pixel are in µm or mm by instrument.
_TEXT, _FLOAT = "[t]", "[f]"
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?")
_ZIP64_FROM = 2**30  # bytes of rows. An entry that is streamed must say beforehand if it may pass 2 GiB.
_FIELD = re.compile(r"(object|sample|acq|process)_\S+")
_ALWAYS_TEXT = re.compile(r"_(id|date|time)$")


@dataclass(frozen=True)
class EcotaxaObject:
    """One specimen to export, with its crop.

    `fields` are further columns, each named object_…, sample_…, acq_… or process_….
    """

    object_id: str
    png: bytes
    taxon: str | None = None
    status: Status = "validated"
    um_per_px: float | None = None
    fields: Mapping[str, str | float | None] = field(default_factory=dict)


def is_table(path: str) -> bool:
    return re.fullmatch(r"ecotaxa.*\.tsv", posixpath.basename(path), re.IGNORECASE) is not None


def fields_among(metadata: Mapping[str, str]) -> dict[str, str | float | None]:
    """The columns that an EcoTaxa table brought, less its annotation, with numbers as numbers again."""
    return {
        column: float(cell) if _NUMBER.fullmatch(cell) and not _ALWAYS_TEXT.search(column) else cell
        for column, cell in metadata.items()
        if _FIELD.fullmatch(column) and not column.startswith("object_annotation")
    }


def read_table(data: bytes) -> Parsed[Label]:
    """Files are relative to the table. Only what a person validated becomes a taxon; the rest is metadata."""
    rows = read_sheet(data, dict.fromkeys([_FILE, _CATEGORY, _STATUS, _SCALE], ()), required=[[_FILE]])
    return parse_rows((row for row in rows if row.cells.get(_FILE, "").lower() != _TEXT), _label, _FILE)


def write_archive(file: BinaryIO, objects: Iterable[EcotaxaObject]) -> None:
    """A zip that EcoTaxa imports. The rows wait on the disk, as only the last one settles the columns."""
    types = dict.fromkeys([_FILE, "object_id", _CATEGORY, _STATUS], _TEXT)
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive, TemporaryFile() as waiting:
        for number, item in enumerate(objects, 1):
            path = f"images/{number:06}_{_slug(item.object_id)}.png"
            archive.writestr(path, item.png, zipfile.ZIP_STORED)
            row = _row(item, path)
            for column, cell in row.items():
                types[column] = _TEXT if isinstance(cell, str) else types.get(column, _FLOAT)
            waiting.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))
        is_huge = waiting.tell() > _ZIP64_FROM
        waiting.seek(0)
        rows = ([_fitted(row.get(column)) for column in types] for row in map(orjson.loads, waiting))
        with archive.open(TABLE_NAME, "w", force_zip64=is_huge) as table:
            table.writelines(stream_csv(list(types), chain([list(types.values())], rows), "\t"))


def _label(row: Row) -> Label:
    if (file := row.text(_FILE)) is None:
        raise InvalidSheet("The row names no image. Export from EcoTaxa with images.")
    status = (row.name(_STATUS) or "validated").casefold()
    if status not in get_args(Status) and row.text(_CATEGORY):
        raise InvalidSheet(f"{_STATUS} must be validated, dubious or predicted, not {status[:40]!r}.")
    annotation = {column: cell for column in (_CATEGORY, _STATUS) if (cell := row.text(column))}
    taxon = row.name(_CATEGORY) if status == "validated" else None
    return Label(row.number, file, taxon, row.positive(_SCALE), row.others | annotation)


def _slug(text: str) -> str:
    return re.sub(r"[^a-z0-9]+", "_", text.lower())[:60].strip("_")


def _row(item: EcotaxaObject, path: str) -> dict[str, Cell]:
    status = item.status if item.taxon else None
    own: dict[str, Cell] = {
        _FILE: path,
        "object_id": item.object_id,
        _CATEGORY: item.taxon,
        _STATUS: status,
        _SCALE: item.um_per_px,
    }
    others = {column: value for column, value in item.fields.items() if column not in own}
    return own | others


def _fitted(cell: Cell) -> Cell:
    # One character is kept free for the apostrophe that guards text which looks like a formula.
    return one_line(cell)[: MAX_TEXT - 1] if isinstance(cell, str) else cell
