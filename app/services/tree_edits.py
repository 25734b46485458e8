"""An expert's five edits. Each is checked, makes a new version, and is tried on today's library."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from app.errors import InvalidInput
from app.science.arrays import Integers, Mask
from app.science.examples import COLUMN, Examples
from app.science.glossary import FEATURES_BY_NAME
from app.science.grafting import Router, decided_by, grafted, locate, without_dead_branches
from app.science.induction import grow_branch
from app.science.tree import MAX_DEPTH, Condition, Leaf, Split, Tree, node_count, nodes
from app.services.names import Name
from app.services.store import Store
from app.services.tree_names import Naming
from app.services.tree_training import Accuracy, GrowthOptions, training_set
from app.services.tree_versions import Opened, WholeTree, open_tree, version_row
from app.services.tree_views import show_nodes
from app.services.trees import add_version
from app.storage.columns import now

NAMES_IN_A_WARNING = 5


@dataclass(frozen=True)
class Site:
    """The node that is edited, with the tests that lead to it and the specimens that reach it today."""

    store: Store
    opened: Opened
    router: Router
    node: Tree
    path: tuple[Condition, ...]
    rows: Integers

    def label(self, name: str) -> str:
        with self.store.database.connect() as connection:
            return self.opened.naming.label_named(connection, name)

    def name(self, leaf: Leaf) -> str:
        return self.opened.naming.name(leaf.label)


class _Edit(BaseModel):
    model_config = ConfigDict(extra="forbid")

    node: int = Field(ge=0, description="Its number in the version that is edited; the root is 0.")
    preview: bool = Field(default=False, description="Report the effect, and store nothing.")
    activate: bool | None = Field(default=None, description="By default, if the edited version is active.")

    def leaf(self, site: Site) -> Leaf:
        if isinstance(site.node, Split):
            raise InvalidInput(f"Node {self.node} is a test, and this edit is for a leaf.")
        return site.node

    def split(self, site: Site) -> Split:
        if isinstance(site.node, Leaf):
            raise InvalidInput(f"Node {self.node} is a leaf, and this edit is for a test.")
        return site.node


class _TestEdit(_Edit):
    feature: Name = Field(description="A name from `GET /v1/features`.", examples=["length_width_ratio"])
    threshold: float = Field(ge=-1e12, le=1e12, description="Values up to it go low.", examples=[4])

    def checked_test(self, site: Site) -> str:
        if (feature := FEATURES_BY_NAME.get(self.feature)) is None:
            raise InvalidInput(f"There is no feature '{self.feature}'. GET /v1/features lists them.")
        if feature.whole and not self.threshold.is_integer():
            raise InvalidInput(f"The {feature.label} is a count, so its threshold must be a whole number.")
        test = Condition(self.feature, self.threshold, True).test
        if earlier := decided_by(site.path, self.feature, self.threshold):
            raise InvalidInput(f"'{test}' decides nothing here, where every specimen has {earlier.test}.")
        if len(site.rows) and np.isnan(site.router.examples.table[site.rows, COLUMN[self.feature]]).all():
            raise InvalidInput(f"The {feature.label} is unknown for every specimen that reaches this node.")
        return test


class ChangeTest(_TestEdit):
    """Another feature or threshold, above the same two branches."""

    edit: Literal["change_test"]

    def apply(self, site: Site) -> tuple[Tree, str]:
        old, test = self.split(site), self.checked_test(site)
        note = f"Changed '{Condition(old.feature, old.threshold, True).test}' to '{test}'."
        return replace(old, feature=self.feature, threshold=self.threshold), note


class SplitLeaf(_TestEdit):
    """A test in place of a leaf. A side without a name takes that of its commonest specimens."""

    edit: Literal["split_leaf"]
    low_taxon: Name | None = None
    high_taxon: Name | None = None

    def apply(self, site: Site) -> tuple[Tree, str]:
        old, test = self.leaf(site), self.checked_test(site)
        if len(site.path) >= MAX_DEPTH:
            raise InvalidInput(f"A tree can be {MAX_DEPTH} tests deep at most.")
        goes_low = site.router.goes_low(site.rows, self.feature, self.threshold)
        low = self._side(site, site.rows[goes_low], self.low_taxon, "low")
        high = self._side(site, site.rows[~goes_low], self.high_taxon, "high")
        if low.label == high.label:
            raise InvalidInput(f"Both sides would be {site.name(low)}. Give another low_taxon or high_taxon.")
        note = f"Split a leaf of {site.name(old)} into {site.name(low)} ({test}) and {site.name(high)}."
        return Split(self.feature, self.threshold, low, high), note

    def _side(self, site: Site, rows: Integers, name: str | None, side: str) -> Leaf:
        if name is not None:
            return Leaf(site.label(name), {})
        if not len(rows):
            raise InvalidInput(f"No specimen falls on the {side} side, so it needs a {side}_taxon.")
        return Leaf.of(site.router.examples.counts(rows))


class RenameLeaf(_Edit):
    edit: Literal["rename_leaf"]
    taxon: Name = Field(description="A genus, in a tree of genera.")

    def apply(self, site: Site) -> tuple[Tree, str]:
        old, new = self.leaf(site), Leaf(site.label(self.taxon), {})
        if new.label == old.label:
            raise InvalidInput(f"That leaf is {site.name(old)} already.")
        return new, f"Renamed a leaf from {site.name(old)} to {site.name(new)}."


class Prune(_Edit):
    """One leaf in place of a branch, named for its commonest specimens."""

    edit: Literal["prune"]

    def apply(self, site: Site) -> tuple[Tree, str]:
        old = self.split(site)
        first = next(node for node in nodes(old) if isinstance(node, Leaf))
        leaf = Leaf.of(site.router.examples.counts(site.rows) or old.counts or {first.label: 0})
        return leaf, f"Pruned {old.leaves} leaves to one of {site.name(leaf)}."


class Regrow(GrowthOptions, _Edit):
    """A new branch from the specimens that reach the node today. Options default to the tree's own."""

    edit: Literal["regrow"]

    def apply(self, site: Site) -> tuple[Tree, str]:
        if not len(site.rows):
            raise InvalidInput(
                f"No specimen of the library reaches node {self.node}, so nothing can grow there."
            )
        given = self.model_dump(include=set(GrowthOptions.model_fields), exclude_unset=True)
        growth = site.opened.recipe.model_copy(update=given).growth(site.opened.collection.subject)
        # The tree's own limit counts from the root, and the edit's from the node.
        room = (MAX_DEPTH if "max_depth" in given else growth.max_depth) - len(site.path)
        branch = grow_branch(
            site.router.examples, site.rows, replace(growth, max_depth=min(growth.max_depth, room))
        )
        return (
            branch,
            f"Regrew node {self.node} from {site.node.leaves} to {branch.leaves} leaves.",
        )


