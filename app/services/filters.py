"""Which specimens a search may return. Filters apply before ranking, so they never drop a match."""

from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator
from sqlalchemy import Row

from app.errors import InvalidInput
from app.science.arrays import Mask
from app.services.collections import unknown_collection
from app.services.names import Name, name_key
from app.services.store import Store
from app.services.taxa import find_taxon
from app.storage.index import Index
from app.storage.mirror import Snapshot

Micrometres = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Filters(BaseModel):
    model_config = ConfigDict(extra="forbid")

    collections: list[Name] = Field(
        default=[],
        max_length=1000,
        description="Search these, in place of the query's own collection. Repeat for several.",
    )
    genus: list[Name] = Field(
        default=[], max_length=1000, description="Only these genera. Repeat for several."
    )
    taxon: list[Name] = Field(default=[], max_length=1000, description="Only these taxa. Repeat for several.")
    min_length_um: Micrometres | None = Field(default=None, description="Any size limit needs a known scale.")
    max_length_um: Micrometres | None = None
    min_width_um: Micrometres | None = None
    max_width_um: Micrometres | None = None

    def limits(self) -> dict[str, tuple[float | None, float | None]]:
        return {
            "length_um": (self.min_length_um, self.max_length_um),
            "width_um": (self.min_width_um, self.max_width_um),
        }

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        for name, (low, high) in self.limits().items():
            if low is not None and high is not None and low > high:
                raise ValueError(f"min_{name} is above max_{name}")
        return self


@dataclass(frozen=True)
class Scope:
    """`library` marks the rows in the searched collections; `allowed`, those that pass the filters."""

    snapshot: Snapshot
    collection: Row[Any]
    index: Index
    library: Mask
    allowed: Mask
    coverage: float


def find_scope(store: Store, collection_name: str, filters: Filters, without: int | None = None) -> Scope:
    snapshot = store.mirror.current()
    collection = _collection(snapshot, collection_name)
    searched = [_collection(snapshot, name) for name in filters.collections] or [collection]
    for other in searched:
        if other.subject != collection.subject:
            raise InvalidInput(
                f"The collection '{other.name}' has the subject '{other.subject}', so it cannot be searched "
                f"from '{collection.name}', whose subject is '{collection.subject}'."
            )
    index = snapshot.indexes[collection.subject]
    ids = [other.id for other in searched]
    library = index.among("collection_id", ids)
    current, outdated = (
        np.count_nonzero(library),
        np.count_nonzero(snapshot.outdated.among("collection_id", ids)),
    )
    if without is not None:
        library &= ~index.among("id", [without])
    coverage = float(current / (current + outdated)) if outdated else 1.0
    return Scope(
        snapshot, collection, index, library, _passing(store, snapshot, index, library, filters), coverage
    )


def _passing(store: Store, snapshot: Snapshot, index: Index, library: Mask, filters: Filters) -> Mask:
    allowed = library.copy()
    if genera := {name_key(name) for name in filters.genus}:
        allowed &= index.among(
            "taxon_id", [each for genus in genera for each in snapshot.taxa.by_genus.get(genus, ())]
        )
    if filters.taxon:
        with store.database.connect() as connection:
            named = [find_taxon(connection, name) for name in filters.taxon]
        allowed &= index.among("taxon_id", [taxon_id for taxon_id in named if taxon_id])
    for name, (low, high) in filters.limits().items():
        if low is not None and len(index):
            allowed &= index[name] >= low
        if high is not None and len(index):
            allowed &= index[name] <= high
    return allowed


def _collection(snapshot: Snapshot, name: str) -> Row[Any]:
    if (collection := snapshot.collections.get(name_key(name))) is None:
        raise unknown_collection(name)
    return collection
