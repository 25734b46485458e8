"""Input past each limit must be refused promptly and cheaply; the largest that labs bring must work."""

import io
import time
import zipfile
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
import tifffile

from app.formats.images import encode_png
from app.formats.planes import MAX_PLANES
from app.formats.zips import MAX_ENTRIES
from app.science.outline import MAX_OUTLINE_POINTS
from app.vision.synthetic import draw_field
from benchmarks.drills.rig import Rig, expect, memory_mb

Case = tuple[str, int, str, dict[str, Any]]  # what, the right status, the route, the request


def try_limits(rig: Rig) -> dict[str, Any]:
    with rig.serving() as service:
        figures = {"at rest": f"peak {memory_mb(service, peak=True)} MB"}
        for what, status, route, request in _cases():
            started = time.monotonic()
            expect(service.client.post(route, **request), status)
            seconds = time.monotonic() - started
            figures[what] = f"{status} in {seconds:.2f} s, peak {memory_mb(service, peak=True)} MB"
    return figures


def _cases() -> Iterator[Case]:
    def upload(data: bytes) -> dict[str, Any]:
        return {"files": {"file": data}}

    yield "144 megapixels", 413, "/v1/images", upload(encode_png(np.zeros((12_000, 12_000), np.uint8)))
    yield "too many planes", 413, "/v1/images", upload(_tiff(np.zeros((MAX_PLANES + 1, 8, 8), np.uint8)))
    turn = np.linspace(0, 2 * np.pi, MAX_OUTLINE_POINTS + 10, endpoint=False)
    circle = (np.c_[np.cos(turn), np.sin(turn)] * 1e5).round(1).tolist()
    yield "too many outline points", 422, "/v1/search/outline", {"json": {"outline": circle}}
    yield "too many zip entries", 413, "/v1/imports", upload(_zip(MAX_ENTRIES + 1, b""))
    yield "a zip of 2 MB that unpacks to 2 GB", 413, "/v1/imports", upload(_zip(20, bytes(10**8)))
    field = cv2.resize(draw_field(["club", "oval"]).pixels, (8660, 5780), interpolation=cv2.INTER_LINEAR)
    yield "50 megapixels of 16 bits", 201, "/v1/images", upload(_tiff(field.astype(np.uint16) * 257))


def _tiff(samples: Any) -> bytes:
    file = io.BytesIO()
    tifffile.imwrite(file, samples, photometric="minisblack")
    return file.getvalue()


def _zip(entries: int, content: bytes) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED if content else zipfile.ZIP_STORED) as archive:
        for number in range(entries):
            archive.writestr(f"{number}.png", content)
    return file.getvalue()
