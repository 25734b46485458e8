"""The search index: one subject's library as columns in memory, changed row by row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.science.arrays import Integers, Mask

Columns = Mapping[str, NDArray[Any]]

# Spare rows cost address space but no memory until they are written.
GROWTH = 1.5
MIN_CAPACITY = 1024
# Removed rows are only marked. They are dropped once they are this share of all, so the cost is spread.
MAX_DEAD_SHARE = 0.25


@dataclass(frozen=True)
class Index:
    """A snapshot: searches go on reading it while the next is made.

    Snapshots share their buffers, and a later one writes only beyond the end of an earlier one. So
    only the newest snapshot may be extended.
    """

    live: Mask = field(default_factory=lambda: np.zeros(0, bool))
    _buffers: Columns = field(default_factory=dict)

    def __len__(self) -> int:
        """The number of rows, those marked dead included."""
        return len(self.live)

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self._buffers[column][: len(self)]

    def among(self, column: str, values: Sequence[int]) -> Mask:
        """The live rows that hold one of the values."""
        if not len(self):
            return self.live.copy()
        return self.live & (self[column] == values[0] if len(values) == 1 else np.isin(self[column], values))

    def without(self, ids: Integers) -> "Index":
        if not len(self) or not len(ids):
            return self
        live = self.live & ~np.isin(self["id"], ids)
        if np.count_nonzero(live) >= len(live) * (1 - MAX_DEAD_SHARE):
            return Index(live, self._buffers)
        return Index(live[live], {name: self[name][live] for name in self._buffers})

    def extended(self, rows: Columns, expected: int = 0) -> "Index":
        """With more rows. `expected` says how many there will be in all, to spare copying on the way."""
        start, end = len(self), len(self) + len(rows["id"])
        buffers = self._buffers
        if not start or end > len(buffers["id"]):
            capacity = max(MIN_CAPACITY, int(max(end, expected) * GROWTH))
            buffers = {name: np.empty((capacity, *new.shape[1:]), new.dtype) for name, new in rows.items()}
            for name in self._buffers if start else ():
                buffers[name][:start] = self[name]
        for name, new in rows.items():
            buffers[name][start:end] = new
        return Index(np.concatenate([self.live, np.ones(end - start, bool)]), buffers)
