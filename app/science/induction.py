"""Growing an information-gain tree with scikit-learn (Fischer et al., equations 11 to 14)."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from app.science.arrays import Floats, Integers
from app.science.features import FEATURES, Feature
from app.science.tree import FeatureValues, Leaf, Split, Tree

# scikit-learn's cost per test grows with the number of classes, present in a node or not. So it grows
# a few levels at a time, each stage knowing only the classes that reach it.
STAGE_DEPTH = 3
MAX_THRESHOLDS = 256
# A feature is tested only where this share of the specimens has it.
MIN_KNOWN_SHARE = 0.8


def grow_tree(
    specimens: Sequence[FeatureValues],
    labels: Sequence[str],
    features: Sequence[Feature] = FEATURES,
    max_depth: int | None = None,
    min_leaf: int = 1,
) -> Tree:
    """A tree grown to pure leaves, or to the limits given, from at least one specimen."""
    table = np.array([[values.get(f.name) for f in features] for values in specimens], dtype=np.float64)
    names, classes = np.unique(np.array(labels, dtype=object), return_inverse=True)
    grower = _Grower(tuple(features), table, classes, names.tolist(), min_leaf)
    with warnings.catch_warnings():
        # Many classes of few specimens is what a reference library looks like, not a mistaken regression.
        warnings.filterwarnings("ignore", "The number of unique classes")
        return grower.grow(np.arange(len(table)), len(table) if max_depth is None else max_depth)


@dataclass(frozen=True)
class _Grower:
    features: tuple[Feature, ...]
    table: Floats
    classes: Integers
    names: list[str]
    min_leaf: int

    def grow(self, rows: Integers, depth: int) -> Tree:
        from sklearn.tree import DecisionTreeClassifier

        classes = self.classes[rows]
        if depth == 0 or (classes == classes[0]).all():
            return self._leaf(rows)
        columns = np.flatnonzero(np.isfinite(self.table[rows]).mean(axis=0) >= MIN_KNOWN_SHARE)
        if not len(columns):
            return self._leaf(rows)
        values = _filled(self.table[np.ix_(rows, columns)], classes)
        stage_depth = min(depth, STAGE_DEPTH)
        classifier = DecisionTreeClassifier(
            criterion="entropy", max_depth=stage_depth, min_samples_leaf=self.min_leaf, random_state=0
        )
        ranks = _ranks(values)
        stage: Any = classifier.fit(ranks, classes).tree_

        def convert(node: int, members: Integers, level: int) -> Tree:
            if stage.children_left[node] < 0:
                return self.grow(rows[members], depth - level) if level else self._leaf(rows[members])
            column = stage.feature[node]
            goes_low = ranks[members, column] <= stage.threshold[node]
            low, high = members[goes_low], members[~goes_low]
            feature = self.features[columns[column]]
            below, above = float(values[low, column].max()), float(values[high, column].min())
            return Split(
                feature.name,
                math.floor((below + above) / 2) if feature.whole else _round_between(below, above),
                convert(stage.children_left[node], low, level + 1),
                convert(stage.children_right[node], high, level + 1),
            )

        return convert(0, np.arange(len(rows)), 0)

    def _leaf(self, rows: Integers) -> Leaf:
        classes, sizes = np.unique(self.classes[rows], return_counts=True)
        counts = {self.names[at]: size for at, size in zip(classes.tolist(), sizes.tolist(), strict=True)}
        return Leaf(max(counts, key=counts.__getitem__), counts)


def _filled(values: Floats, classes: Integers) -> Floats:
    """A missing value takes its class's median, or else everyone's, so no test can read its absence."""
    for at in np.flatnonzero(~np.isfinite(values).all(axis=0)):
        column = values[:, at]
        known = np.isfinite(column)
        for label in np.unique(classes[~known]):
            kin = known & (classes == label)
            column[~known & (classes == label)] = np.median(column[kin if kin.any() else known])
    return values


def _ranks(values: Floats) -> Floats:
    """Each value's place in its column: scikit-learn cannot tell values within 1e-7 apart, such as Hu's."""
    from scipy.stats import rankdata

    ranks = rankdata(values, method="dense", axis=0) - 1
    return np.asarray(ranks // (ranks.max(axis=0) // MAX_THRESHOLDS + 1), dtype=np.float32)


def _round_between(below: float, above: float) -> float:
    """The number with the fewest digits in the middle half of the gap."""
    middle = (below + above) / 2
    roundings = (float(f"{middle:.{digits}g}") for digits in range(1, 16))
    return next((value for value in roundings if abs(value - middle) <= (above - below) / 4), below)
