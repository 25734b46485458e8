"""Label sheets: which taxon and scale each file has."""

from dataclasses import dataclass

from app.errors import InvalidSheet
from app.formats.refusals import Parsed
from app.formats.sheets import Row, parse_rows, read_sheet

TAXON_HEADINGS = ("taxon name", "taxa", "species", "scientific name")

_COLUMNS = {
    "file": ("file name", "file path", "path", "image", "image name", "image file"),
    "taxon": (*TAXON_HEADINGS, "label"),
    "um_per_px": (
        "µm/px",
        "µm/pixel",
        "µm per pixel",
        "microns per pixel",
        "pixel size (µm)",
        "scale (µm/px)",
    ),
}


@dataclass(frozen=True)
class Label:
    row: int
    file: str
    taxon: str | None
    um_per_px: float | None
    metadata: dict[str, str]


def read_labels(data: bytes) -> Parsed[Label]:
    return parse_rows(read_sheet(data, _COLUMNS, required=[["file"]]), _label, "file")


def _label(row: Row) -> Label:
    if (file := row.text("file")) is None:
        raise InvalidSheet("The row names no file.")
    return Label(row.number, file, row.name("taxon"), row.positive("um_per_px"), row.others)
