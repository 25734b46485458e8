"""The histogram of gradient directions and its moments (Fischer et al., section 4)."""

import numpy as np

from app.science.arrays import Floats
from app.science.patch import Patch

_DEGREES = np.arange(361.0)


def direction_histogram(patch: Patch) -> Floats | None:
    """The share of gradient strength in each degree from the major axis; None for an even grey."""
    dx, dy = (component[patch.region] for component in patch.gradient)
    degrees = np.rint(np.arctan2(dy, dx) * np.float32(180 / np.pi)).astype(np.intp)
    degrees[degrees < 0] += 360
    histogram = np.bincount(degrees, np.sqrt(dx * dx + dy * dy), minlength=360)
    return histogram / histogram.sum() if histogram.sum() > 1 else None


def texture_moments(histogram: Floats) -> tuple[float, float, float, float]:
    """Mean, variance, skewness and excess kurtosis (equations 7 to 10), in degrees.

    Either end could be 0°, and the valve could lie either way up: the reading with the least mean is taken.
    """
    ends = np.stack([histogram, np.roll(histogram, 180)])
    # 0° is also 360°. Sharing that bin between them makes a mirror image the exact reverse.
    ends = np.column_stack([ends, ends[:, 0]])
    ends[:, [0, -1]] /= 2
    readings = np.concatenate([ends, ends[:, ::-1]])
    shares = readings[(readings @ _DEGREES).argmin()]
    mean = shares @ _DEGREES
    offsets = _DEGREES - mean
    squares = offsets * offsets
    variance = shares @ squares
    if variance < 1e-9:
        return float(mean), 0.0, 0.0, 0.0
    skewness, kurtosis = shares @ (squares * offsets) / variance**1.5, shares @ squares**2 / variance**2 - 3
    return float(mean), float(variance), float(skewness), float(kurtosis)
