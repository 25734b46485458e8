"""What a search needs from the database, held in memory and caught up by revision before each use."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from sqlalchemy import BindParameter, Connection, LargeBinary, Row, bindparam, select, type_coerce

from app.science.arrays import Integers
from app.science.blocks import BLOCK_ROWS
from app.science.tree import Tree, tree_from_json
from app.storage.columns import Array
from app.storage.database import Database, read_revision
from app.storage.holdings import Holdings, count_holdings
from app.storage.index import Columns, Index
from app.storage.projection import Projection
from app.storage.tables import IN_LIBRARY, collections, metrics, removals, specimens, taxa, trees

# A process that has missed more changes than this starts afresh, so as not to hold their rows twice.
MAX_MISSED_ROWS = 100_000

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
ARRAYS = {name: column.type.dtype for name, column in specimens.c.items() if isinstance(column.type, Array)}

_SINCE: BindParameter[int] = bindparam("since", type_=specimens.c.revision.type)
# In the order of their revisions, so that every process holds the rows in one order, and breaks ties alike.
_NEW_ROWS = (
    select(
        specimens.c.collection_id.label("owner"),
        specimens.c.pipeline_version,
        *(specimens.c[name] for name in NUMBERS),
        *(type_coerce(specimens.c[name], LargeBinary) for name in ARRAYS),
    )
    .where(specimens.c.revision > _SINCE, IN_LIBRARY)
    .order_by(specimens.c.revision, specimens.c.id)
)
_SUPERSEDED = (
    select(specimens.c.id)
    .where(specimens.c.revision > _SINCE)
    .union_all(select(removals.c.specimen_id).where(removals.c.revision > _SINCE))
)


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
    def by_genus(self) -> Mapping[str, list[int]]:
        """The ids of each genus's taxa in order, by its key."""
        members = defaultdict(list)
        for taxon_id in sorted(self.rows):
            members[self.rows[taxon_id].genus_key].append(taxon_id)
        return dict(members)

    @cached_property
    def genus_of(self) -> Integers:
        """For each taxon id, the id of the first taxon of its genus, which stands for that genus."""
        genera = np.zeros(max(self.rows, default=0) + 1, np.int32)
        for members in self.by_genus.values():
            genera[members] = members[0]
        return genera


def read_taxa(connection: Connection, old: Taxa | None = None, since: int = -1) -> Taxa:
    """All taxa, given those that there were at a revision."""
    edited = {row.id: row for row in connection.execute(select(taxa).where(taxa.c.revision > since))}
    if old is None:
        return Taxa(edited)
    return Taxa({**old.rows, **edited}) if edited else old


@dataclass(frozen=True)
class Snapshot:
    """The store at one revision. Each subject has an index of its own, so their vectors cannot meet."""

    revision: int = -1
    collections: Mapping[str, Row[Any]] = field(default_factory=dict)  # by key
    taxa: Taxa = field(default_factory=Taxa)
    indexes: Mapping[str, Index] = field(default_factory=dict)  # by subject
    trees: Mapping[int, ActiveTree] = field(default_factory=dict)  # by collection id
    projections: Mapping[int, Projection] = field(default_factory=dict)  # by collection id
    # Library specimens that another pipeline version described: without their vectors.
    outdated: Index = field(default_factory=Index)
    _holdings: dict[int | None, Holdings] = field(default_factory=dict)

    def holdings(self, collection_id: int | None = None) -> Holdings:
        """Of one collection, or of all. They are counted once for each state of the library."""
        if collection_id not in self._holdings:
            self._holdings[collection_id] = count_holdings(
                [*self.indexes.values(), self.outdated], collection_id
            )
        return self._holdings[collection_id]


class Mirror:
    def __init__(self, database: Database, pipeline_version: int) -> None:
        self._database = database
        self._pipeline_version = pipeline_version
        self._snapshot = Snapshot()
        self._catching_up = threading.Lock()

    def current(self) -> Snapshot:
        """Everything committed before this call, by any process. One small query if nothing changed."""
        revision = self._database.revision()
        with self._catching_up:
            if revision != self._snapshot.revision:
                with self._database.read() as connection:
                    self._catch_up(connection)
                self._clear_dead_rows()
            return self._snapshot

    def _catch_up(self, connection: Connection) -> None:
        revision, since = read_revision(connection), self._snapshot.revision
        gone = connection.scalars(_SUPERSEDED, {"since": since}).all() if since >= 0 else []
        if revision < since or len(gone) > MAX_MISSED_ROWS:  # a backup was restored, or much has changed
            self._snapshot = Snapshot()
        old = self._snapshot
        new = replace(
            old,
            revision=revision,
            collections={row.key: row for row in connection.execute(select(collections))},
            taxa=read_taxa(connection, old.taxa, old.revision),
            trees=_active_trees(connection, old.trees),
            projections=self._projections(connection, old.projections),
        )
        if _library_revisions(new) != _library_revisions(old):
            new = self._with_changed_rows(connection, new, gone, old.revision)
        self._snapshot = new

    def _clear_dead_rows(self) -> None:
        """Each step replaces the snapshot, which frees the blocks that it copied before the next begins."""
        while any(index.is_cluttered for index in self._snapshot.indexes.values()):
            cleared = {subject: index.cleared() for subject, index in self._snapshot.indexes.items()}
            self._snapshot = replace(self._snapshot, indexes=cleared)

    def _with_changed_rows(
        self, connection: Connection, snapshot: Snapshot, gone: Sequence[int], since: int
    ) -> Snapshot:
        subject_of = {row.id: row.subject for row in snapshot.collections.values()}
        indexes = {each: snapshot.indexes.get(each, Index()).without(gone) for each in {*subject_of.values()}}
        outdated = snapshot.outdated.without(gone).cleared()
        for subject, version, rows in _new_rows(connection, since, subject_of):
            if version == self._pipeline_version:
                indexes[subject] = indexes[subject].extended(_columns(rows, ARRAYS))
            else:
                outdated = outdated.extended(_columns(rows, {}))
        return replace(snapshot, indexes=indexes, outdated=outdated, _holdings={})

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


def _library_revisions(snapshot: Snapshot) -> dict[int, int]:
    return {row.id: row.library_revision for row in snapshot.collections.values()}


def _new_rows(
    connection: Connection, since: int, subject_of: Mapping[int, str]
) -> Iterator[tuple[str, int, list[Sequence[Any]]]]:
    """Rows of one subject and pipeline version at a time, and few, so that loading needs little memory."""
    with connection.execute(_NEW_ROWS.execution_options(yield_per=BLOCK_ROWS), {"since": since}) as result:
        for batch in result.partitions():
            groups: dict[tuple[str, int], list[Sequence[Any]]] = defaultdict(list)
            for row in batch:
                groups[subject_of[row[0]], row[1]].append(row[2:])
            for (subject, version), rows in groups.items():
                yield subject, version, rows


def _columns(rows: Sequence[Sequence[Any]], arrays: Mapping[str, str]) -> Columns:
    values = dict(zip([*NUMBERS, *ARRAYS], zip(*rows, strict=True), strict=True))
    numbers = {name: np.array(values[name], dtype) for name, dtype in NUMBERS.items()}
    joined = {name: np.frombuffer(b"".join(values[name]), dtype) for name, dtype in arrays.items()}
    return numbers | {name: array.reshape(len(rows), -1) for name, array in joined.items()}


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
