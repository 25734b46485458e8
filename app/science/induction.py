"""Growing an information-gain tree (Fischer et al., equations 11 to 14).

With six specimens a class, some test always parts them by luck. So the gain is taken as if each specimen
were blurred by the feature's spread within classes, and a test wins only by a clear margin.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.science.arrays import Floats, Integers, Mask
from app.science.examples import COLUMN, Examples, class_means
from app.science.glossary import FEATURES, Feature
from app.science.tree import MAX_DEPTH, Leaf, Split, Tree

# In standard deviations within classes. From 0.5 to 1 the accuracy is much the same.
BLUR = 0.7
# A test that no flora uses must gain this many times as much as a familiar one.
UNFAMILIAR_HANDICAP = 1.2
# Until some class has two specimens, this share of a feature's spread is taken to lie within classes.
PRIOR_WITHIN_SHARE = 0.4
# A feature is tested only where this share of the specimens has it.
MIN_KNOWN_SHARE = 0.8
MAX_THRESHOLDS = 32
MAX_SCORED_SPECIMENS = 4000


@dataclass(frozen=True)
class Growth:
    """`plain` gives the paper's tree: no blur, and no feature preferred."""

    features: Sequence[Feature] = FEATURES
    max_depth: int = MAX_DEPTH
    min_leaf: int = 1
    plain: bool = False


def grow_tree(examples: Examples, growth: Growth, towards: Floats | None = None) -> Tree:
    """A tree with pure leaves, or within the limits given, from at least one specimen.

    Given a feature row, only the branches that it takes are grown: the same answer for it, much sooner.
    """
    return grow_branch(examples, np.arange(len(examples)), growth, towards)


def grow_branch(examples: Examples, rows: Integers, growth: Growth, towards: Floats | None = None) -> Tree:
    """A tree for some of the examples. The others still tell how much each feature varies within a class."""
    by_class = rows[np.argsort(examples.classes[rows], kind="stable")]
    return _Grower(examples, growth).grow(by_class, growth.max_depth, towards)


