"""Each collection's decision tree: regrown when its library changes, and asked with every search."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, and_, delete, func, insert, or_, select, update

from app.science.glossary import FEATURES, READABLE_GROUPS, in_groups
from app.science.examples import Examples, feature_row
from app.science.induction import Growth, grow_tree
from app.science.tree import FeatureValues, predict, tree_to_json
from app.services.store import Store
from app.storage.mirror import Snapshot
from app.storage.tables import IN_LIBRARY, collections, specimen_details, specimens, trees
from app.vision.specimens import PIPELINE_VERSION

AUTOMATIC = "automatic"
VERSIONS_KEPT = 3
# On valves, the features that a diatomist reads are also the more accurate ones. Other objects need them all.
TREE_FEATURES = {"diatom": in_groups(*READABLE_GROUPS), "general": FEATURES}
# Bounds the time and memory of one regrowth. A larger library gives each taxon's newest specimens.
MAX_TRAINING_SPECIMENS = 50_000


@dataclass(frozen=True)
class Likely:
    taxon: str
    share: float


@dataclass(frozen=True)
class TreeAnswer:
    """The tree's class, IF/THEN rule and likeliest classes. `stale`: the library has changed since."""

    taxon: str
    rule: list[str]
    stale: bool
    likely: list[Likely]


def ask_tree(snapshot: Snapshot, collection: Row[Any], features: FeatureValues) -> TreeAnswer | None:
    tree = snapshot.trees.get(collection.id)
    if tree is None:
        return None
    prediction = predict(tree.root, features)
    taxa = snapshot.taxa.rows  # labels are taxon ids, so a tree outlives a renaming
    taxon = taxa[int(prediction.label)].name
    return TreeAnswer(
        taxon=taxon,
        rule=prediction.rule(taxon),
        stale=tree.library_revision < collection.library_revision
        or tree.pipeline_version != PIPELINE_VERSION,
        likely=[Likely(taxa[int(label)].name, float(share)) for label, share in prediction.likely],
    )


def _behind() -> ColumnElement[bool]:
    never_grown = and_(trees.c.id.is_(None), collections.c.library_revision > 0)
    stale = or_(
        trees.c.library_revision < collections.c.library_revision, trees.c.pipeline_version < PIPELINE_VERSION
    )
    return or_(never_grown, and_(trees.c.origin == AUTOMATIC, stale))


_DUE = (
    select(collections.c.id, collections.c.subject, collections.c.library_revision)
    .outerjoin(trees, and_(trees.c.collection_id == collections.c.id, trees.c.active))
    .where(_behind())
    .order_by(func.coalesce(trees.c.id, 0))  # the longest wait first, so a busy collection starves no other
    .limit(1)
)


def is_due(connection: Connection) -> bool:
    return connection.execute(_DUE).first() is not None


def step(store: Store) -> None:
    """Regrow one collection's tree. If its library changes meanwhile, the new tree is simply stale."""
    with store.database.read() as connection:
        collection = connection.execute(_DUE).first()
        if collection is None:
            return
        features, labels = training_set(connection, collection.id)
    body = tree_to_json(grow_tree(Examples.of([*map(feature_row, features)], labels), Growth(TREE_FEATURES[collection.subject]))) if labels else None
    with store.database.write() as write:
        if not write.connection.execute(_DUE.where(collections.c.id == collection.id)).first():
            return  # someone chose another tree, or deleted the collection
        own = trees.c.collection_id == collection.id
        write.connection.execute(update(trees).where(own, trees.c.active).values(active=False))
        write.connection.execute(
            insert(trees).values(
                collection_id=collection.id,
                origin=AUTOMATIC,
                active=True,
                library_revision=collection.library_revision,
                pipeline_version=PIPELINE_VERSION,
                options={},
                body=body,
            )
        )
        automatic = select(trees.c.id).where(own, trees.c.origin == AUTOMATIC).order_by(trees.c.id.desc())
        write.connection.execute(delete(trees).where(trees.c.id.in_(automatic.offset(VERSIONS_KEPT))))
        write.announce()


def training_set(connection: Connection, collection_id: int) -> tuple[list[FeatureValues], list[str]]:
    """The features and taxon ids of a collection's library."""
    turn = func.row_number().over(partition_by=specimens.c.taxon_id, order_by=specimens.c.id.desc())
    chosen = (
        select(specimens.c.id, specimens.c.taxon_id)
        .where(specimens.c.collection_id == collection_id, IN_LIBRARY)
        .where(specimens.c.pipeline_version == PIPELINE_VERSION)
        .order_by(turn, specimens.c.id)
        .limit(MAX_TRAINING_SPECIMENS)
        .subquery()
    )
    query = select(specimen_details.c.features, chosen.c.taxon_id).join(
        chosen, chosen.c.id == specimen_details.c.specimen_id
    )
    rows = connection.execute(query.order_by(chosen.c.id)).all()
    return [row.features for row in rows], [str(row.taxon_id) for row in rows]
