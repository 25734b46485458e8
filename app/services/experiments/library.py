"""One collection's library at one moment, to be searched with its own specimens."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sqlalchemy import Row, select

from app.errors import NotFound
from app.science.arrays import Integers, Mask, Outline, Pixels
from app.science.frames import Pyramid, to_grey
from app.science.fusion import appearance_of
from app.science.metric import fit_metric
from app.services.analysis import Columns
from app.services.filters import Filters, Scope, find_scope
from app.services.images import get_original
from app.services.metrics import MAX_FITTED_SPECIMENS
from app.services.ranking import Method
from app.services.search import Identification, SearchOptions, identify
from app.services.store import Store
from app.storage.mirror import NUMBERS
from app.storage.projection import Projection, metric_to_bytes
from app.storage.tables import specimen_details

METRIC_FOLDS = 4
ROWS_A_QUERY = 1000


@dataclass(frozen=True)
class Pictured:
    """A specimen's row, in its picture."""

    specimen: Row[Any]
    pixels: Pixels
    um_per_px: float | None

    def in_grey(self) -> tuple[Pyramid, Outline]:
        grey = to_grey(self.pixels)
        return Pyramid(np.asarray(grey, np.uint8)), self.specimen.outline


class Library:
    """`rows` are its specimens' places in the index, in order of id."""

    def __init__(self, store: Store, collection: str) -> None:
        scope = find_scope(store, collection, Filters())
        self.scope = replace(scope, snapshot=replace(scope.snapshot, trees={}))  # no search here needs a rule
        self.store, self.collection, self.index = store, scope.collection, scope.index
        self.taxa = scope.snapshot.taxa
        self.rows = np.flatnonzero(scope.library)
        self.taxon_ids = self.index["taxon_id"] if len(self.index) else np.zeros(0, np.int32)
        self.sizes = np.bincount(self.taxon_ids[self.rows])
        if len(self.rows):
            self.rows = self.rows[np.argsort(self.index["id"][self.rows])]

    @property
    def rows_with_kin(self) -> Integers:
        """Those whose taxon has another specimen, so that a search without them can still be right."""
        return self.rows[self.sizes[self.taxon_ids[self.rows]] > 1]

    def taxon(self, row: int) -> Row[Any]:
        return self.taxa.rows[int(self.taxon_ids[row])]

    def queries(self, rows: Integers) -> Iterator[tuple[int, Columns]]:
        """Each row, with its specimen as a query."""
        judged = select(*specimen_details.c["specimen_id", "quality", "flags"])
        for start in range(0, len(rows), ROWS_A_QUERY):
            part = rows[start : start + ROWS_A_QUERY]
            ids = self.index["id"][part].tolist()
            with self.store.database.connect() as connection:
                found = connection.execute(judged.where(specimen_details.c.specimen_id.in_(ids)))
                doubts = {each.specimen_id: (each.quality, each.flags) for each in found}
            for row, specimen_id in zip(part.tolist(), ids, strict=True):
                yield row, self._query(row, *doubts.get(specimen_id, (None, [])))

    def _query(self, row: int, quality: float | None, flags: list[str]) -> Columns:
        numbers = {name: self.index[name][row].item() for name in NUMBERS}
        known = {name: None if math.isnan(value) else value for name, value in numbers.items()}
        return {
            **known,
            **{name: vectors[row] for name, vectors in self.index.vectors.items()},
            "size": self.index["size"][row],
            "features": {},
            "quality": quality,
            "flags": flags,
        }

    def pictured(self, specimen_id: int, image_id: int) -> Pictured | None:
        """None if it has been deleted since."""
        try:
            original = get_original(self.store, image_id)
        except NotFound:
            return None
        specimen = next((each for each in original.specimens if each.id == specimen_id), None)
        if specimen is None:
            return None
        return Pictured(specimen, original.pixels_to_describe(), original.image.um_per_px)

    def search(
        self,
        query: Columns,
        method: Method,
        *,
        scope: Scope | None = None,
        without: int | Mask | None = None,
        **options: int,
    ) -> Identification:
        """The product's own search. `without` leaves out a row, or those marked."""
        scope = scope or self.scope
        if without is not None:
            allowed = scope.allowed.copy()
            allowed[without] = False
            scope = replace(scope, allowed=allowed)
        return identify(query, scope, SearchOptions.model_validate({"method": method, "k": 1} | options))

    def as_strangers(self, rows: Integers) -> Iterator[tuple[int, Columns, Scope]]:
        """Each row, its query, and a scope. A fitted metric has seen its name, so it is fitted again."""
        if self.collection.id not in self.scope.snapshot.projections:
            yield from ((row, query, self.scope) for row, query in self.queries(rows))
            return
        dealt = rows[np.argsort(self.taxon_ids[rows], kind="stable")]
        for fold in range(min(METRIC_FOLDS, len(rows))):
            held = dealt[fold::METRIC_FOLDS]
            rest = self.rows[~np.isin(self.rows, held)][-MAX_FITTED_SPECIMENS:]
            embeddings = self.index.vectors["embedding"][rest].astype(np.float32)
            metric = fit_metric(appearance_of(embeddings), self.taxon_ids[rest])
            fitted = {self.collection.id: Projection(0, metric_to_bytes(metric))} if metric else {}
            scope = replace(self.scope, snapshot=replace(self.scope.snapshot, projections=fitted))
            yield from ((row, query, scope) for row, query in self.queries(held))


def sample(rows: Integers, count: int, seed: int) -> Integers:
    """All the rows, or `count` of them at random, in their order."""
    return rows[np.sort(np.random.default_rng(seed).permutation(len(rows))[:count])]
