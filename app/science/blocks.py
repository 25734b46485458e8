"""A long table of vectors, held in blocks that never change.

A block fits the processor's cache, and tables made from one another share the blocks in which they agree.
"""

import mmap
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from app.science.arrays import Floats, Integers, Mask

BLOCK_ROWS = 2048
# Copying out the allowed rows of a block pays only when they are less than this share of it.
GATHER_BELOW = 0.3


@dataclass(frozen=True, eq=False)
class Blocks:
    blocks: tuple[Floats, ...] = ()

    @classmethod
    def of(cls, rows: Floats) -> "Blocks":
        """Views of an array."""
        return cls(tuple(rows[start : start + BLOCK_ROWS] for start in range(0, len(rows), BLOCK_ROWS)))

    @cached_property
    def edges(self) -> Integers:
        """Each block's first row, and then the number of rows."""
        return np.cumsum([0, *map(len, self.blocks)])

    def __len__(self) -> int:
        return int(self.edges[-1])

    def __getitem__(self, rows: Integers | int) -> Floats:
        if isinstance(rows, int | np.integer):
            return np.asarray(self[np.array([rows])][0])
        order = np.argsort(rows)
        ascending = rows[order]
        found = np.empty((len(rows), self.blocks[0].shape[1]), self.blocks[0].dtype)
        spans = pairwise(ascending.searchsorted(self.edges).tolist())
        for block, first, (start, end) in zip(self.blocks, self.edges.tolist(), spans, strict=False):
            if start < end:
                found[order[start:end]] = block.take(ascending[start:end] - first, axis=0)
        return found

    def scan(self, measure: Callable[[Floats], Floats], allowed: Mask) -> Floats:
        """A number for each allowed row, of which there is at least one. `measure` gives one for each row."""
        found = []
        for block, (start, end) in zip(self.blocks, pairwise(self.edges.tolist()), strict=True):
            wanted = allowed[start:end]
            count = np.count_nonzero(wanted)
            if count == len(block):
                found.append(measure(block))
            elif count >= GATHER_BELOW * len(block):
                found.append(measure(block).compress(wanted))
            elif count:
                found.append(measure(block.compress(wanted, axis=0)))
        return np.concatenate(found)

    def spliced(self, start: int, end: int, rows: Floats) -> "Blocks":
        """With these rows in place of the blocks from `start` to `end`."""
        return Blocks((*self.blocks[:start], *map(_own_copy, Blocks.of(rows).blocks), *self.blocks[end:]))

    def extended(self, rows: Floats) -> "Blocks":
        end = len(self.blocks)
        start = end - 1 if end and len(self.blocks[-1]) < BLOCK_ROWS else end
        return self.spliced(start, end, np.concatenate([*self.blocks[start:], rows]))


def _own_copy(block: Floats) -> Floats:
    """In memory that goes back to the system with it. The heap would keep it for the thread that took it."""
    copy: Floats = np.ndarray(block.shape, block.dtype, mmap.mmap(-1, block.nbytes))
    copy[:] = block
    return copy
