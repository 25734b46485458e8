"""What the drills share: a scratch store that outlives its servers, and pictures that cost little."""

import itertools
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import httpx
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


def expect(response: httpx.Response, status: int = 200) -> Any:
    """Its JSON, if it has any."""
    asked = f"{response.request.method} {response.url.path}"
    require(response.status_code == status, f"{asked} answered {response.status_code}: {response.text[:300]}")
    return response.json() if response.content else None


def listing(service: Service, route: str) -> Iterator[dict[str, Any]]:
    cursor: dict[str, int] = {}
    while True:
        page = expect(service.client.get(route, params=cursor))
        yield from page["items"]
        if page["next"] is None:
            return
        cursor = {"after": page["next"]}


def make_collection(service: Service) -> None:
    made = service.client.post("/v1/collections", json={"name": COLLECTION, "subject": "general"})
    require(made.status_code in (201, 409), made.text)


def wait_until(condition: Callable[[], object], what: str, pause: float = 0.2) -> float:
    """How many seconds it took."""
    started = time.monotonic()
    while not condition():
        require(time.monotonic() - started < PATIENCE_SECONDS, f"Waited in vain until {what}.")
        time.sleep(pause)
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
    def serving(self) -> Iterator[Service]:
        # Always stated, so that a drill cannot reach the store of the person who runs it.
        address = self.database_url or ""
        with running_service(self.folder, 1, self.log, FRUSTULE_DATABASE_URL=address) as service:
            make_collection(service)
            yield service
