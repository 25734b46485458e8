"""What a search needs from the database, held in memory and caught up by revision before each use."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from sqlalchemy import Connection, LargeBinary, Row, func, select, type_coerce

from app.science.arrays import Integers
from app.science.tree import Tree, tree_from_json
from app.storage.columns import Array
from app.storage.database import Database, read_revision
from app.storage.index import Columns, Index
from app.storage.projection import Projection
from app.storage.tables import IN_LIBRARY, collections, metrics, removals, specimens, taxa, trees

BATCH_ROWS = 5000

# The index's columns. Unknown measurements are NaN there.
NUMBERS = {
    "id": np.int64,
    "image_id": np.int64,
    "collection_id": np.int32,
    "taxon_id": np.int32,
    "length_um": np.float64,
    "width_um": np.float64,
    "striae_per_10um": np.float64,
}
VECTORS = {name: column.type.dtype for name, column in specimens.c.items() if isinstance(column.type, Array)}

_LIBRARY_ROWS = select(
    *(specimens.c[name] for name in NUMBERS),
    *(type_coerce(specimens.c[name], LargeBinary) for name in VECTORS),
).where(IN_LIBRARY)


@dataclass(frozen=True)
class ActiveTree:
    id: int
    library_revision: int
    pipeline_version: int
    options: Mapping[str, Any]
    root: Tree


@dataclass(frozen=True)
class Taxa:
    rows: Mapping[int, Row[Any]] = field(default_factory=dict)

    @cached_property
    def genus_of(self) -> Integers:
        """For each taxon id, the id of the first taxon of its genus, which stands for that genus."""
        first: dict[str, int] = {}
        genera = np.zeros(max(self.rows, default=0) + 1, np.int32)
        for taxon_id, row in sorted(self.rows.items()):
            genera[taxon_id] = first.setdefault(row.genus_key, taxon_id)
        return genera


@dataclass(frozen=True)
class Snapshot:
    """The store at one revision. Each subject has an index of its own, so their vectors cannot meet."""

    revision: int = -1
    collections: Mapping[str, Row[Any]] = field(default_factory=dict)  # by key
    taxa: Taxa = field(default_factory=Taxa)
    indexes: Mapping[str, Index] = field(default_factory=dict)  # by subject
    trees: Mapping[int, ActiveTree] = field(default_factory=dict)  # by collection id
    projections: Mapping[int, Projection] = field(default_factory=dict)  # by collection id
    # Library specimens that another pipeline version described: only their ids and collections.
    outdated: Index = field(default_factory=Index)


class Mirror:
    def __init__(self, database: Database, pipeline_version: int) -> None:
        self._database = database
        self._pipeline_version = pipeline_version
        self._is_current = specimens.c.pipeline_version == pipeline_version
        self._snapshot = Snapshot()
        self._catching_up = threading.Lock()

    def current(self) -> Snapshot:
        """Everything committed before this call, by any process. One small query if nothing changed."""
        revision = self._database.revision()
        if revision != self._snapshot.revision:
            with self._catching_up:
                if revision != self._snapshot.revision:
                    with self._database.read() as connection:
                        self._snapshot = self._caught_up(connection, self._snapshot)
        return self._snapshot

    def _caught_up(self, connection: Connection, old: Snapshot) -> Snapshot:
        revision = read_revision(connection)
        if revision < old.revision:  # the database was restored from a backup
            old = Snapshot()
        listed = {row.key: row for row in connection.execute(select(collections))}
        edited = {
            row.id: row for row in connection.execute(select(taxa).where(taxa.c.revision > old.revision))
        }
        indexes, outdated = dict(old.indexes), old.outdated
        libraries = {row.id: row.library_revision for row in listed.values()}
        if libraries != {row.id: row.library_revision for row in old.collections.values()}:
            gone = _superseded(connection, old.revision)
            outdated = self._with_outdated(connection, outdated.without(gone), old.revision)
            for subject in {row.subject for row in listed.values()} | indexes.keys():
                members = [row.id for row in listed.values() if row.subject == subject]
                index = indexes.get(subject, Index()).without(gone)
                indexes[subject] = self._with_new(connection, index, members, old.revision)
        return Snapshot(
            revision=revision,
            collections=listed,
            taxa=Taxa({**old.taxa.rows, **edited}) if edited else old.taxa,
            indexes=indexes,
            trees=_active_trees(connection, old.trees),
            projections=self._projections(connection, old.projections),
            outdated=outdated,
        )

    def _projections(self, connection: Connection, held: Mapping[int, Projection]) -> dict[int, Projection]:
        fitted = select(metrics.c.id, metrics.c.collection_id).where(
            metrics.c.body.is_not(None), metrics.c.pipeline_version == self._pipeline_version
        )
        projections = {}
        for metric_id, collection_id in connection.execute(fitted).all():
            projection = held.get(collection_id)
            if projection is None or projection.id != metric_id:
                body = connection.execute(select(metrics.c.body).filter_by(id=metric_id)).scalar_one()
                projection = Projection(metric_id, body)
            projections[collection_id] = projection
        return projections

    def _with_new(self, connection: Connection, index: Index, members: list[int], since: int) -> Index:
        # Adding 0 keeps the planner off the collection's index, which is not the selective one.
        query = _LIBRARY_ROWS.where((specimens.c.collection_id + 0).in_(members), self._is_current)
        if since >= 0:
            rows = connection.execute(query.where(specimens.c.revision > since)).all()
            return index.extended(_columns(rows)) if rows else index
        # The first load goes in batches, so that it needs little more memory than the index itself.
        expected = connection.execute(
            query.with_only_columns(func.count()).select_from(specimens)
        ).scalar_one()
        batch, after = query.order_by(specimens.c.id).limit(BATCH_ROWS), 0
        while rows := connection.execute(batch.where(specimens.c.id > after)).all():
            index, after = index.extended(_columns(rows), expected), rows[-1].id
        return index

    def _with_outdated(self, connection: Connection, outdated: Index, since: int) -> Index:
        query = select(specimens.c.id, specimens.c.collection_id)
        rows = connection.execute(
            query.where(specimens.c.revision > since, IN_LIBRARY, ~self._is_current)
        ).all()
        if not rows:
            return outdated
        ids, collection_ids = zip(*rows, strict=True)
        return outdated.extended({"id": np.array(ids), "collection_id": np.array(collection_ids)})


def _superseded(connection: Connection, since: int) -> Integers:
    """The ids of specimens that were changed or deleted after a revision."""
    if since < 0:
        return np.zeros(0, np.int64)
    changed = select(specimens.c.id).where(specimens.c.revision > since)
    deleted = select(removals.c.specimen_id).where(removals.c.revision > since)
    return np.array(connection.scalars(changed.union_all(deleted)).all(), np.int64)


def _columns(rows: Sequence[Row[Any]]) -> Columns:
    values = dict(zip([*NUMBERS, *VECTORS], zip(*rows, strict=True), strict=True))
    numbers = {name: np.array(values[name], dtype) for name, dtype in NUMBERS.items()}
    joined = {name: np.frombuffer(b"".join(values[name]), dtype) for name, dtype in VECTORS.items()}
    return numbers | {name: vectors.reshape(len(rows), -1) for name, vectors in joined.items()}


def _active_trees(connection: Connection, held: Mapping[int, ActiveTree]) -> dict[int, ActiveTree]:
    """A tree's body never changes, so only a new one is read and parsed."""
    listing = select(trees.c.id, trees.c.collection_id, trees.c.library_revision, trees.c.pipeline_version)
    active = {}
    for row in connection.execute(listing.where(trees.c.active, trees.c.body.is_not(None))).all():
        tree = held.get(row.collection_id)
        if tree is None or tree.id != row.id:
            options, body = connection.execute(
                select(trees.c.options, trees.c.body).filter_by(id=row.id)
            ).one()
            tree = ActiveTree(
                row.id, row.library_revision, row.pipeline_version, options, tree_from_json(body)
            )
        active[row.collection_id] = tree
    return active
