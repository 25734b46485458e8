"""The valve's form as a flora describes it: ends, margins and curvature, as numbers free of size and pose."""

import cv2
import numpy as np

from app.errors import InvalidOutline
from app.science.arrays import Floats
from app.science.geometry import Pose
from app.science.outline import closed, level_crossings, perimeter, resample, signed_area

STATIONS = 100
"""Slices across the major axis, so that a station's index is a percentage of the length."""

_POSITIONS = (np.arange(STATIONS) + 0.5) / STATIONS * 2 - 1
_LEGENDRE = np.polynomial.legendre.legvander(_POSITIONS, 5)
_FIT = np.linalg.pinv(_LEGENDRE)
_SLOPES = np.gradient(_LEGENDRE, axis=0)


def _band(*stretches: tuple[int, int]) -> Floats:
    """Weights that average over these stretches of stations."""
    weights = np.zeros(STATIONS)
    for first, beyond in stretches:
        weights[first:beyond] = 1
    return np.asarray(weights / weights.sum())


_BULGE = _band((40, 60)) - _band((10, 20), (80, 90))
_WIDTH_BANDS = np.stack([_band((at - 1, at + 1), (99 - at, 101 - at)) for at in (5, 15, 30)])
_END_BANDS = np.stack([_band((4, 12)), _band((88, 96))])
# How far the margin between 3% and 24% of the length lies inside the straight line between those two.
_PROTRACTION = _band((3, 4), (24, 25), (75, 76), (96, 97)) - _band((3, 25), (75, 97))


def margins(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The lowest and highest y at each station, in units of the length."""
    length = np.ptp(x)
    station, crossing, _ = level_crossings(closed(x - x.min()) / length * STATIONS - 0.5, closed(y) / length)
    low, high = np.full(STATIONS, np.inf), np.full(STATIONS, -np.inf)
    np.minimum.at(low, station, crossing)
    np.maximum.at(high, station, crossing)
    return low, high


def _dip(widths: Floats) -> float:
    """The depth of the deepest narrowing that has wider parts on both sides."""
    brim = np.minimum(np.maximum.accumulate(widths), np.maximum.accumulate(widths[::-1])[::-1])
    return float((brim - widths).max())


def valve_form(pose: Pose, low: Floats, high: Floats) -> dict[str, float]:
    """The form features, from the posed outline and its `margins`."""
    midline = _FIT @ ((low + high) / 2)
    # A slice meets a curved valve aslant, and so overstates its width.
    across = (high - low) / np.hypot(1, _SLOPES @ midline * STATIONS)
    breadth = across.max()
    if not breadth > 1e-9:
        raise InvalidOutline("The outline has no width along its length: it is a line with a speck on it.")
    widths = across / breadth
    halves = np.stack([widths[: STATIONS // 2], widths[: STATIONS // 2 - 1 : -1]])
    taper = (halves[0] + halves[1]) / 2
    # Stations that lie a quarter and a half of the valve's width from its tips.
    tip, end = np.interp(np.array([0.25, 0.5]) * breadth * STATIONS - 0.5, np.arange(len(taper)), taper)
    bulges = high @ _BULGE, -low @ _BULGE
    at_5, at_15, at_30 = (_WIDTH_BANDS @ widths).tolist()
    narrower, wider = sorted((_END_BANDS @ widths).tolist())

    even = resample(pose.outline / np.ptp(pose.outline[:, 0]), 256)
    area = signed_area(even)
    hull = cv2.contourArea(cv2.convexHull(even.astype(np.float32)))
    return {
        "slenderness": float(1 / breadth),
        "end_bluntness": float(tip),
        "end_width": float(end),
        "end_constriction": (_dip(halves[0, :30]) + _dip(halves[1, :30])) / 2,
        "end_protraction": float(widths @ _PROTRACTION),
        "narrower_end": narrower,
        "wider_end": wider,
        "width_at_5": at_5,
        "width_at_15": at_15,
        "width_at_30": at_30,
        "central_constriction": _dip(widths[20:80]),
        "heteropolarity": float(abs((halves[0] - halves[1]).sum()) / len(taper)),
        "dorsiventrality": float(abs(midline[2]) * 1.5 / breadth),
        "ventral_convexity": float(min(bulges) / breadth),
        "dorsal_convexity": float(max(bulges) / breadth),
        "sigmoidity": float(abs(midline[3]) / breadth),
        "rectangularity": float(widths.sum() / STATIONS),
        "solidity": min(1.0, area / hull) if hull else 1.0,
        "circularity": 4 * np.pi * area / perimeter(even) ** 2,
    }
