"""The versions of a collection's tree: growing one to order, listing, choosing and deleting them."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any, TypeVar

from pydantic import Field
from sqlalchemy import Connection, Row, Select, delete, func, select, update

from app.errors import Conflict, InvalidInput, NotFound
from app.science.examples import Examples
from app.science.grafting import relabelled
from app.science.tree import Tree, tree_from_json
from app.science.trials import Accuracy, k_fold
from app.services.collections import DEFAULT, collection_named
from app.services.filters import Filters, find_scope
from app.services.names import Name, name_key
from app.services.paging import Page, Paging, fetch_page
from app.services.pool import call_apart
from app.services.store import Store
from app.services.trees.active import AUTOMATIC, Origin, add_version, deactivate, is_stale
from app.services.trees.names import Naming, known_taxon
from app.services.trees.training import Recipe, TreeOptions, training_set
from app.services.trees.views import Node, show_nodes
from app.storage.database import Write
from app.storage.mirror import Snapshot
from app.storage.tables import collections, trees
from app.vision.specimens import PIPELINE_VERSION

MAX_GROWN_IN_THE_SERVER = 500  # specimens, counted once for each fold

Grown = TypeVar("Grown")

_OPTIONS = set(TreeOptions.model_fields)
_VERSIONS: Select[Any] = (
    select(
        *(column for column in trees.c if column.name != "body"), collections.c.key.label("collection_key")
    )
    .select_from(trees.join(collections))
    .where(trees.c.body.is_not(None))
)


class NewTree(TreeOptions):
    collection: Name = Field(default=DEFAULT, description="Whose searches the tree answers, once active.")
    folds: int | None = Field(default=None, ge=2, le=10, description="Cross-validate too.", examples=[None])
    activate: bool = True


class TreeFilter(Paging):
    collection: Name | None = None


@dataclass(frozen=True)
class TreeVersion:
    """Only an `automatic` tree regrows. `note` says what an edit did. `specimens` are those in its leaves."""

    id: int | None
    collection: str
    origin: Origin
    parent_id: int | None
    active: bool
    stale: bool
    note: str | None
    options: TreeOptions
    created_at: datetime
    created_by: str | None
    nodes: int
    leaves: int
    depth: int
    specimens: int
    cross_validated: Accuracy | None


@dataclass(frozen=True)
class WholeTree(TreeVersion):
    """`accuracy` is on today's library, which the tree has mostly seen. `cross_validated` is not."""

    accuracy: Accuracy
    root: Node


@dataclass(frozen=True)
class Opened:
    """A stored version, its labels brought up to date."""

    row: Row[Any]
    collection: Row[Any]
    recipe: Recipe
    version: TreeVersion
    tree: Tree
    naming: Naming

    @property
    def root(self) -> Node:
        return show_nodes(self.tree, self.naming)

    def check_node(self, number: int) -> None:
        if number >= self.version.nodes:
            raise InvalidInput(
                f"Tree {self.row.id} has no node {number}; its last is {self.version.nodes - 1}."
            )

    def whole(self, accuracy: Accuracy) -> WholeTree:
        return WholeTree(**vars(self.version), accuracy=accuracy, root=self.root)


def open_tree(store: Store, tree_id: int) -> Opened:
    with store.database.connect() as connection:
        row = connection.execute(_VERSIONS.add_columns(trees.c.body).where(trees.c.id == tree_id)).first()
    snapshot = store.mirror.current()
    if row is None or row.collection_key not in snapshot.collections:
        raise _no_such_tree(tree_id)
    recipe = Recipe(**row.options)
    naming = Naming(snapshot.taxa, recipe.level)
    tree = relabelled(tree_from_json(row.body), naming.today)
    return Opened(
        row, snapshot.collections[row.collection_key], recipe, _present(row, snapshot), tree, naming
    )


def get_tree(store: Store, tree_id: int) -> WholeTree:
    opened = open_tree(store, tree_id)
    if opened.recipe.accuracy and not opened.version.stale:
        return opened.whole(opened.recipe.accuracy)
    examples = training_set(store, opened.collection, opened.recipe).examples
    return opened.whole(Accuracy.of(examples.named_rightly(opened.tree)))


def get_active_tree(store: Store, collection: str) -> WholeTree:
    with store.database.connect() as connection:
        owner = collection_named(connection, collection)
        row = connection.execute(_VERSIONS.where(trees.c.collection_id == owner.id, trees.c.active)).first()
    if row is None:
        raise NotFound(
            f"The collection '{owner.name}' has no tree yet. One grows once it has named specimens."
        )
    return get_tree(store, row.id)


