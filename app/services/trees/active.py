"""Each collection's active tree: asked with every search, and regrown unless a person made it."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Row, and_, delete, func, insert, or_, select, update

from app.science.tree import FeatureValues, Tree, predict, tree_to_json
from app.science.trials import Accuracy
from app.services.store import Store
from app.services.trees.names import Naming
from app.services.trees.training import Recipe, training_set
from app.storage.database import Write
from app.storage.mirror import ActiveTree, Snapshot
from app.storage.tables import collections, trees
from app.vision.specimens import PIPELINE_VERSION

Origin = Literal["automatic", "grown", "edited"]

AUTOMATIC: Origin = "automatic"
VERSIONS_KEPT = 3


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
    tree_id: int


def ask_tree(snapshot: Snapshot, collection: Row[Any], features: FeatureValues) -> TreeAnswer | None:
    tree = snapshot.trees.get(collection.id)
    if tree is None:
        return None
    prediction = predict(tree.root, features)
    naming = Naming(snapshot.taxa, Recipe(**tree.options).level)
    shares: dict[str, float] = defaultdict(float)
    for label, share in prediction.likely:  # two labels may since have been merged
        shares[naming.name(label)] += float(share)
    taxon = naming.name(prediction.label)
    likely = [Likely(*each) for each in shares.items()]
    return TreeAnswer(taxon, prediction.rule(taxon), is_stale(snapshot, collection, tree), likely, tree.id)


def is_stale(snapshot: Snapshot, collection: Row[Any], tree: ActiveTree | Row[Any]) -> bool:
    sources = map(snapshot.collections.get, Recipe(**tree.options).sources(collection))
    changed = any(source is None or source.library_revision > tree.library_revision for source in sources)
    return changed or tree.pipeline_version != PIPELINE_VERSION


def add_version(write: Write, collection_id: int, tree: Tree | None, recipe: Recipe, **columns: Any) -> int:
    if columns["active"]:
        deactivate(write, collection_id)
    added = insert(trees).values(
        collection_id=collection_id,
        body=tree_to_json(tree) if tree else None,
        options=recipe.stored_with(tree) if tree else {},
        **columns,
    )
    tree_id: int = write.connection.execute(added.returning(trees.c.id)).scalar_one()
    return tree_id


def deactivate(write: Write, collection_id: int) -> None:
    write.connection.execute(
        update(trees).filter_by(collection_id=collection_id, active=True).values(active=False)
    )
    write.announce()


def _behind() -> ColumnElement[bool]:
    never_grown = and_(trees.c.id.is_(None), collections.c.library_revision > 0)
    stale = or_(
        trees.c.library_revision < collections.c.library_revision, trees.c.pipeline_version < PIPELINE_VERSION
    )
    return or_(never_grown, and_(trees.c.origin == AUTOMATIC, stale))


_DUE = (
    select(collections)
    .outerjoin(trees, and_(trees.c.collection_id == collections.c.id, trees.c.active))
    .where(_behind())
    .order_by(func.coalesce(trees.c.id, 0))  # the longest wait first, so a busy collection starves no other
    .limit(1)
)


def is_due(connection: Connection) -> bool:
    return connection.execute(_DUE).first() is not None


def step(store: Store) -> None:
    """Regrow one collection's tree. If its library changes meanwhile, the new tree is simply stale."""
    with store.database.connect() as connection:
        collection = connection.execute(_DUE).first()
    if collection is None:
        return
    recipe = Recipe()
    library = training_set(store, collection, recipe)
    tree = recipe.grow(library.examples, collection.subject) if len(library.examples) else None
    recipe.accuracy = Accuracy.of(library.examples.named_rightly(tree)) if tree else None
    with store.database.write() as write:
        if not write.connection.execute(_DUE.where(collections.c.id == collection.id)).first():
            return  # someone chose another tree, or deleted the collection
        add_version(
            write,
            collection.id,
            tree,
            recipe,
            origin=AUTOMATIC,
            active=True,
            library_revision=library.library_revision,
            pipeline_version=PIPELINE_VERSION,
        )
        _forget_old_versions(write, collection.id)


def _forget_old_versions(write: Write, collection_id: int) -> None:
    """One that a person has edited stays, as the way back from that edit."""
    own = trees.c.collection_id == collection_id
    edited = select(trees.c.parent_id).where(own, trees.c.parent_id.is_not(None))
    automatic = select(trees.c.id).where(own, trees.c.origin == AUTOMATIC).order_by(trees.c.id.desc())
    old = trees.c.id.in_(automatic.offset(VERSIONS_KEPT))
    write.connection.execute(delete(trees).where(old, trees.c.id.not_in(edited)))
