"""Weighted-mean indices, each from a table of coefficients that the lab loads."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Connection, Row, delete, insert, select

from app.errors import Conflict, InvalidSheet, NotFound
from app.formats.refusals import Refusal
from app.formats.taxon_sheets import read_coefficients
from app.science.ecology import ips, weighted_mean
from app.services.names import checked_name, name_key
from app.services.store import Store
from app.storage.tables import coefficients, indices

IndexScale = Literal["ips", "mean"]
IPS_SENSITIVITIES = (1, 5)


@dataclass(frozen=True)
class Index:
    """With the scale `ips` its value is 4.75·W − 3.75; with `mean` it is W itself."""

    id: int
    name: str
    scale: IndexScale
    entries: int


@dataclass(frozen=True)
class LoadedIndex(Index):
    refusals: list[Refusal]


@dataclass(frozen=True)
class IndexValue:
    """`coverage` is the share of the valves whose taxon has a coefficient; the others do not weigh in."""

    name: str
    weighted_mean: float | None
    value: float | None
    coverage: float | None


@dataclass(frozen=True)
class CoefficientTable:
    index: Index
    by_key: Mapping[str, tuple[float, float]]

    def evaluate(self, counted: Sequence[tuple[int, Sequence[str]]]) -> IndexValue:
        """`counted` holds each abundance with the keys that it goes by, the preferred one first."""
        covered = []
        for abundance, keys in counted:
            sensitivity, weight = next((self.by_key[key] for key in keys if key in self.by_key), (0, 0))
            if weight:
                covered.append((abundance, sensitivity, weight))
        total, mean = sum(abundance for abundance, _ in counted), weighted_mean(covered)
        return IndexValue(
            name=self.index.name,
            weighted_mean=mean,
            value=ips(mean) if mean is not None and self.index.scale == "ips" else mean,
            coverage=sum(abundance for abundance, _, _ in covered) / total if total else None,
        )


def load_index(store: Store, name: str, scale: IndexScale, sheet: bytes, by: str) -> LoadedIndex:
    name, parsed = checked_name(name, "An index's name"), read_coefficients(sheet)
    if not parsed.records:
        cause = "".join(f" Row {refusal.row}: {refusal.cause}" for refusal in parsed.refusals[:1])
        raise InvalidSheet(f"The sheet has no usable row.{cause}")
    least, most = IPS_SENSITIVITIES
    by_key: dict[str, tuple[float, float]] = {}
    for entry in parsed.records:
        values = (entry.sensitivity, entry.weight)
        if scale == "ips" and entry.weight and not least <= entry.sensitivity <= most:
            raise InvalidSheet(
                f"Row {entry.row} has the sensitivity {entry.sensitivity:g}, but those of IPS run from "
                f"{least} to {most}. For another index, choose the scale 'mean'."
            )
        for text in filter(None, (entry.taxon, entry.code)):
            if (
                by_key.setdefault(name_key(checked_name(text, f"The name in row {entry.row}")), values)
                != values
            ):
                raise InvalidSheet(f"Row {entry.row} gives '{text}' other values than an earlier row.")
    with store.database.write() as write:
        if write.connection.scalar(select(indices.c.id).filter_by(key=name_key(name))):
            raise Conflict(f"An index named '{name}' exists already. Delete it, or choose another name.")
        added = insert(indices).values(
            name=name, key=name_key(name), scale=scale, entries=len(parsed.records), created_by=by
        )
        index = _present(write.connection.execute(added.returning(indices)).one())
        write.connection.execute(
            insert(coefficients),
            [
                {"index_id": index.id, "key": key, "sensitivity": s, "weight": v}
                for key, (s, v) in by_key.items()
            ],
        )
    return LoadedIndex(**vars(index), refusals=parsed.refusals)


def list_indices(store: Store) -> list[Index]:
    with store.database.connect() as connection:
        return _all(connection)


def delete_index(store: Store, index_id: int) -> None:
    with store.database.write() as write:
        if not write.connection.execute(delete(indices).filter_by(id=index_id)).rowcount:
            raise NotFound(f"There is no index {index_id}.")


def coefficient_tables(connection: Connection, keys: Collection[str]) -> list[CoefficientTable]:
    """Every index, with its coefficients for these keys."""
    tables = []
    for index in _all(connection):
        wanted = select(coefficients).filter_by(index_id=index.id).where(coefficients.c.key.in_(keys))
        by_key = {row.key: (row.sensitivity, row.weight) for row in connection.execute(wanted)}
        tables.append(CoefficientTable(index, by_key))
    return tables


def _all(connection: Connection) -> list[Index]:
    return [_present(row) for row in connection.execute(select(indices).order_by(indices.c.id))]


def _present(row: Row[Any]) -> Index:
    return Index(row.id, row.name, row.scale, row.entries)