def list_trees(store: Store, wanted: TreeFilter) -> Page[TreeVersion]:
    snapshot = store.mirror.current()
    query = _VERSIONS.where(collections.c.key.in_(snapshot.collections))
    with store.database.read() as connection:
        if wanted.collection:
            query = query.where(trees.c.collection_id == collection_named(connection, wanted.collection).id)
        return fetch_page(
            connection, query, wanted, lambda rows: [_present(row, snapshot) for row in rows], trees.c.id
        )


def grow_version(store: Store, new: NewTree, by: str) -> WholeTree:
    scope = find_scope(store, new.collection, Filters(collections=new.collections))
    collection, genera = scope.collection, {row.genus_key for row in scope.snapshot.taxa.rows.values()}
    if unknown := [name for name in new.genus if name_key(name) not in genera]:
        raise InvalidInput(f"No taxon has the genus '{unknown[0]}'.")
    with store.database.connect() as connection:
        taxon_ids = [known_taxon(connection, name) for name in new.taxon]
    recipe = Recipe(**new.model_dump(include=_OPTIONS), taxon_ids=taxon_ids)
    library = training_set(store, collection, recipe)
    if len(library.examples) < (needed := 2 if new.folds else 1):
        wanted = (
            "Cross-validation needs two named specimens" if needed > 1 else "A tree needs a named specimen"
        )
        raise InvalidInput(f"{wanted}, and the chosen collections and taxa have {len(library.examples)}.")
    grow = partial(recipe.grow, subject=collection.subject)
    tree, recipe.cross_validated = grown_apart(
        len(library.examples) * (new.folds or 1), partial(_grow_and_try, grow, library.examples, new.folds)
    )
    with store.database.write() as write:
        tree_id = add_version(
            write,
            collection_named(write.connection, new.collection).id,
            tree,
            recipe,
            origin="grown",
            active=new.activate,
            library_revision=library.library_revision,
            pipeline_version=PIPELINE_VERSION,
            created_by=by,
        )
    return open_tree(store, tree_id).whole(Accuracy.of(library.examples.named_rightly(tree)))


def grown_apart(specimens: int, grow: Callable[[], Grown]) -> Grown:
    """A large growth gets a process of its own, where it holds no interpreter lock that searches need."""
    return call_apart(grow) if specimens > MAX_GROWN_IN_THE_SERVER else grow()


def _grow_and_try(
    grow: Callable[[Examples], Tree], examples: Examples, folds: int | None
) -> tuple[Tree, Accuracy | None]:
    return grow(examples), Accuracy.of(k_fold(examples, grow, folds)) if folds else None


def activate_tree(store: Store, tree_id: int) -> WholeTree:
    with store.database.write() as write:
        _activate(write, version_row(write.connection, tree_id).collection_id, tree_id)
    return get_tree(store, tree_id)


def resume_automatic(store: Store, collection: str) -> None:
    with store.database.write() as write:
        collection_id = collection_named(write.connection, collection).id
        latest = select(func.max(trees.c.id)).filter_by(collection_id=collection_id, origin=AUTOMATIC)
        _activate(write, collection_id, write.connection.scalar(latest))


def delete_tree(store: Store, tree_id: int) -> None:
    with store.database.write() as write:
        if version_row(write.connection, tree_id).active:
            raise Conflict(f"Tree {tree_id} is the active one. Choose another first.")
        write.connection.execute(delete(trees).filter_by(id=tree_id))


def version_row(connection: Connection, tree_id: int) -> Row[Any]:
    row: Row[Any] | None = connection.execute(_VERSIONS.where(trees.c.id == tree_id)).first()
    if row is None:
        raise _no_such_tree(tree_id)
    return row


def _no_such_tree(tree_id: int) -> NotFound:
    return NotFound(f"There is no tree {tree_id}. Automatic trees are forgotten as newer ones grow.")


def _activate(write: Write, collection_id: int, tree_id: int | None) -> None:
    """With none active, an automatic tree is due."""
    deactivate(write, collection_id)
    write.connection.execute(update(trees).filter_by(id=tree_id).values(active=True))


def _present(row: Row[Any], snapshot: Snapshot) -> TreeVersion:
    recipe, collection = Recipe(**row.options), snapshot.collections[row.collection_key]
    return TreeVersion(
        id=row.id,
        collection=collection.name,
        origin=row.origin,
        parent_id=row.parent_id,
        active=row.active,
        stale=is_stale(snapshot, collection, row),
        note=recipe.note,
        options=TreeOptions(**recipe.model_dump(include=_OPTIONS)),
        created_at=row.created_at,
        created_by=row.created_by,
        nodes=2 * recipe.leaves - 1,
        leaves=recipe.leaves,
        depth=recipe.depth,
        specimens=recipe.specimens,
        cross_validated=recipe.cross_validated,
    )
