"""The search index: one subject's library as columns in memory, changed row by row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.science.arrays import Integers, Mask
from app.science.blocks import Blocks

Columns = Mapping[str, NDArray[Any]]

# Nearly all of an index's memory. Held in blocks, so that no change needs a second copy of them.
VECTORS = ("signature", "shape", "embedding")
# The spare rows of the other columns cost address space, but no memory until they are written.
GROWTH = 1.5
MIN_CAPACITY = 1024
# Removed rows are only marked. Past this share of all, they are cleared from a few blocks at a time.
MAX_DEAD_SHARE = 0.05
CLEARED_BLOCKS = 16


@dataclass(frozen=True)
class Index:
    """A snapshot: searches go on reading it while the next is made.

    Snapshots share their buffers, and a later one writes only beyond the end of an earlier one. So
    only the newest snapshot may be extended.
    """

    live: Mask = field(default_factory=lambda: np.zeros(0, bool))
    vectors: Mapping[str, Blocks] = field(default_factory=dict)
    _buffers: Columns = field(default_factory=dict)

    def __len__(self) -> int:
        """The number of rows, those marked dead included."""
        return len(self.live)

    def __getitem__(self, column: str) -> NDArray[Any]:
        """Any column but the vectors."""
        return self._buffers[column][: len(self)]

    def among(self, column: str, values: Sequence[int]) -> Mask:
        """The live rows that hold one of the values."""
        if not len(self):
            return self.live.copy()
        return self.live & (self[column] == values[0] if len(values) == 1 else np.isin(self[column], values))

    def without(self, ids: Sequence[int]) -> "Index":
        if not len(self) or not len(ids):
            return self
        return replace(self, live=self.live & ~self.among("id", ids))

    def extended(self, rows: Columns) -> "Index":
        start, end = len(self), len(self) + len(rows["id"])
        numbers = {name: new for name, new in rows.items() if name not in VECTORS}
        buffers = self._buffers
        if not start or end > len(buffers["id"]):
            buffers = {
                name: _with_room(self[name] if start else new[:0], end) for name, new in numbers.items()
            }
        for name, new in numbers.items():
            buffers[name][start:end] = new
        vectors = {
            name: self.vectors.get(name, Blocks()).extended(rows[name]) for name in VECTORS if name in rows
        }
        return Index(np.concatenate([self.live, np.ones(end - start, bool)]), vectors, buffers)

    @property
    def is_cluttered(self) -> bool:
        return bool(np.count_nonzero(self.live) < len(self) * (1 - MAX_DEAD_SHARE))

    def cleared(self) -> "Index":
        """If it is cluttered: without the dead rows of those neighbouring blocks that have the most."""
        if not self.is_cluttered:
            return self
        edges = next((each.edges for each in self.vectors.values()), np.array([0, len(self)]))
        start, end = _most_dead(self.live, edges)
        span = slice(edges[start], edges[end])
        kept = np.ones(len(self), bool)
        kept[span] = self.live[span]
        vectors = {
            name: each.spliced(start, end, np.concatenate(each.blocks[start:end])[kept[span]])
            for name, each in self.vectors.items()
        }
        buffers = {name: _with_room(self[name][kept], len(self)) for name in self._buffers}
        return Index(self.live[kept], vectors, buffers)


def _most_dead(live: Mask, edges: Integers) -> tuple[int, int]:
    dead_before = np.flatnonzero(~live).searchsorted(edges)
    count = min(CLEARED_BLOCKS, len(edges) - 1)
    start = int((dead_before[count:] - dead_before[:-count]).argmax())
    return start, start + count


def _with_room(column: NDArray[Any], rows: int) -> NDArray[Any]:
    buffer = np.empty((max(MIN_CAPACITY, int(rows * GROWTH)), *column.shape[1:]), column.dtype)
    buffer[: len(column)] = column
    return buffer
