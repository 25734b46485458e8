"""Changing a tree at one node. Nodes are numbered in the order of `tree.nodes`, the root being 0."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import islice

import numpy as np

from app.science.arrays import Integers, Mask
from app.science.examples import COLUMN, Examples, class_means
from app.science.induction import filled
from app.science.tree import Condition, Leaf, Split, Tree, node_count, paths


def locate(tree: Tree, number: int) -> tuple[Tree, tuple[Condition, ...]]:
    """The node, and the tests that lead to it."""
    return next(islice(paths(tree), number, None))


def grafted(tree: Tree, number: int, branch: Tree) -> Tree:
    """The tree with `branch` in place of that node and all below it."""
    if number == 0 or isinstance(tree, Leaf):
        return branch
    if number <= node_count(tree.low):
        return replace(tree, low=grafted(tree.low, number - 1, branch))
    return replace(tree, high=grafted(tree.high, number - 1 - node_count(tree.low), branch))


def decided_by(path: Iterable[Condition], feature: str, threshold: float) -> Condition | None:
    """An earlier test after which this one can only go one way."""
    for earlier in path:
        inside = threshold < earlier.threshold if earlier.low else threshold > earlier.threshold
        if earlier.feature == feature and not inside:
            return earlier
    return None


def without_dead_branches(tree: Tree, path: tuple[Condition, ...] = ()) -> Tree:
    """Without the branches that no values could reach."""
    if isinstance(tree, Leaf):
        return tree
    if earlier := decided_by(path, tree.feature, tree.threshold):
        return without_dead_branches(tree.low if earlier.low else tree.high, path)
    low, high = (
        without_dead_branches(side, (*path, Condition(tree.feature, tree.threshold, is_low)))
        for side, is_low in ((tree.low, True), (tree.high, False))
    )
    return replace(tree, low=low, high=high)


def relabelled(tree: Tree, rename: Callable[[str], str]) -> Tree:
    if isinstance(tree, Split):
        return replace(tree, low=relabelled(tree.low, rename), high=relabelled(tree.high, rename))
    counts: dict[str, int] = {}
    for label, count in tree.counts.items():
        counts[rename(label)] = counts.get(rename(label), 0) + count
    return Leaf(rename(tree.label), counts)


class Router:
    """Sends examples down a tree as growing does: a missing value takes its class's mean."""

    def __init__(self, examples: Examples) -> None:
        self.examples = examples
        table = examples.table
        self._table = np.where(np.isnan(table), class_means(table, examples.classes), table)

    def goes_low(self, rows: Integers, feature: str, threshold: float) -> Mask:
        values = self._table[rows, COLUMN[feature]]
        return np.ones(len(rows), bool) if np.isnan(values).all() else filled(values) <= threshold

    def reaching(self, path: Iterable[Condition]) -> Integers:
        rows = np.arange(len(self.examples))
        for test in path:
            rows = rows[self.goes_low(rows, test.feature, test.threshold) == test.low]
        return rows

    def recounted(self, tree: Tree, rows: Integers | None = None) -> Tree:
        """The same tests and names, with the counts of these examples."""
        rows = np.arange(len(self.examples)) if rows is None else rows
        if isinstance(tree, Leaf):
            return Leaf(tree.label, self.examples.counts(rows))
        low = self.goes_low(rows, tree.feature, tree.threshold)
        return replace(
            tree, low=self.recounted(tree.low, rows[low]), high=self.recounted(tree.high, rows[~low])
        )
