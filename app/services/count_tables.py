"""The tables that a lab reports: taxa × samples, and a line of figures for each sample."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from app.errors import InvalidInput
from app.formats.sheet_writer import Cell
from app.services.collections import DEFAULT, collection_named
from app.services.counts import Names, SampleCounts, TaxonCount, count_samples
from app.services.names import Name, name_key
from app.services.paging import RowId
from app.services.samples import SAMPLE_ROWS
from app.services.store import Store
from app.storage.tables import samples

Values = Literal["count", "percent"]


class Selection(BaseModel):
    model_config = ConfigDict(extra="forbid")

    collection: Name = DEFAULT
    sample: list[RowId] = Field(
        default=[], max_length=1000, description="Repeat for several. Without any, all of the collection's."
    )
    names: Names = Field(default="current", description="`recorded` counts as if no taxa had been merged.")


@dataclass(frozen=True)
class Sheet:
    header: list[str]
    rows: list[list[Cell]]


def taxa_by_samples(store: Store, chosen: Selection, values: Values, with_predicted: bool) -> Sheet:
    """Confirmed valves. Predictions, if wanted, stand in a column of their own beside each sample's."""

    def cells(count: TaxonCount | None, sample: SampleCounts) -> list[Cell]:
        numbers = [count.confirmed, count.predicted] if count else [0, 0]
        total = (sample.provisional if with_predicted else sample.confirmed).valves
        shown = numbers if with_predicted else numbers[:1]
        return [number if values == "count" else _percent(number, total) for number in shown]

    counted = _count(store, chosen)
    columns = [{count.taxon: count for count in sample.taxa} for sample in counted]
    codes = {
        count.taxon: count.code
        for sample in counted
        for count in sample.taxa
        if count.confirmed or with_predicted
    }
    suffixes = ["", " (predicted)"] if with_predicted else [""]
    return Sheet(
        ["taxon", "code", *(sample.sample + suffix for sample in counted for suffix in suffixes)],
        [
            [
                taxon,
                codes[taxon],
                *(
                    cell
                    for sample, column in zip(counted, columns, strict=True)
                    for cell in cells(column.get(taxon), sample)
                ),
            ]
            for taxon in sorted(codes, key=name_key)
        ],
    )


def sample_summaries(store: Store, chosen: Selection) -> Sheet:
    """Diversity and indices of the confirmed valves, beside how many are still unreviewed."""
    counted = _count(store, chosen)
    header = ["sample", "site", "date", "confirmed", "unreviewed", "rejected", "richness", "shannon"]
    for index in counted[0].confirmed.indices if counted else ():
        header += [index.name, f"{index.name} coverage %"]
    rows = []
    for sample in counted:
        summary = sample.confirmed
        row: list[Cell] = [sample.sample, sample.site, sample.date, summary.valves]
        row += [sample.predicted + sample.unpredicted, sample.rejected, summary.richness]
        row.append(_rounded(summary.shannon))
        for index in summary.indices:
            row += [_rounded(index.value), None if index.coverage is None else _percent(index.coverage, 1)]
        rows.append(row)
    return Sheet(header, rows)


def _count(store: Store, chosen: Selection) -> list[SampleCounts]:
    with store.database.read() as connection:
        collection = collection_named(connection, chosen.collection)
        own = SAMPLE_ROWS.where(samples.c.collection_id == collection.id).order_by(samples.c.id)
        held = {row.id: row for row in connection.execute(own)}
        if missing := set(chosen.sample) - held.keys():
            raise InvalidInput(f"The collection '{collection.name}' has no sample {min(missing)}.")
        rows = [held[sample_id] for sample_id in dict.fromkeys(chosen.sample or held)]
        return count_samples(connection, rows, chosen.names)


def _percent(part: float, whole: int) -> float | None:
    return _rounded(100 * part / whole) if whole else None


def _rounded(value: float | None) -> float | None:
    return None if value is None else round(value, 3)
