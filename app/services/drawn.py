"""A finished picture, and the ones that a process keeps at hand."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass

from cachetools import LRUCache

KEPT_BYTES = 32 * 2**20


@dataclass(frozen=True)
class Drawn:
    data: bytes
    media_type: str
    um_per_px: float | None


class RecentPictures:
    """A key stands for all that its picture depends on, so none ever goes stale."""

    def __init__(self) -> None:
        self._kept = LRUCache[str, Drawn](KEPT_BYTES, getsizeof=lambda drawn: len(drawn.data))
        self._lock = threading.Lock()

    def get(self, key: str) -> Drawn | None:
        with self._lock:
            return self._kept.get(key)

    def keep(self, pictures: Mapping[str, Drawn]) -> None:
        with self._lock:
            self._kept.update(pictures)
