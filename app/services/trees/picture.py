"""A tree laid out as boxes, for its SVG picture."""

import textwrap
from dataclasses import dataclass

from app.science.glossary import FEATURES_BY_NAME
from app.services.documents import counted, render
from app.services.trees.versions import Opened
from app.services.trees.views import LeafNode, Node, SplitNode, walk

# Unless a depth is asked for, a picture folds its branches until it has no more rows than this.
MAX_ROWS = 128
ROW, MARGIN, HEADING, GAP, LINE = 54, 16, 44, 44, 14
HEADING_WIDTH = 620
TEST_WIDTH, TEST_CHARACTERS = 184, 24
CHARACTER_WIDTH = 7.8  # of the widest font that is likely to stand in for Helvetica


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
    opened.check_node(number)
    top = next(node for node in walk(opened.root) if node.node == number)
    last_level = depth or _deepest_that_fits(top)
    boxes: list[Box] = []
    rows = 0

    def place(node: Node, level: int) -> Box:
        nonlocal rows
        x = MARGIN + level * (TEST_WIDTH + GAP)
        if isinstance(node, SplitNode) and level < last_level:
            low, high = place(node.low, level + 1), place(node.high, level + 1)
            box = Box(node.node, "test", x, low.y, TEST_WIDTH, _question(node), (low, high), node.couplet)
        else:
            kind, lines = (
                ("leaf", _ending(node)) if isinstance(node, LeafNode) else ("folded", _summary(node))
            )
            rows += 1
            width = CHARACTER_WIDTH * max(map(len, lines)) + 16
            box = Box(node.node, kind, x, HEADING + ROW * (rows - 0.5), width, lines)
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
    while tests := [node for node in front if isinstance(node, SplitNode)]:
        rows += len(tests)
        if rows > MAX_ROWS:
            break
        level, front = level + 1, [side for test in tests for side in (test.low, test.high)]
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
