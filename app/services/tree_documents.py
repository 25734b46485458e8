"""A tree to print or keep: its rules and key as text, the key as a page, and a picture."""

import textwrap
from collections import defaultdict
from dataclasses import dataclass

from app.errors import InvalidInput
from app.science.glossary import FEATURES, FEATURES_BY_NAME
from app.science.tree import node_count
from app.services.documents import counted, render
from app.services.tree_versions import Opened
from app.services.tree_views import LeafNode, Node, SplitNode, show_key, show_rules, walk

# Unless a depth is asked for, a picture folds its branches until it has no more rows than this.
MAX_ROWS = 128
ROW, MARGIN, HEADING, GAP, LINE = 54, 16, 44, 44, 14
HEADING_WIDTH = 620
TEST_WIDTH, TEST_CHARACTERS = 184, 24
CHARACTER_WIDTH = 7.8  # of the widest font that is likely to stand in for Helvetica


def rules_text(opened: Opened) -> str:
    return render("rules.txt", tree=opened.version, rules=show_rules(opened.tree, opened.naming))


def key_document(opened: Opened, template: str) -> str:
    root = opened.root
    couplets = show_key(root).couplets
    places = defaultdict(list)
    for couplet in couplets:
        for letter, lead in zip("ab", couplet.leads, strict=True):
            if lead.taxon is not None:
                places[lead.taxon].append((couplet.number, letter, lead.specimens))
    used = {couplet.feature for couplet in couplets}
    return render(
        template,
        tree=opened.version,
        root=root,
        couplets=couplets,
        index=[
            (taxon, sorted(places[taxon], key=lambda at: -at[2]))
            for taxon in sorted(places, key=str.casefold)
        ],
        features=sorted((f for f in FEATURES if f.name in used), key=lambda f: f.label.casefold()),
    )


@dataclass(frozen=True)
class Box:
    """`y` is its middle. A test's `branches` are its low and high boxes."""

    node: int
    kind: str
    x: float
    y: float
    width: float
    lines: list[str]
    branches: tuple["Box", ...] = ()
    couplet: int | None = None

    @property
    def height(self) -> float:
        return LINE * len(self.lines) + 6


def picture(opened: Opened, number: int, depth: int | None) -> str:
    """The branch under a node, from the top left. What lies deeper than `depth` is folded into one box."""
    if number >= node_count(opened.tree):
        raise InvalidInput(
            f"Tree {opened.row.id} has no node {number}; its last is {node_count(opened.tree) - 1}."
        )
    top = next(node for node in walk(opened.root) if node.node == number)
    last_level = depth or _deepest_that_fits(top)
    boxes: list[Box] = []
    rows = 0

    def place(node: Node, level: int) -> Box:
        nonlocal rows
        x = MARGIN + level * (TEST_WIDTH + GAP)
        if isinstance(node, SplitNode) and level < last_level:
            low, high = place(node.low, level + 1), place(node.high, level + 1)
            box = Box(
                node.node,
                "test",
                x,
                low.y,
                TEST_WIDTH,
                _question(node),
                (low, high),
                node.couplet,
            )
        else:
            kind, lines = (
                ("leaf", _ending(node)) if isinstance(node, LeafNode) else ("folded", _summary(node))
            )
            rows += 1
            box = Box(
                node.node,
                kind,
                x,
                HEADING + ROW * (rows - 0.5),
                CHARACTER_WIDTH * max(map(len, lines)) + 16,
                lines,
            )
        boxes.append(box)
        return box

    place(top, 0)
    size = (
        round(max(HEADING_WIDTH, *(box.x + box.width for box in boxes))) + MARGIN,
        HEADING + rows * ROW + MARGIN,
    )
    return render("tree.svg", tree=opened.version, boxes=boxes, size=size, margin=MARGIN, line=LINE)


def _deepest_that_fits(top: Node) -> int:
    level, rows, front = 0, 1, [top]
    while (tests := [node for node in front if isinstance(node, SplitNode)]) and rows + len(
        tests
    ) <= MAX_ROWS:
        level, rows, front = (
            level + 1,
            rows + len(tests),
            [side for test in tests for side in (test.low, test.high)],
        )
    return level


def _question(test: SplitNode) -> list[str]:
    feature = FEATURES_BY_NAME[test.feature]
    return [*textwrap.wrap(feature.label, TEST_CHARACTERS), f"≤ {feature.amount(test.threshold)}?"]


def _ending(leaf: LeafNode) -> list[str]:
    right = sum(each.specimens for each in leaf.counts if each.taxon == leaf.taxon)
    support = counted(leaf.specimens, "specimen")
    return [leaf.taxon, support if right == leaf.specimens else f"{right} of {support}"]


def _summary(test: SplitNode) -> list[str]:
    taxa = {node.taxon for node in walk(test) if isinstance(node, LeafNode)}
    return [
        f"on to couplet {test.couplet}",
        f"{counted(len(taxa), 'taxon', 'taxa')}, {counted(test.specimens, 'specimen')}",
    ]
