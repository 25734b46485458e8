"""Making a grown tree smaller."""

import math
from dataclasses import replace
from heapq import heappop, heappush

from app.science.tree import Leaf, Split, Tree, node_count

# C4.5's default: a leaf is charged the error rate that it exceeds with this chance.
CONFIDENCE = 0.25


def pruned(tree: Tree) -> Tree:
    """Without the tests that only peel off stray specimens: C4.5's error-based pruning."""
    return _pruned(tree)[0]


def _pruned(tree: Tree) -> tuple[Tree, float]:
    whole = Leaf.of(tree.counts)
    feared = _feared_errors(whole)
    if isinstance(tree, Leaf):
        return tree, feared
    (low, low_feared), (high, high_feared) = _pruned(tree.low), _pruned(tree.high)
    if feared <= low_feared + high_feared or (isinstance(low, Leaf) and isinstance(high, Leaf) and low.label == high.label):
        return whole, feared
    return replace(tree, low=low, high=high), low_feared + high_feared


def _feared_errors(leaf: Leaf) -> float:
    """The binomial upper confidence limit of the leaf's errors."""
    from scipy.special import betaincinv

    right = leaf.counts[leaf.label]
    return float(leaf.size * betaincinv(leaf.size - right + 1, right, 1 - CONFIDENCE))


def limited(tree: Tree, max_leaves: int) -> Tree:
    """The tree cut back to the tests that gain most information, each reached from the root."""
    kept: set[int] = set()
    waiting: list[tuple[float, int, Split]] = []

    def offer(node: Tree, number: int) -> None:
        if isinstance(node, Split):
            heappush(waiting, (_information(node.low) + _information(node.high) - _information(node), number, node))

    offer(tree, 0)
    while waiting and len(kept) + 1 < max_leaves:
        _, number, node = heappop(waiting)
        kept.add(number)
        offer(node.low, number + 1)
        offer(node.high, number + 1 + node_count(node.low))

    def rebuilt(node: Tree, number: int) -> Tree:
        if isinstance(node, Leaf) or number not in kept:
            return Leaf.of(node.counts)
        return replace(node, low=rebuilt(node.low, number + 1), high=rebuilt(node.high, number + 1 + node_count(node.low)))

    return rebuilt(tree, 0)


def _information(node: Tree) -> float:
    return sum(count * math.log(node.size / count) for count in node.counts.values())
