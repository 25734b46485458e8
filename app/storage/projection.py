"""An index's embeddings as one fitted metric sees them, computed once for each block."""

import io
import threading

import numpy as np

from app.science.arrays import Floats
from app.science.blocks import Blocks
from app.science.fusion import under_metric
from app.science.metric import Metric


def metric_to_bytes(metric: Metric) -> bytes:
    file = io.BytesIO()
    np.savez(file, centre=metric.centre, projection=metric.projection)
    return file.getvalue()


class Projection:
    def __init__(self, metric_id: int, body: bytes) -> None:
        self.id = metric_id
        self.metric = Metric(**np.load(io.BytesIO(body)))
        # By a block's identity, which holds because the block is kept too.
        self._latest: dict[int, tuple[Floats, Floats]] = {}
        self._lock = threading.Lock()

    def of(self, embeddings: Blocks) -> Blocks:
        with self._lock:
            self._latest = {
                id(block): self._latest.get(id(block))
                or (block, under_metric(block, self.metric).astype(np.float16))
                for block in embeddings.blocks
            }
            return Blocks(tuple(projected for _, projected in self._latest.values()))
