"""How the ornament lies on the valve face, from the strength and slant of its gradients in a few zones."""

import cv2
import numpy as np

from app.science.arrays import Floats
from app.science.patch import Patch

_ALONG = np.linspace(-0.8, 0.8, 81, dtype=np.float32)
_ACROSS = np.linspace(-0.75, 0.75, 25, dtype=np.float32)[:, None]
"""Places on the valve face: 0 is its middle, ±1 its tips or margins. The margin's own edge is left out."""

_AXIAL = np.abs(_ACROSS) < 0.2
_FLANKS = np.abs(_ACROSS) > 0.35
_CENTRAL = np.abs(_ALONG) < 0.06
_BODY = np.abs(_ALONG) > 0.15
_INNER = _BODY & (np.abs(_ALONG) < 0.45)
_ZONES = np.stack(
    np.broadcast_arrays(_FLANKS & _BODY, _AXIAL & _BODY, _FLANKS & _CENTRAL, _FLANKS & _INNER),
    dtype=np.float32,
).reshape(4, -1)
_ZONES /= _ZONES.sum(axis=1, keepdims=True)
_QUADRANT = np.sign(_ALONG * _ACROSS)


def ornament_layout(patch: Patch, low: Floats, high: Floats) -> dict[str, float]:
    """`low` and `high` are the outline's margins at evenly spaced stations, in units of its length."""
    stations = (_ALONG + 1) / 2 * len(low) - 0.5
    low, high = (
        np.interp(stations, np.arange(len(side)), side * patch.length).astype(np.float32)
        for side in (low, high)
    )
    y = np.float32(patch.centre[1]) + (low + high) / 2 + _ACROSS * (high - low) / 2
    x = np.tile(
        np.float32((patch.grey.shape[1] - 1) / 2) + _ALONG * np.float32(patch.length / 2), (len(y), 1)
    )
    dx, dy = (cv2.remap(component, x, y, cv2.INTER_LINEAR) for component in patch.gradient)
    products = np.stack([dx * dx, dy * dy, dx * dy * _QUADRANT]).reshape(3, -1)
    along, across, slant = (products @ _ZONES.T).astype(np.float64)
    # A floor of one keeps the ratios finite, and steady, on a smooth valve.
    flanks, axis, centre, inner_flanks = along + 1
    on_flanks, on_axis = across[:2] + 1
    return {
        "transverse_ornament": float(flanks / (flanks + on_flanks)),
        "stria_radiation": float(np.degrees(np.arctan2(-2 * slant[3], inner_flanks) / 2)),
        "axial_ornament": float(np.sqrt(axis / flanks)),
        "axial_line": float(np.sqrt(on_axis / (flanks + on_flanks))),
        "central_ornament": float(np.sqrt(centre / inner_flanks)),
    }
