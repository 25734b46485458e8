"""What the drills share: a scratch store that outlives its servers, and pictures that cost little."""

import itertools
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from app.formats.images import encode_png
from app.settings import Settings
from benchmarks.service import Service, running_service

COLLECTION = "drill"
PATIENCE_SECONDS = 180

_serials = itertools.count()


class DrillFailed(AssertionError):
    pass


def require(condition: object, cause: str) -> None:
    if not condition:
        raise DrillFailed(cause)


def wait_until(condition: Callable[[], object], what: str) -> float:
    """How many seconds it took."""
    started = time.monotonic()
    while not condition():
        require(time.monotonic() - started < PATIENCE_SECONDS, f"Waited in vain until {what}.")
        time.sleep(0.2)
    return time.monotonic() - started


def memory_mb(service: Service, peak: bool = False) -> int:
    """The server process's resident memory."""
    status = Path(f"/proc/{service.process.pid}/status").read_text()
    (kilobytes,) = re.findall(r"VmHWM:\s+(\d+)" if peak else r"VmRSS:\s+(\d+)", status)
    return int(kilobytes) // 1024


def new_picture() -> bytes:
    """One dark ellipse, in a file that differs from every other."""
    random = np.random.default_rng(next(_serials))
    pixels = random.integers(236, 240, (48, 80), np.uint8)
    axes = int(random.integers(22, 34)), int(random.integers(8, 18))
    return encode_png(cv2.ellipse(pixels, (40, 24), axes, 0, 0, 360, 30, -1, cv2.LINE_AA))


@dataclass(frozen=True)
class Rig:
    folder: Path
    log: Path
    database_url: str | None = None

    @property
    def settings(self) -> Settings:
        return Settings(data=self.folder, database_url=self.database_url)

    @contextmanager
    def serving(self, workers: int = 1) -> Iterator[Service]:
        # Always stated, so that a drill cannot reach the store of the person who runs it.
        address = self.database_url or ""
        with running_service(self.folder, workers, self.log, FRUSTULE_DATABASE_URL=address) as service:
            made = service.client.post("/v1/collections", json={"name": COLLECTION, "subject": "general"})
            require(made.status_code in (201, 409), made.text)
            yield service
