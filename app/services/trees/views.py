"""A tree as people read it: nested nodes, IF/THEN rules and a numbered dichotomous key."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from app.science.glossary import FEATURES_BY_NAME
from app.science.tree import Condition, Leaf, Tree, paths, rule_lines, tightest
from app.services.trees.names import Naming


@dataclass(frozen=True)
class LeafCount:
    taxon: str
    specimens: int


@dataclass(frozen=True)
class LeafNode:
    """`node` is its number in this version of the tree. `counts` has the commonest taxon first."""

    node: int
    specimens: int
    taxon: str
    counts: list[LeafCount]


@dataclass(frozen=True)
class SplitNode:
    """A test, which is a `couplet` of the key. Values up to and including the threshold go `low`."""

    node: int
    specimens: int
    couplet: int
    feature: str
    threshold: float
    low_text: str
    high_text: str
    low: "SplitNode | LeafNode"
    high: "SplitNode | LeafNode"


Node = SplitNode | LeafNode


@dataclass(frozen=True)
class Rule:
    """`right` of the leaf's `specimens` are of its taxon."""

    node: int
    taxon: str
    specimens: int
    right: int
    rule: list[str]


@dataclass(frozen=True)
class Lead:
    """It `goes_to` a couplet, or ends at a `taxon`. `others` are specimens that end there wrongly."""

    text: str
    node: int
    specimens: int
    goes_to: int | None
    taxon: str | None
    others: list[LeafCount]


@dataclass(frozen=True)
class Couplet:
    number: int
    node: int
    came_from: int | None
    feature: str
    leads: tuple[Lead, Lead]


@dataclass(frozen=True)
class DichotomousKey:
    """A tree without a test has no couplets."""

    couplets: list[Couplet]


def show_nodes(tree: Tree, naming: Naming) -> Node:
    numbers, couplets = count(), count(1)

    def show(node: Tree) -> Node:
        number = next(numbers)
        if isinstance(node, Leaf):
            counts = [
                LeafCount(naming.name(label), size) for label, size in Counter(node.counts).most_common()
            ]
            return LeafNode(number, node.size, naming.name(node.label), counts)
        low, high = (Condition(node.feature, node.threshold, side).test for side in (True, False))
        test = (next(couplets), node.feature, node.threshold, low, high)
        return SplitNode(number, node.size, *test, show(node.low), show(node.high))

    return show(tree)


def walk(node: Node) -> Iterator[Node]:
    """In order of number."""
    yield node
    if isinstance(node, SplitNode):
        yield from walk(node.low)
        yield from walk(node.high)


def show_rules(tree: Tree, naming: Naming) -> list[Rule]:
    """By taxon, each one's best supported rule first."""
    rules = []
    for number, (node, path) in enumerate(paths(tree)):
        if isinstance(node, Leaf):
            name, right = naming.name(node.label), node.counts.get(node.label, 0)
            rules.append(
                Rule(number, name, node.size, right, rule_lines([c.test for c in tightest(path)], name))
            )
    return sorted(rules, key=lambda rule: (rule.taxon.casefold(), -rule.right))


def show_key(root: Node) -> DichotomousKey:
    tests = [node for node in walk(root) if isinstance(node, SplitNode)]
    parents = {side.node: test.couplet for test in tests for side in (test.low, test.high)}
    return DichotomousKey([_couplet(test, parents.get(test.node)) for test in tests])


def _couplet(test: SplitNode, came_from: int | None) -> Couplet:
    sides = FEATURES_BY_NAME[test.feature].sides
    low, high = (
        f"{sides[at]}: {text}" if sides else text[0].upper() + text[1:]
        for at, text in enumerate([test.low_text, test.high_text])
    )
    return Couplet(
        test.couplet, test.node, came_from, test.feature, (_lead(low, test.low), _lead(high, test.high))
    )


def _lead(text: str, node: Node) -> Lead:
    if isinstance(node, SplitNode):
        return Lead(text, node.node, node.specimens, node.couplet, None, [])
    others = [each for each in node.counts if each.taxon != node.taxon]
    return Lead(text, node.node, node.specimens, None, node.taxon, others)
