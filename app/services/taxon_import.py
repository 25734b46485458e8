"""Taxa from a sheet. A row adds a taxon or fills in a known one; a blank cell never erases anything."""

from collections import Counter
from dataclasses import dataclass
from typing import Any, get_args

from pydantic import ValidationError

from app.errors import Conflict, InvalidInput
from app.formats.refusals import Refusal
from app.formats.taxon_sheets import TaxonRecord, read_taxa
from app.services.names import name_key
from app.services.store import Store
from app.services.taxa import (
    Measure,
    TaxonEdit,
    TaxonFacts,
    apply_edit,
    find_or_add_taxon,
    find_taxon,
    read_taxon,
)
from app.storage.database import Write

ROWS_PER_TURN = 100  # other writers get their turn in between


@dataclass(frozen=True)
class TaxaReport:
    """Every row is counted or refused. `ignored_columns` are those that have no place in a taxon."""

    created: int
    updated: int
    unchanged: int
    refusals: list[Refusal]
    ignored_columns: list[str]


def import_taxa(store: Store, sheet: bytes) -> TaxaReport:
    parsed = read_taxa(sheet)
    tally: Counter[str] = Counter()
    refusals = list(parsed.refusals)
    for start in range(0, len(parsed.records), ROWS_PER_TURN):
        with store.database.write() as write:
            write.announce()  # outside the savepoints, where a refused row cannot take it back
            for record in parsed.records[start : start + ROWS_PER_TURN]:
                try:
                    with write.connection.begin_nested():
                        tally[_take(write, record)] += 1
                except (Conflict, InvalidInput) as error:
                    refusals.append(Refusal(record.name, str(error), record.row))
    refusals.sort(key=lambda refusal: refusal.row or 0)
    ignored = dict.fromkeys(column for record in parsed.records for column in record.metadata)
    return TaxaReport(tally["created"], tally["updated"], tally["unchanged"], refusals, list(ignored))


def _take(write: Write, record: TaxonRecord) -> str:
    known = find_taxon(write.connection, record.name)
    old = read_taxon(write.connection, known or find_or_add_taxon(write, record.name))
    if name_key(old.name) != name_key(record.name):
        raise Conflict(f"'{record.name}' is a synonym or code of '{old.name}'. Use that name, or rename it.")
    changes = {name: value for name, value in _fields(record, old).items() if value != getattr(old, name)}
    if changes:
        try:
            apply_edit(write, old.id, TaxonEdit(**changes))
        except ValidationError as error:
            fault = error.errors()[0]
            raise InvalidInput(f"{fault['loc'][0]}: {fault['msg']}.") from None
    return "created" if not known else "updated" if changes else "unchanged"


def _fields(record: TaxonRecord, old: TaxonFacts) -> dict[str, Any]:
    held = {name_key(name) for name in (old.name, *old.synonyms)}
    ranges = {measure: limits for measure in get_args(Measure) if any(limits := getattr(record, measure))}
    return {
        "genus": record.genus or old.genus,
        "code": record.code or old.code,
        "description": record.description or old.description,
        "synonyms": [*old.synonyms, *(name for name in record.synonyms if name_key(name) not in held)],
        "ranges": old.ranges | ranges,
    }
