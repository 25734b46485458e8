"""Making a grown tree smaller."""

import math
from dataclasses import replace
from heapq import heappop, heappush

from app.science.tree import Leaf, Split, Tree, node_count, nodes


def pruned(tree: Tree) -> Tree:
    """Without the tests that only peel off a stray specimen. No class loses its last leaf.

    The strays are in no leaf afterwards, until the tree is `recounted`.
    """
    homes = {
        leaf.label: leaf
        for leaf in sorted((n for n in nodes(tree) if isinstance(n, Leaf)), key=lambda n: n.size)
    }

    def kept(node: Tree) -> Tree | None:
        if isinstance(node, Leaf):
            return node if node.size > 1 or homes[node.label] is node else None
        low, high = kept(node.low), kept(node.high)
        return _joined(node, low, high) if low and high else low or high

    return kept(tree) or tree


def _joined(test: Split, low: Tree, high: Tree) -> Tree:
    """A test with one name on both sides decides nothing."""
    both = replace(test, low=low, high=high)
    is_idle = isinstance(low, Leaf) and isinstance(high, Leaf) and low.label == high.label
    return Leaf.of(both.counts) if is_idle else both


def limited(tree: Tree, max_leaves: int) -> Tree:
    """The tree cut back to the tests that gain most information, each reached from the root."""
    kept: set[int] = set()
    waiting: list[tuple[float, int, Split]] = []

    def offer(node: Tree, number: int) -> None:
        if isinstance(node, Split):
            heappush(
                waiting, (_information(node.low) + _information(node.high) - _information(node), number, node)
            )

    offer(tree, 0)
    while waiting and len(kept) + 1 < max_leaves:
        _, number, node = heappop(waiting)
        kept.add(number)
        offer(node.low, number + 1)
        offer(node.high, number + 1 + node_count(node.low))

    def rebuilt(node: Tree, number: int) -> Tree:
        if isinstance(node, Leaf) or number not in kept:
            return Leaf.of(node.counts)
        return _joined(
            node, rebuilt(node.low, number + 1), rebuilt(node.high, number + 1 + node_count(node.low))
        )

    return rebuilt(tree, 0)


def _information(node: Tree) -> float:
    return sum(count * math.log(node.size / count) for count in node.counts.values())