class _Grower:
    def __init__(self, examples: Examples, growth: Growth) -> None:
        self.examples, self.growth = examples, growth
        self.features = [f for f in growth.features if np.isfinite(examples.table[:, COLUMN[f.name]]).any()]
        columns = [COLUMN[feature.name] for feature in self.features]
        table = examples.table[:, columns]
        self.known = np.isfinite(table)
        self.table = np.where(self.known, table, class_means(table, examples.classes))
        # Sizes and ratios vary in proportion to their value, so they are blurred on a logarithmic scale.
        self.relative = np.array([f.relative for f in self.features], bool) & ~(table <= 0).any(axis=0)
        self.blur = BLUR * _spread_within(_evened(table, self.relative), examples.classes)
        self.handicap = np.array(
            [1 if growth.plain or f.familiar else UNFAMILIAR_HANDICAP for f in self.features]
        )

    def grow(self, rows: Integers, depth: int, towards: Floats | None) -> Tree:
        """`rows` are in order of class."""
        classes = self.examples.classes[rows]
        divisible = depth > 0 and classes[0] != classes[-1] and len(rows) >= 2 * self.growth.min_leaf
        test = self._best_test(rows, classes) if divisible else None
        if test is None:
            return Leaf.of(self.examples.counts(rows))
        feature, threshold, values = test
        wanted = math.nan if towards is None else towards[COLUMN[feature.name]]
        low = self.grow(rows[values <= threshold], 0 if wanted > threshold else depth - 1, towards)
        high = self.grow(rows[values > threshold], 0 if wanted <= threshold else depth - 1, towards)
        return Split(feature.name, threshold, low, high)

    def _best_test(self, rows: Integers, classes: Integers) -> tuple[Feature, float, Floats] | None:
        """The feature, its threshold and the rows' values."""
        columns = np.flatnonzero(self.known[rows].sum(axis=0) >= MIN_KNOWN_SHARE * len(rows))
        values = filled(self.table[rows][:, columns])
        ordered = np.sort(values, axis=0)
        cuts = _cuts(ordered, self.growth.min_leaf)
        possible = cuts < len(rows) - self.growth.min_leaf
        if not possible.any():
            return None
        each = np.arange(len(columns))
        below, above = ordered[cuts, each], ordered[np.minimum(cuts + 1, len(rows) - 1), each]
        scored = slice(None, None, len(rows) // MAX_SCORED_SPECIMENS + 1)
        shares = self._low_shares(values[scored], (below + above) / 2, columns)
        merits = _gains(shares, classes[scored]) / self.handicap[columns]
        column, cut = divmod(int(np.where(possible, merits, -np.inf).T.argmax()), len(cuts))
        feature, limit = self.features[columns[column]], self.growth.min_leaf
        gap = float(below[cut, column]), float(above[cut, column])
        if feature.whole:
            return feature, max(math.floor(sum(gap) / 2), gap[0]), values[:, column]
        blur = self.blur[columns[column]] * (gap[0] if self.relative[columns[column]] else 1)
        slack = 0 if self.growth.plain else blur / 4
        threshold = _roundest(*gap, slack, ordered[limit - 1, column], ordered[-limit, column])
        return feature, threshold, values[:, column]

    def _low_shares(self, values: Floats, thresholds: Floats, columns: Integers) -> Floats:
        """How much of each specimen lies under each threshold: (specimens, thresholds, features)."""
        if self.growth.plain:
            return (values[:, None] <= thresholds).astype(np.float32)
        # tanh(0.8 z) is close to the normal distribution's curve, and far quicker.
        both = _evened(np.concatenate([values, thresholds]), self.relative[columns])
        both = ((both - both[0]) * (0.8 / self.blur[columns])).astype(np.float32)
        shares: Floats = both[len(values) :] - both[: len(values), None]
        np.tanh(shares, out=shares)
        shares += 1
        shares /= 2
        return shares


def filled(values: Floats) -> Floats:
    """What is still unknown takes its column's mean, so that no test can read a value's absence."""
    unknown = np.isnan(values)
    return np.where(unknown, np.nanmean(values, axis=0), values) if unknown.any() else values


def _evened(values: Floats, relative: Mask) -> Floats:
    return np.log(values, out=values.copy(), where=relative)


def _spread_within(table: Floats, classes: Integers) -> Floats:
    """Each column's standard deviation within classes, from absolute deviations: some outlines are wrong."""
    sizes = np.bincount(classes)[classes, None]
    # A specimen lies nearer its class's mean for being part of it; one that is alone tells nothing.
    evidence = (np.isfinite(table) * np.sqrt(1 - 1 / sizes)).sum(axis=0)
    within = np.nansum(np.abs(table - class_means(table, classes)), axis=0)
    prior = PRIOR_WITHIN_SHARE * np.nanmean(np.abs(table - np.nanmean(table, axis=0)), axis=0)
    return np.asarray(math.sqrt(math.pi / 2) * (within + prior) / (evidence + 1) + 1e-100)


def _cuts(ordered: Floats, min_leaf: int) -> Integers:
    """Rows after which each sorted column may be cut, spread evenly and moved to the end of equal values."""
    last = len(ordered) - 1
    steps = np.where(ordered[1:] > ordered[:-1], np.arange(last)[:, None], last)
    ends = np.minimum.accumulate(steps[::-1], axis=0)[::-1]
    room = len(ordered) - 2 * min_leaf + 1
    count = min(room, MAX_THRESHOLDS)
    return ends[min_leaf - 1 + np.arange(count) * (room - 1) // max(count - 1, 1)]


def _gains(low_shares: Floats, classes: Integers) -> Floats:
    """Equation 14 for each test, times the number of specimens."""
    starts = np.flatnonzero(np.concatenate([[True], classes[1:] != classes[:-1]]))
    sizes = np.diff(starts, append=len(classes)).astype(np.float32)
    low = np.add.reduceat(low_shares, starts)
    high = np.abs(sizes[:, None, None] - low)
    return _information(sizes) - _information(low) - _information(high)


def _information(counts: Floats) -> Floats:
    """Equation 12 over the first axis, times the number of specimens."""
    total = counts.sum(axis=0, dtype=np.float64)
    return np.asarray(total * np.log(total + 1e-12) - np.einsum("i...,i...", counts, np.log(counts + 1e-12)))


def _roundest(below: float, above: float, slack: float, least: float, beyond: float) -> float:
    """The number with the fewest digits in the middle half of the gap, or within `slack` of its middle."""
    middle, slack = (below + above) / 2, max(slack, (above - below) / 4)
    roundings = (0.0, *(float(f"{middle:.{digits}g}") for digits in range(1, 16)))
    return next((v for v in roundings if abs(v - middle) <= slack and least < v < beyond), below)
