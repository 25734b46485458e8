"""Named specimens as one table of features: what a tree is grown on and tried on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from app.science.arrays import Floats, Integers, Mask
from app.science.glossary import FEATURES
from app.science.tree import FeatureValues, Leaf, Tree, predict

COLUMN = {feature.name: column for column, feature in enumerate(FEATURES)}


def feature_row(values: FeatureValues) -> Floats:
    """In the order of FEATURES, with NaN for what is unknown."""
    return np.array([values.get(name) for name in COLUMN], np.float64)


@dataclass(frozen=True)
class Examples:
    """`table` has a `feature_row` for each specimen, whose label is `names[classes[row]]`."""

    table: Floats
    classes: Integers
    names: Sequence[str]

    @classmethod
    def of(cls, rows: Sequence[Floats] | Floats, labels: Sequence[str]) -> Self:
        names, classes = np.unique(np.array(labels, dtype=object), return_inverse=True)
        return cls(np.array(rows, np.float64).reshape(-1, len(COLUMN)), classes, names.tolist())

    def __len__(self) -> int:
        return len(self.classes)

    def __getitem__(self, rows: Integers | Mask) -> "Examples":
        return Examples(self.table[rows], self.classes[rows], self.names)

    @cached_property
    def class_sizes(self) -> Integers:
        return np.bincount(self.classes, minlength=len(self.names))

    def counts(self, rows: Integers | Mask | slice = slice(None)) -> dict[str, int]:
        classes, sizes = np.unique(self.classes[rows], return_counts=True)
        return {self.names[at]: size for at, size in zip(classes.tolist(), sizes.tolist(), strict=True)}

    def values(self, row: int) -> FeatureValues:
        return {
            name: value
            for name, value in zip(COLUMN, self.table[row].tolist(), strict=True)
            if value == value
        }

    def named_rightly(self, tree: Tree) -> Mask:
        """For each specimen, whether `predict` gives its label."""
        right = np.zeros(len(self), bool)
        numbers = {name: number for number, name in enumerate(self.names)}

        def descend(node: Tree, rows: Integers) -> None:
            if isinstance(node, Leaf):
                right[rows] = self.classes[rows] == numbers.get(node.label, -1)
            elif len(rows):
                values = self.table[rows, COLUMN[node.feature]]
                for row in rows[np.isnan(values)].tolist():
                    right[row] = predict(tree, self.values(row), 1).label == self.names[self.classes[row]]
                descend(node.low, rows[values <= node.threshold])
                descend(node.high, rows[values > node.threshold])

        descend(tree, np.arange(len(self)))
        return right


def class_means(table: Floats, classes: Integers) -> Floats:
    """In place of each value, the mean of its column's known values in its class; NaN if there are none."""
    known = np.isfinite(table)
    cells = classes[:, None] * table.shape[1] + np.arange(table.shape[1])
    sums, sizes = (
        np.bincount(cells.ravel(), each.ravel())[cells] for each in (np.where(known, table, 0), known)
    )
    return np.asarray(np.divide(sums, sizes, out=np.full(table.shape, np.nan), where=sizes > 0))
