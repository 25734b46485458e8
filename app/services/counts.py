"""Counting a sample's valves by taxon, with what people confirmed kept apart from what is only predicted."""

import datetime
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from sqlalchemy import Connection, Row, case, func, select

from app.science.ecology import shannon
from app.services.indices import CoefficientTable, IndexValue, coefficient_tables
from app.services.names import name_key
from app.services.samples import STATUS, sample_row
from app.services.store import Store
from app.storage.tables import determinations, images, predictions, specimens, taxa

Names = Literal["current", "recorded"]


@dataclass(frozen=True)
class Line:
    """What valves are counted under: a taxon, its "cf.", or its genus. `keys` find its coefficients."""

    name: str
    code: str | None
    taxon_id: int | None
    keys: tuple[str, ...]


@dataclass
class Tally:
    confirmed: Counter[Line] = field(default_factory=Counter)
    predicted: Counter[Line] = field(default_factory=Counter)
    doubts: Counter[tuple[Line, str]] = field(default_factory=Counter)
    unpredicted: int = 0
    rejected: int = 0


@dataclass(frozen=True)
class TaxonCount:
    """`share` is of the confirmed valves, and `provisional_share` of the confirmed and predicted together.

    `girdle_views` and `fragments` are among the confirmed.
    """

    taxon: str
    code: str | None
    taxon_id: int | None
    confirmed: int
    predicted: int
    share: float | None
    provisional_share: float
    girdle_views: int
    fragments: int


@dataclass(frozen=True)
class Summary:
    valves: int
    richness: int
    shannon: float | None
    indices: list[IndexValue]


@dataclass(frozen=True)
class SampleCounts:
    """`provisional` is how the sample would stand if every prediction were confirmed."""

    sample_id: int
    sample: str
    site: str | None
    date: datetime.date | None
    taxa: list[TaxonCount]
    confirmed: Summary
    provisional: Summary
    predicted: int
    unpredicted: int
    rejected: int


def count_sample(store: Store, sample_id: int, names: Names) -> SampleCounts:
    with store.database.read() as connection:
        return count_samples(connection, [sample_row(connection, sample_id)], names)[0]


def count_samples(connection: Connection, samples: Sequence[Row[Any]], names: Names) -> list[SampleCounts]:
    tallies = _tally(connection, [sample.id for sample in samples], names)
    lines = {line for tally in tallies.values() for line in (*tally.confirmed, *tally.predicted)}
    tables = coefficient_tables(connection, {key for line in lines for key in line.keys})
    return [_present(sample, tallies[sample.id], tables) for sample in samples]


def _tally(connection: Connection, sample_ids: list[int], names: Names) -> Mapping[int, Tally]:
    recorded = (
        select(determinations.c.taxon_id)
        .filter_by(specimen_id=specimens.c.id)
        .order_by(determinations.c.id.desc())
        .limit(1)
        .scalar_subquery()
    )
    named = recorded if names == "recorded" else specimens.c.taxon_id
    taxon_id = case((specimens.c.taxon_id.is_(None), predictions.c.taxon_id), else_=named)
    valves = (
        select(images.c.sample_id, STATUS.label("status"), taxon_id.label("taxon_id"), specimens.c.doubt)
        .select_from(images.join(specimens).outerjoin(predictions))
        .where(images.c.sample_id.in_(sample_ids))
        .subquery()
    )
    groups = connection.execute(select(valves, func.count().label("valves")).group_by(*valves.c)).all()
    seen = select(taxa).where(taxa.c.id.in_({group.taxon_id for group in groups} - {None}))
    lines = _lines(connection.execute(seen).all(), {(group.taxon_id, group.doubt) for group in groups})
    tallies: dict[int, Tally] = defaultdict(Tally)
    for group in groups:
        tally, line = tallies[group.sample_id], lines.get((group.taxon_id, group.doubt))
        if group.status == "rejected":
            tally.rejected += group.valves
        elif line is None:
            tally.unpredicted += group.valves
        elif group.status == "open":
            tally.predicted[line] += group.valves
        else:
            tally.confirmed[line] += group.valves
            tally.doubts[line, group.doubt] += group.valves
    return tallies


def _lines(
    rows: Sequence[Row[Any]], wanted: set[tuple[int, str | None]]
) -> dict[tuple[int, str | None], Line]:
    """The line of each taxon and doubt. Two that read alike are one, a real taxon's before a doubt's."""
    by_id = {row.id: row for row in rows}
    lines = {(taxon_id, doubt): _line(by_id[taxon_id], doubt) for taxon_id, doubt in wanted if taxon_id}
    by_name = {
        name_key(line.name): line for line in sorted(lines.values(), key=lambda line: line.taxon_id or 0)
    }
    return {pair: by_name[name_key(line.name)] for pair, line in lines.items()}


def _line(taxon: Row[Any], doubt: str | None) -> Line:
    if doubt == "genus_only":
        name = f"{taxon.genus} sp."
        return Line(name, None, None, (name_key(name), name_key(f"{taxon.genus} spp."), taxon.genus_key))
    if doubt == "cf":
        genus, _, epithet = taxon.name.partition(" ")
        name = f"{genus} cf. {epithet}" if epithet else f"cf. {genus}"
        return Line(name, None, None, (name_key(name),))
    spellings = filter(None, [taxon.name, taxon.code, *taxon.synonyms])
    return Line(taxon.name, taxon.code, taxon.id, tuple(map(name_key, spellings)))


def _present(sample: Row[Any], tally: Tally, tables: Sequence[CoefficientTable]) -> SampleCounts:
    both = tally.confirmed + tally.predicted
    confirmed, provisional = _summarise(tally.confirmed, tables), _summarise(both, tables)
    return SampleCounts(
        sample_id=sample.id,
        sample=sample.name,
        site=sample.site,
        date=sample.date,
        taxa=[
            TaxonCount(
                taxon=line.name,
                code=line.code,
                taxon_id=line.taxon_id,
                confirmed=tally.confirmed[line],
                predicted=tally.predicted[line],
                share=tally.confirmed[line] / confirmed.valves if confirmed.valves else None,
                provisional_share=both[line] / provisional.valves,
                girdle_views=tally.doubts[line, "girdle_view"],
                fragments=tally.doubts[line, "fragment"],
            )
            for line in sorted(both, key=lambda line: (-both[line], line.name))
        ],
        confirmed=confirmed,
        provisional=provisional,
        predicted=tally.predicted.total(),
        unpredicted=tally.unpredicted,
        rejected=tally.rejected,
    )


def _summarise(abundances: Counter[Line], tables: Sequence[CoefficientTable]) -> Summary:
    counted = [(abundance, line.keys) for line, abundance in abundances.items()]
    return Summary(
        valves=abundances.total(),
        richness=len(abundances),
        shannon=shannon(list(abundances.values())),
        indices=[table.evaluate(counted) for table in tables],
    )
