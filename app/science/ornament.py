"""How the ornament lies on the valve face, from the strength and slant of its gradients in a few zones."""

import math

import cv2
import numpy as np

from app.science.arrays import Floats
from app.science.patch import Patch

_ALONG = np.linspace(-0.8, 0.8, 81, dtype=np.float32)
_ACROSS = np.linspace(-0.75, 0.75, 25, dtype=np.float32)[:, None]
"""Places on the valve face: 0 is its middle, ±1 its tips or margins. The margin's own edge is left out."""

_FROM_CENTRE, _FROM_AXIS = np.abs(_ALONG), np.abs(_ACROSS)
_FLANKS, _BODY = _FROM_AXIS > 0.35, _FROM_CENTRE > 0.15
_ZONES = {
    "face": _BODY,
    "flanks": _BODY & _FLANKS,
    "axis": _BODY & (_FROM_AXIS < 0.2),
    "beside axis": _BODY & (_FROM_AXIS > 0.2) & (_FROM_AXIS < 0.6),
    "inner flanks": _BODY & _FLANKS & (_FROM_CENTRE < 0.45),
    "end flanks": _FLANKS & (_FROM_CENTRE > 0.59),
    "beside centre": _FLANKS & (_FROM_CENTRE < 0.05),
    "centre": (_FROM_AXIS < 0.4) & (_FROM_CENTRE < 0.09),
}
_ZONE_MEANS = np.stack(np.broadcast_arrays(*_ZONES.values()), dtype=np.float32).reshape(len(_ZONES), -1)
_ZONE_MEANS /= _ZONE_MEANS.sum(axis=1, keepdims=True)
_QUADRANT = np.sign(_ALONG * _ACROSS)
# Added to each mean square, to keep the ratios finite, and steady, on a smooth valve.
_FLOORS = np.array([1, 1, 0.1, 0.1, 20, 20, 0])[:, None]
# The gain of Scharr's kernel over a plain difference.
SCHARR_GAIN = 32


def ornament_layout(patch: Patch, low: Floats, high: Floats) -> dict[str, float]:
    """`low` and `high` are the outline's margins at evenly spaced stations, in units of its length."""
    x, y = _places(patch, low, high)
    # The bend of the grey levels along the valve keeps the striae, and drops margins, raphe and shading.
    ripple, ridges = (cv2.Sobel(patch.grey, cv2.CV_32F, *order, ksize=1) for order in ((2, 0), (0, 2)))
    turns = (cv2.Scharr(ripple, cv2.CV_32F, *order) for order in ((1, 0), (0, 1)))
    changes = np.stack(
        [cv2.remap(change, x, y, cv2.INTER_LINEAR) for change in (*patch.gradient, ripple, ridges, *turns)]
    )
    products = np.concatenate([changes * changes, changes[4:5] * changes[5:] * _QUADRANT])
    means = products.reshape(len(products), -1) @ _ZONE_MEANS.T + _FLOORS
    bars, lines, striae, fine_lines, between, within, slant = (
        dict(zip(_ZONES, row, strict=True)) for row in means.tolist()
    )

    def radiation(zone: str) -> float:
        return math.degrees(math.atan2(-slant[zone], between[zone]))

    on_flanks = bars["flanks"] + lines["flanks"]
    return {
        "transverse_ornament": bars["flanks"] / on_flanks,
        "stria_radiation": radiation("inner flanks"),
        "end_radiation": radiation("end flanks"),
        "stria_fineness": SCHARR_GAIN * math.sqrt(striae["flanks"] / bars["flanks"]),
        "line_fineness": SCHARR_GAIN * math.sqrt(fine_lines["face"] / lines["face"]),
        "punctation": math.sqrt(within["flanks"] / between["flanks"]),
        "axial_ornament": math.sqrt(striae["axis"] / striae["flanks"]),
        "axial_line": math.sqrt(lines["axis"] / on_flanks),
        "lateral_lines": math.sqrt(lines["beside axis"] / lines["axis"]),
        "central_area": math.sqrt(striae["centre"] / striae["inner flanks"]),
        "central_ornament": math.sqrt(striae["beside centre"] / striae["inner flanks"]),
    }


def _places(patch: Patch, low: Floats, high: Floats) -> tuple[Floats, Floats]:
    """The places on the valve face, in the patch's pixels."""
    stations = (_ALONG + 1) / 2 * len(low) - 0.5
    low, high = (
        np.interp(stations, np.arange(len(side)), side * patch.length).astype(np.float32)
        for side in (low, high)
    )
    y = np.float32(patch.centre[1]) + (low + high) / 2 + _ACROSS * (high - low) / 2
    x = np.empty_like(y)
    x[:] = (patch.grey.shape[1] - 1) / 2 + _ALONG * patch.length / 2
    return x, y
