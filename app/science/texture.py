"""The histogram of gradient directions and its moments (Fischer et al., section 4)."""

import cv2
import numpy as np

from app.science.arrays import Floats
from app.science.patch import Patch

_DEGREES = np.arange(361.0)
_READINGS = np.array([(start + sense * np.arange(361)) % 360 for sense in (1, -1) for start in (0, 180)])


def direction_histogram(patch: Patch) -> Floats | None:
    """The share of gradient strength in each degree from the major axis; None for an even grey."""
    dx, dy = (component[patch.region] for component in patch.gradient)
    strength, degrees = cv2.cartToPolar(dx, dy, angleInDegrees=True)
    histogram = np.bincount(np.rint(degrees).astype(np.intp).ravel(), strength.ravel(), minlength=361)
    histogram[0] += histogram[360]
    histogram = histogram[:360]
    return histogram / histogram.sum() if histogram.sum() > 1 else None


def texture_moments(histogram: Floats) -> tuple[float, float, float, float]:
    """Mean, variance, skewness and excess kurtosis (equations 7 to 10), in degrees.

    Either end could be 0°, and the valve could lie either way up: the reading with the least mean is taken.
    """
    readings = histogram[_READINGS]
    # 0° is also 360°. Sharing that bin between them makes a mirror image the exact reverse.
    readings[:, ::360] /= 2
    shares = readings[(readings @ _DEGREES).argmin()]
    mean = shares @ _DEGREES
    offsets = _DEGREES - mean
    squares = offsets * offsets
    variance = shares @ squares
    if variance < 1e-9:
        return float(mean), 0.0, 0.0, 0.0
    skewness, kurtosis = shares @ (squares * offsets) / variance**1.5, shares @ squares**2 / variance**2 - 3
    return float(mean), float(variance), float(skewness), float(kurtosis)
