"""An expert's five edits. Each checks that it suits its node, and gives the branch to put there."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from app.errors import InvalidInput
from app.science.arrays import Integers
from app.science.examples import COLUMN
from app.science.glossary import FEATURES_BY_NAME
from app.science.grafting import Router, decided_by
from app.science.induction import grow_branch
from app.science.tree import MAX_DEPTH, Condition, Leaf, Split, Tree, nodes
from app.services.names import Name
from app.services.store import Store
from app.services.trees.training import GrowthOptions
from app.services.trees.versions import Opened, grown_apart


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
        growth = replace(growth, max_depth=min(growth.max_depth, room))
        branch = grown_apart(len(site.rows), partial(grow_branch, site.router.examples, site.rows, growth))
        return branch, f"Regrew node {self.node} from {site.node.leaves} to {branch.leaves} leaves."


Edit = Annotated[ChangeTest | SplitLeaf | RenameLeaf | Prune | Regrow, Field(discriminator="edit")]
