"""Decision trees over the named features: their JSON, answers and rules (Fischer et al., section 5).

`induction.grow_tree` makes them, and `grafting` changes them.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest
from typing import Any, ClassVar

from app.science.glossary import FEATURES_BY_NAME

FeatureValues = Mapping[str, float | None]

# Real trees of 50,000 specimens are half as deep. JSON readers give up at a few hundred levels.
MAX_DEPTH = 60
# The weight left for a node a few tests above the leaf. Such nodes hold most classes, so they cost most.
NEGLIGIBLE_WEIGHT = 1e-6


@dataclass(frozen=True)
class Leaf:
    label: str
    counts: dict[str, int]
    """The training specimens that ended here, by class."""

    leaves: ClassVar[int] = 1
    depth: ClassVar[int] = 0

    @cached_property
    def size(self) -> int:
        return sum(self.counts.values())

    @classmethod
    def of(cls, counts: Mapping[str, int]) -> "Leaf":
        """Named for its commonest class."""
        return cls(max(counts, key=counts.__getitem__), dict(counts))

    @cached_property
    def votes(self) -> dict[str, int]:
        """The counts, unless an expert has overruled them with another name."""
        agrees = self.counts.get(self.label, 0) >= max(self.counts.values(), default=1)
        return self.counts if agrees else {self.label: self.size}


@dataclass(frozen=True)
class Split:
    feature: str
    threshold: float
    low: "Tree"
    """Taken by values up to and including the threshold."""
    high: "Tree"

    @cached_property
    def counts(self) -> dict[str, int]:
        return Counter(self.low.counts) + Counter(self.high.counts)

    @cached_property
    def size(self) -> int:
        return self.low.size + self.high.size

    @cached_property
    def leaves(self) -> int:
        return self.low.leaves + self.high.leaves

    @cached_property
    def depth(self) -> int:
        return 1 + max(self.low.depth, self.high.depth)


Tree = Leaf | Split


def node_count(tree: Tree) -> int:
    """Tests and leaves together: the paper's size of a tree."""
    return 2 * tree.leaves - 1


@dataclass(frozen=True)
class Condition:
    """One test on a path, with the specimen's own value."""

    feature: str
    threshold: float
    low: bool
    value: float | None = None

    @property
    def test(self) -> str:
        feature = FEATURES_BY_NAME[self.feature]
        at_most = "=" if feature.whole and self.threshold == 0 else "≤"
        return f"{feature.label} {at_most if self.low else '>'} {feature.amount(self.threshold)}"

    def __str__(self) -> str:
        if self.value is None:
            return f"{self.test} (missing for this specimen: both branches were weighed)"
        # As few digits as still show which side of the threshold the value is on.
        roundings = (float(f"{self.value:.{digits}g}") for digits in range(3, 18))
        shown = next((value for value in roundings if (value <= self.threshold) == self.low), self.value)
        return f"{self.test} (this specimen: {FEATURES_BY_NAME[self.feature].amount(shown)})"


@dataclass(frozen=True)
class Prediction:
    label: str
    conditions: tuple[Condition, ...]
    likely: list[tuple[str, float]]
    """The most likely classes with their shares, `label` first."""

    def rule(self, name: str | None = None) -> list[str]:
        """IF, AND and THEN lines. `name` stands in for the label where that is an id."""
        return rule_lines([str(condition) for condition in self.conditions], name or self.label)


def rule_lines(tests: list[str], name: str) -> list[str]:
    lines = [f"{'AND' if at else 'IF'} {test}" for at, test in enumerate(tests)]
    return [*(lines or ["IF any specimen (the tree has no tests)"]), f"THEN {name}"]


def predict(tree: Tree, values: FeatureValues, count: int = 5) -> Prediction:
    """The tree's class, the rule that leads to it and the `count` most likely classes.

    At a missing value both branches are followed, each in proportion to its training specimens.
    """
    shares: dict[str, float] = defaultdict(float)
    arrivals: list[tuple[float, Leaf, tuple[Condition, ...]]] = []

    def descend(node: Tree, weight: float, path: tuple[Condition, ...]) -> float:
        """Returns the weight handed back up: each node trusts its parent as much as one more specimen."""
        if isinstance(node, Leaf):
            arrivals.append((weight, node, path))
        else:
            value = values.get(node.feature)
            low_share = (node.low.size + 0.5) / (node.size + 1) if value is None else value <= node.threshold
            weight = sum(
                descend(child, weight * share, (*path, Condition(node.feature, node.threshold, low, value)))
                for child, share, low in ((node.low, low_share, True), (node.high, 1 - low_share, False))
                if share
            )
        each = weight / max(node.size + (node is not tree), 1)
        if isinstance(node, Leaf) or weight > NEGLIGIBLE_WEIGHT or len(shares) < count:
            for label, specimens in (node.votes if isinstance(node, Leaf) else node.counts).items():
                shares[label] += each * specimens
        return each

    descend(tree, 1.0, ())
    _, leaf, path = max(arrivals, key=lambda arrival: (shares[arrival[1].label], arrival[0]))
    labels = nlargest(count, shares, key=lambda label: (label == leaf.label, shares[label]))
    return Prediction(leaf.label, tightest(path), [(label, shares[label]) for label in labels])


def tightest(path: tuple[Condition, ...]) -> tuple[Condition, ...]:
    """A later test of the same feature in the same direction makes the earlier one redundant."""
    return tuple({(condition.feature, condition.low): condition for condition in path}.values())


def nodes(tree: Tree) -> Iterator[Tree]:
    """Every node, parents first and low before high. A node's place in this order is its number."""
    yield tree
    if isinstance(tree, Split):
        yield from nodes(tree.low)
        yield from nodes(tree.high)


def paths(tree: Tree, path: tuple[Condition, ...] = ()) -> Iterator[tuple[Tree, tuple[Condition, ...]]]:
    """Every node in the order of `nodes`, with the tests that lead to it."""
    yield tree, path
    if isinstance(tree, Split):
        yield from paths(tree.low, (*path, Condition(tree.feature, tree.threshold, True)))
        yield from paths(tree.high, (*path, Condition(tree.feature, tree.threshold, False)))


def tree_to_json(tree: Tree) -> dict[str, Any]:
    if isinstance(tree, Leaf):
        return {"label": tree.label, "counts": tree.counts}
    branches = {"low": tree_to_json(tree.low), "high": tree_to_json(tree.high)}
    return {"feature": tree.feature, "threshold": tree.threshold, **branches}


def tree_from_json(data: Mapping[str, Any]) -> Tree:
    if "label" in data:
        return Leaf(data["label"], dict(data["counts"]))
    return Split(
        data["feature"], data["threshold"], tree_from_json(data["low"]), tree_from_json(data["high"])
    )
