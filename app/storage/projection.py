"""An index's embeddings as one fitted metric sees them, computed once and extended as the index grows."""

import io
import threading

import numpy as np

from app.science.arrays import Floats
from app.science.fusion import under_metric
from app.science.metric import Metric
from app.storage.index import Index


def metric_to_bytes(metric: Metric) -> bytes:
    file = io.BytesIO()
    np.savez(file, centre=metric.centre, projection=metric.projection)
    return file.getvalue()


class Projection:
    def __init__(self, metric_id: int, body: bytes) -> None:
        self.id = metric_id
        self.metric = Metric(**np.load(io.BytesIO(body)))
        self._source: object = None
        self._done = Index()
        self._lock = threading.Lock()

    def of(self, index: Index) -> Floats:
        """Snapshots that share a buffer agree on the rows that they have in common, so only new rows cost."""
        embeddings = index["embedding"]
        with self._lock:
            if embeddings.base is not self._source:
                self._source, self._done = embeddings.base, Index()
            if (start := len(self._done)) < len(index):
                new = under_metric(embeddings[start:], self.metric)
                self._done = self._done.extended({"id": index["id"][start:], "embedding": new})
            return self._done["embedding"][: len(index)]
