"""How well a way of growing trees names specimens that it has not seen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from app.science.arrays import Mask
from app.science.examples import Examples
from app.science.induction import Growth, grow_tree
from app.science.tree import Tree, predict


@dataclass(frozen=True)
class Accuracy:
    """How many of `specimens` were named rightly. `rate` is null if there are none."""

    specimens: int
    right: int
    rate: float | None

    @classmethod
    def of(cls, outcomes: Mask | Sequence[bool]) -> Self:
        right = int(np.count_nonzero(outcomes))
        return cls(len(outcomes), right, right / len(outcomes) if len(outcomes) else None)


def left_out_is_right(examples: Examples, growth: Growth, row: int) -> bool:
    """One step of leave-one-out: whether a tree grown on all the other specimens names this one."""
    tree = grow_tree(examples[np.arange(len(examples)) != row], growth, towards=examples.table[row])
    return predict(tree, examples.values(row), 1).label == examples.names[int(examples.classes[row])]


def k_fold(examples: Examples, grow: Callable[[Examples], Tree], folds: int, seed: int = 0) -> Mask:
    """Whether the tree of the other folds names each of two or more specimens. Folds share each class."""
    dealt = np.lexsort((np.random.default_rng(seed).random(len(examples)), examples.classes))
    right = np.zeros(len(examples), bool)
    for fold in range(min(folds, len(examples))):
        held = dealt[fold::folds]
        right[held] = examples[held].named_rightly(grow(examples[np.setdiff1d(dealt, held)]))
    return right