Edit = Annotated[ChangeTest | SplitLeaf | RenameLeaf | Prune | Regrow, Field(discriminator="edit")]


@dataclass(frozen=True)
class Change:
    """How many of a taxon's specimens were and are named rightly."""

    taxon: str
    before: int
    after: int


@dataclass(frozen=True)
class Edited:
    """Both accuracies are on today's library. In a preview the tree has no id."""

    tree: WholeTree
    before: Accuracy
    after: Accuracy
    changes: list[Change]
    warnings: list[str]


def edit_tree(store: Store, tree_id: int, edit: Edit, by: str) -> Edited:
    opened = open_tree(store, tree_id)
    if edit.node >= node_count(opened.tree):
        raise InvalidInput(
            f"Tree {tree_id} has no node {edit.node}; its last is {node_count(opened.tree) - 1}."
        )
    library = training_set(store, opened.collection, opened.recipe)
    examples, naming, router = library.examples, library.naming, Router(library.examples)
    node, path = locate(opened.tree, edit.node)
    site = Site(store, replace(opened, naming=naming), router, node, path, router.reaching(path))
    branch, note = edit.apply(site)
    living = without_dead_branches(branch, path)
    tree = router.recounted(grafted(opened.tree, edit.node, living))
    recipe = opened.recipe.model_copy(update={"note": note, "cross_validated": None})
    new_id, active = None, False
    if not edit.preview:
        with store.database.write() as write:
            was_active = version_row(write.connection, tree_id).active
            active = was_active if edit.activate is None else edit.activate
            # The rest of the tree is as old as it was, so it stays as stale as it was.
            ages = {name: opened.row._mapping[name] for name in ("library_revision", "pipeline_version")}
            new_id = add_version(
                write,
                opened.collection.id,
                tree,
                recipe,
                origin="edited",
                parent_id=tree_id,
                active=active,
                created_by=by,
                **ages,
            )
    before, after = examples.named_rightly(opened.tree), examples.named_rightly(tree)
    version = replace(
        opened.version,
        id=new_id,
        origin="edited",
        parent_id=tree_id,
        active=active,
        note=note,
        created_at=now(),
        created_by=by,
        nodes=node_count(tree),
        leaves=tree.leaves,
        depth=tree.depth,
        specimens=tree.size,
        cross_validated=None,
    )
    return Edited(
        WholeTree(**vars(version), accuracy=Accuracy.of(after), root=show_nodes(tree, naming)),
        Accuracy.of(before),
        Accuracy.of(after),
        _changes(examples, naming, before, after),
        _warnings(opened.tree, tree, locate(tree, edit.node)[0], branch.leaves - living.leaves, naming),
    )


def _changes(examples: Examples, naming: Naming, before: Mask, after: Mask) -> list[Change]:
    """The greatest loss first."""
    old, new = examples.counts(before), examples.counts(after)
    each = (Change(naming.name(label), old.get(label, 0), new.get(label, 0)) for label in examples.names)
    return sorted((c for c in each if c.before != c.after), key=lambda c: (c.after - c.before, c.taxon))


def _warnings(old: Tree, new: Tree, branch: Tree, dead: int, naming: Naming) -> list[str]:
    def leaves(tree: Tree) -> list[Leaf]:
        return [node for node in nodes(tree) if isinstance(node, Leaf)]

    def listed(labels: set[str]) -> str:
        names = sorted(map(naming.name, labels))
        more = len(names) - NAMES_IN_A_WARNING
        return ", ".join(names[:NAMES_IN_A_WARNING]) + (f" and {more} more" if more > 0 else "")

    warnings = []
    if dead:
        warnings.append(f"Leaves that no values could reach any more were removed: {dead}.")
    if lost := {leaf.label for leaf in leaves(old)} - {leaf.label for leaf in leaves(new)}:
        warnings.append(f"The tree no longer names {listed(lost)}.")
    if empty := {leaf.label for leaf in leaves(branch) if not leaf.size}:
        warnings.append(f"No specimen of the library reaches a leaf of {listed(empty)}.")
    return warnings
