"""Label sheets: which taxon and scale each file has."""

from dataclasses import dataclass

from app.errors import InvalidSheet
from app.formats.refusals import Parsed
from app.formats.rows import Row, parse_rows
from app.formats.sheets import read_sheet
from app.formats.text import one_line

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


def taxon_of(row: Row) -> str | None:
    """The row's taxon. A column headed `species` may hold the epithet alone, beside one for the genus."""
    name = row.name("taxon")
    if name is None or row.headings["taxon"].casefold() != "species":
        return name
    beside = next((cell for heading, cell in row.others.items() if heading.casefold() == "genus"), "")
    genus = row.name("genus") or one_line(beside)
    is_epithet = genus and name[0].islower() and name.split()[0].casefold() != genus.casefold()
    return f"{genus} {name}" if is_epithet else name


def _label(row: Row) -> Label:
    if (file := row.text("file")) is None:
        raise InvalidSheet("The row names no file.")
    return Label(row.number, file, taxon_of(row), row.positive("um_per_px"), row.others)
