"""Sheets about taxa: their codes, synonyms and size ranges, and the coefficients of an index."""

import re
from dataclasses import dataclass, replace

from app.errors import InvalidSheet
from app.formats.labels import TAXON_HEADINGS, taxon_of
from app.formats.refusals import Parsed
from app.formats.rows import Row, parse_rows, refuse_contradictions
from app.formats.sheets import read_sheet
from app.formats.text import one_line

Range = tuple[float | None, float | None]

_NAMING = {"taxon": (*TAXON_HEADINGS, "name"), "code": ("taxon code", "omnidia", "omnidia code")}
_MEASURES = {
    "length": ("", "µm"),
    "width": ("", "µm"),
    "striae": ("", "per 10 µm", "in 10 µm", "/10 µm"),
}
_TAXON_COLUMNS = {
    **_NAMING,
    "genus": (),
    "synonyms": ("synonym",),
    "description": (),
    **{
        measure: [f"{measure} {word} {unit}" for word in ("", "range") for unit in units]
        for measure, units in _MEASURES.items()
    },
    **{
        f"{measure}_{end}": [
            heading
            for unit in units
            for heading in (f"{measure} {end} {unit}", f"{measure} {unit} {end}", f"{end} {measure} {unit}")
        ]
        for measure, units in _MEASURES.items()
        for end in ("min", "max")
    },
}
_COEFFICIENT_COLUMNS = {
    **_NAMING,
    "sensitivity": ("s", "ips s", "sensitivity value"),
    "weight": ("v", "ips v", "indicator", "indicator value"),
}


@dataclass(frozen=True)
class TaxonRecord:
    """Ranges are (least, most). `metadata` holds the columns that were not understood."""

    row: int
    name: str
    genus: str | None
    code: str | None
    synonyms: tuple[str, ...]
    description: str | None
    length_um: Range
    width_um: Range
    striae_per_10um: Range
    metadata: dict[str, str]


@dataclass(frozen=True)
class Coefficient:
    """A taxon's s and v in W = Σ(a·s·v) / Σ(a·v). It has a name, a code or both."""

    row: int
    taxon: str | None
    code: str | None
    sensitivity: float
    weight: float


def read_taxa(data: bytes) -> Parsed[TaxonRecord]:
    parsed = parse_rows(read_sheet(data, _TAXON_COLUMNS, required=[["taxon"]]), _taxon, "taxon", "code")
    parsed = refuse_contradictions(
        parsed,
        lambda taxon: _folded(taxon.name),
        lambda taxon: repr(replace(taxon, row=0, name="", metadata={})),
    )
    return refuse_contradictions(parsed, lambda taxon: _folded(taxon.code), lambda taxon: _folded(taxon.name))


def read_coefficients(data: bytes) -> Parsed[Coefficient]:
    def values(entry: Coefficient) -> tuple[float, float]:
        return entry.sensitivity, entry.weight

    rows = read_sheet(data, _COEFFICIENT_COLUMNS, required=[["taxon", "code"], ["sensitivity"], ["weight"]])
    parsed = parse_rows(rows, _coefficient, "taxon", "code")
    parsed = refuse_contradictions(parsed, lambda entry: _folded(entry.taxon), values)
    return refuse_contradictions(parsed, lambda entry: _folded(entry.code), values)


def _folded(name: str | None) -> str | None:
    return name and name.casefold()


def _taxon(row: Row) -> TaxonRecord:
    if (name := taxon_of(row)) is None:
        raise InvalidSheet("The row names no taxon.")
    # Commas do not separate: an author citation has one before its year.
    synonyms = filter(None, map(one_line, re.split(r"[;|\r\n]", row.text("synonyms") or "")))
    return TaxonRecord(
        row.number,
        name,
        row.name("genus"),
        row.name("code"),
        tuple(dict.fromkeys(synonyms)),
        row.text("description"),
        _range(row, "length"),
        _range(row, "width"),
        _range(row, "striae"),
        row.others,
    )


def _range(row: Row, measure: str) -> Range:
    """From two columns, or from one cell such as "12–30"."""
    least, most = row.positive(f"{measure}_min"), row.positive(f"{measure}_max")
    if cell := row.name(measure):
        if re.match(r"\d{4}-\d\d-\d\d|\d+[-. ][A-Za-z]{3}|[A-Za-z]{3}[-. ]\d", cell):
            raise InvalidSheet(f"The spreadsheet turned {measure} into the date {cell}. Type it as text.")
        ends = [row.parse_decimal(end, measure) for end in re.split(r"(?<=.)(?:[-–—−]|to)", cell, maxsplit=1)]
        if least not in (None, ends[0]) or most not in (None, ends[-1]):
            raise InvalidSheet(f"{measure} disagrees with {measure}_min or {measure}_max.")
        least, most = ends[0], ends[-1]
    if least is not None and not 0 < least <= (least if most is None else most):
        raise InvalidSheet(f"The {measure} range must rise from above 0, not run from {least:g} to {most:g}.")
    return least, most


def _coefficient(row: Row) -> Coefficient:
    taxon, code = taxon_of(row), row.name("code")
    sensitivity, weight = row.decimal("sensitivity"), row.decimal("weight")
    if not (taxon or code):
        raise InvalidSheet("The row has neither a taxon nor a code.")
    if sensitivity is None or weight is None:
        raise InvalidSheet("The row needs both a sensitivity (s) and a weight (v).")
    if min(sensitivity, weight) < 0:
        raise InvalidSheet("Sensitivity and weight cannot be negative.")
    return Coefficient(row.number, taxon, code, sensitivity, weight)
