"""What every image reader returns, the limits it must check first, and the choice of a plane."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from app.errors import DamagedImage, TooLarge

MAX_PIXELS = 100_000_000
MAX_SIDE = 32_000  # OpenCV's warps keep coordinates in 16 bits.
MAX_PLANE_BYTES = 400_000_000  # 66 megapixels of 48-bit colour.
MAX_PLANES = 2_000
MAX_STACK_BYTES = 2_000_000_000  # Planes are decoded one by one, so this bounds time and not memory.

_FOCUS_SIDE = 2048
_SQUARE_TOLERANCE = 0.01
_PLAUSIBLE_UM_PER_PX = (1e-5, 1e3)

Samples = NDArray[Any]
"""One plane at the file's depth: (height, width), or with a last axis of grey+alpha, RGB or RGBA."""


class Scale(NamedTuple):
    um_per_px: float
    source: str


@dataclass(frozen=True)
class Stack:
    """Planes that are decoded on demand. `orientation` is the EXIF code.

    `read_grey` is for a format that can decode a plane's brightness alone more quickly.
    """

    read_plane: Callable[[int], Samples]
    planes: int = 1
    scale: Scale | None = None
    orientation: int = 1
    read_grey: Callable[[int], Samples] | None = None


def scale_of(source: str, x_um: float, y_um: float | None = None) -> Scale | None:
    """A pixel size as a scale, unless it is absurd or the pixels are not square: one number would mislead."""
    finest, coarsest = _PLAUSIBLE_UM_PER_PX
    square = not y_um or abs(y_um - x_um) <= _SQUARE_TOLERANCE * x_um
    return Scale(float(x_um), source) if square and finest <= x_um <= coarsest else None


def check_size(width: int, height: int, bytes_per_pixel: int = 1, planes: int = 1) -> None:
    """Refuse what a header announces, before any pixel is decoded."""
    if min(width, height, planes) < 1:
        raise DamagedImage("The image holds no pixels.")
    if width * height > MAX_PIXELS or max(width, height) > MAX_SIDE:
        raise TooLarge(
            f"The image is {width:,} × {height:,} pixels; "
            f"the limit is {MAX_PIXELS // 10**6} megapixels and {MAX_SIDE:,} a side."
        )
    if planes > MAX_PLANES:
        raise TooLarge(f"The image has more than {MAX_PLANES:,} planes.")
    for what, count, limit in (("One plane", 1, MAX_PLANE_BYTES), ("The stack", planes, MAX_STACK_BYTES)):
        if (size := width * height * bytes_per_pixel * count) > limit:
            raise TooLarge(f"{what} unpacks to {size // 10**6:,} MB; the limit is {limit // 10**6:,} MB.")


def sharpest(stack: Stack) -> tuple[int, Samples]:
    """The index and samples of the plane that is best in focus; the first of equals."""
    planes = ((index, stack.read_plane(index)) for index in range(stack.planes))
    return next(planes) if stack.planes == 1 else max(planes, key=lambda plane: _sharpness(plane[1]))


def _sharpness(samples: Samples) -> float:
    """Variance of the Laplacian, after filters that keep hot pixels and noise from passing for detail."""
    if samples.ndim == 3:
        samples = samples[..., 1 if samples.shape[2] >= 3 else 0]
    with np.errstate(all="ignore"):
        grey = samples.astype(np.float32)
        if not (finite := np.isfinite(grey)).all():
            grey[~finite] = grey[finite].mean() if finite.any() else 0
    smooth = cv2.medianBlur(np.ascontiguousarray(grey), 3)
    while min(smooth.shape) > _FOCUS_SIDE:
        smooth = cv2.pyrDown(smooth)
    _, spread = cv2.meanStdDev(cv2.Laplacian(cv2.GaussianBlur(smooth, (0, 0), 1.2), cv2.CV_32F))
    return float(np.nan_to_num(spread.item()))
