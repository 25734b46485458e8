"""Taxa from a sheet. A row adds a taxon or fills in a known one; a blank cell never erases anything."""

from collections import Counter
from collections.abc import Sequence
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
    check_names_are_free,
    edited,
    new_taxon,
    save_taxa,
    spellings,
    taxa_named,
)
from app.storage.database import Write

ROWS_PER_TURN = 500  # other writers get their turn in between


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
            _take(write, parsed.records[start : start + ROWS_PER_TURN], tally, refusals)
    refusals.sort(key=lambda refusal: refusal.row or 0)
    ignored = dict.fromkeys(column for record in parsed.records for column in record.metadata)
    return TaxaReport(tally["created"], tally["updated"], tally["unchanged"], refusals, list(ignored))


def _take(write: Write, records: Sequence[TaxonRecord], tally: Counter[str], refusals: list[Refusal]) -> None:
    """Each row is judged against the taxa as the rows before it left them, and all are saved together."""
    names = (text for record in records for text in (record.name, *record.synonyms, record.code) if text)
    owners = taxa_named(write.connection, map(name_key, names))
    changed: dict[str, TaxonFacts] = {}
    for record in records:
        try:
            known = owners.get(name_key(record.name))
            old = known or new_taxon(record.name)
            new = _filled_in(old, record)
            check_names_are_free(old, new, owners)
        except (Conflict, InvalidInput) as error:
            refusals.append(Refusal(record.name, str(error), record.row))
            continue
        tally["unchanged" if new == known else "updated" if known else "created"] += 1
        if new != known:
            changed[new.name] = new
            for key in spellings(old):
                owners.pop(key, None)
            owners |= dict.fromkeys(spellings(new), new)
    save_taxa(write, list(changed.values()))


def _filled_in(old: TaxonFacts, record: TaxonRecord) -> TaxonFacts:
    if name_key(old.name) != name_key(record.name):
        raise Conflict(f"'{record.name}' is a synonym or code of '{old.name}'. Use that name, or rename it.")
    changes = {name: value for name, value in _fields(record, old).items() if value != getattr(old, name)}
    try:
        return edited(old, TaxonEdit(**changes))
    except ValidationError as error:
        fault = error.errors()[0]
        raise InvalidInput(f"{fault['loc'][0]}: {fault['msg'].removeprefix('Value error, ')}.") from None


def _fields(record: TaxonRecord, old: TaxonFacts) -> dict[str, Any]:
    held = {name_key(name) for name in (old.name, *old.synonyms)}
    ranges = {}
    for measure in get_args(Measure):
        (low, high), (old_low, old_high) = getattr(record, measure), old.ranges.get(measure, (None, None))
        if low or high:
            ranges[measure] = (low or old_low, high or old_high)
    return {
        "genus": record.genus or old.genus,
        "code": record.code or old.code,
        "description": record.description or old.description,
        "synonyms": [*old.synonyms, *(name for name in record.synonyms if name_key(name) not in held)],
        "ranges": old.ranges | ranges,
    }
