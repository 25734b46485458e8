"""Ballarò's distance and percentage (equations 2 and 3), and the selection of the nearest rows."""

import numpy as np
from numpy.typing import NDArray

from app.science.arrays import Floats, Integers
from app.science.elliptic import HARMONICS

# The distance that is called 50% similar. The paper's figure 10 shows loose likenesses about this far.
HALF_SIMILAR_EFD = 0.5
# Sorting this many values is quicker than selecting among them first.
SORTED_WHOLE = 256


def efd_signature(coefficients: Floats) -> NDArray[np.float32]:
    """Equation 2's Δ: |a| + |b| + |c| + |d| of each normalised harmonic. (..., 50, 4) gives (..., 50)."""
    return np.asarray(np.abs(coefficients).sum(axis=-1), dtype=np.float32)


def efd_distances(query: Floats, signatures: Floats, harmonics: int = HARMONICS) -> Floats:
    """Equation 2 from one signature to each row of (n, 50) signatures, over the first harmonics."""
    gaps = signatures - query
    return np.asarray(np.einsum("ij->i", np.abs(gaps, out=gaps)[:, :harmonics]))


def efd_similarity(distances: Floats) -> Floats:
    """0 to 100 from the pair's distance alone."""
    return np.asarray(100 * np.exp2(-distances / HALF_SIMILAR_EFD))


def relative_similarity(distances: Floats, nearest: float, farthest: float) -> Floats:
    """Equation 3: 100 for the nearest of all searched and 0 for the farthest; 100 if they are equal."""
    if farthest <= nearest:
        return np.full(len(distances), 100.0)
    return np.asarray(np.clip(100 * (1 - (distances - nearest) / (farthest - nearest)), 0, 100))


def smallest(values: Floats, count: int) -> Integers:
    """The positions of the `count` smallest values, in order; the earlier position wins a tie."""
    if len(values) <= max(count, SORTED_WHOLE):
        return values.argsort(kind="stable")[:count]
    (within,) = (values <= np.partition(values, count - 1)[count - 1]).nonzero()
    return np.asarray(within[values[within].argsort(kind="stable")[:count]])
