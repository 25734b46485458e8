"""Samples of any depth, with or without alpha, to upright 8-bit grey or RGB."""

import cv2
import numpy as np

from app.errors import DamagedImage
from app.formats.planes import Samples
from app.science.arrays import Pixels

_HEADROOM = 0.1  # Share of the range added at each end, for the fine detail that a median flattens.
_LIGHT_INK = 200
_ROWS_AT_ONCE = 256  # Keeps the floating-point copy of a large capture small.


def to_pixels(samples: Samples, orientation: int = 1) -> Pixels:
    channels = samples.shape[2] if samples.ndim == 3 else 1
    colour = samples[..., :3] if channels >= 3 else samples[..., 0] if samples.ndim == 3 else samples
    pixels = _grey_if_colourless(_to_8_bits(colour))
    if channels in (2, 4):
        pixels = _on_contrasting_ground(pixels, samples[..., -1])
    return np.require(_upright(pixels, orientation), requirements=["C", "W"])


def _to_8_bits(samples: Samples) -> Pixels:
    """8-bit values stay as they are. Deeper ones are stretched: a file seldom says how many bits it uses."""
    if samples.dtype == np.uint8:
        return samples
    if samples.dtype == bool:
        return samples.astype(np.uint8) * np.uint8(255)
    if samples.dtype != np.uint16:
        samples = _finite_floats(samples)
    low, high = _tonal_range(samples)
    if low == high:
        return np.full(samples.shape, 128 if high else 0, np.uint8)
    pixels = np.empty(samples.shape, np.uint8)
    for top in range(0, len(samples), _ROWS_AT_ONCE):
        rows = slice(top, top + _ROWS_AT_ONCE)
        pixels[rows] = (np.clip(samples[rows], low, high) - low) * (255 / (high - low)) + 0.5
    return pixels


def _finite_floats(samples: Samples) -> Samples:
    """Float32, with NaN and infinity set to the median so that they read as background."""
    if samples.dtype.kind == "c":
        raise DamagedImage("The image holds complex numbers, not brightness.")
    with np.errstate(all="ignore"):
        floats: Samples = np.require(samples, np.float32, ["W"])
        finite = np.isfinite(floats)
    if not finite.any():
        raise DamagedImage("Every pixel of the image is NaN or infinite.")
    if not finite.all():
        valid = floats[finite]
        floats[~finite] = np.quantile(valid[:: 1 + valid.size // 10**6], 0.5, method="lower")
    return floats


def _tonal_range(samples: Samples) -> tuple[np.float64, np.float64]:
    """The extremes that survive a 3×3 median. Percentiles would flatten a small valve in a wide field."""
    lowest, highest = float(samples.min()), float(samples.max())
    smooth = cv2.medianBlur(np.ascontiguousarray(samples), 3)
    low, high = float(smooth.min()), float(smooth.max())
    if high == 0xFFFF and (unsaturated := float(smooth.max(where=smooth < high, initial=0))) < high / 4:
        high = unsaturated  # A white scale bar, burnt into 12- or 14-bit data.
    if low < high:
        spare = _HEADROOM * (high - low)
        lowest, highest = max(lowest, low - spare), min(highest, high + spare)
    return np.float64(lowest), np.float64(highest)


def _grey_if_colourless(pixels: Pixels) -> Pixels:
    def colourless(part: Pixels) -> bool:
        return np.array_equal(part[..., 0], part[..., 1]) and np.array_equal(part[..., 1], part[..., 2])

    # The sparse look settles nearly every colour picture at no cost.
    return (
        pixels[..., 0]
        if pixels.ndim == 3 and colourless(pixels[::16, ::16]) and colourless(pixels)
        else pixels
    )


def _on_contrasting_ground(pixels: Pixels, alpha: Samples) -> Pixels:
    """Lay a transparent picture on white, or on black if its ink is light. Uniform alpha hides nothing."""
    if alpha.min() == alpha.max():
        return pixels
    opacity = cv2.convertScaleAbs(np.ascontiguousarray(alpha), alpha=255 / float(alpha.max()))
    pixels = np.ascontiguousarray(pixels)
    ink = cv2.mean(pixels, mask=cv2.compare(opacity, np.array(128.0), cv2.CMP_GE))
    if pixels.ndim == 3:
        opacity = cv2.cvtColor(opacity, cv2.COLOR_GRAY2RGB)
    if np.mean(ink[: 3 if pixels.ndim == 3 else 1]) > _LIGHT_INK:
        laid = cv2.multiply(pixels, opacity, scale=1 / 255)
    else:
        laid = cv2.bitwise_not(cv2.multiply(~pixels, opacity, scale=1 / 255))
    return _grey_if_colourless(np.asarray(laid, np.uint8))


def _upright(pixels: Pixels, orientation: int) -> Pixels:
    if orientation in (5, 6, 7, 8):
        pixels = np.asarray(cv2.transpose(np.ascontiguousarray(pixels)), np.uint8)
    flip = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}.get(orientation)
    return pixels if flip is None else np.asarray(cv2.flip(np.ascontiguousarray(pixels), flip), np.uint8)
