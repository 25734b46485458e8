"""The distance of `method=best`: appearance, outline and size in one number.

A fused vector is [appearance, form], and loses nothing when kept as float16.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from app.science.arrays import Floats, Mask
from app.science.blocks import Blocks
from app.science.halves import squared_distances, widened
from app.science.measurements import Measurements
from app.science.metric import Metric

# What one unit of each feature adds to the distance's root.
FORM_WEIGHTS = {
    "slenderness": 0.3,
    "width_at_5": 0.3,
    "width_at_15": 0.3,
    "width_at_30": 0.3,
    "end_constriction": 0.5,
    "central_constriction": 0.5,
    "heteropolarity": 0.5,
    "dorsiventrality": 0.1,
}
FORM_SIZE = len(FORM_WEIGHTS)

# Differences in log length, width and stria density that a species' own valves commonly show. Valves shorten
# with each division, but keep their width and striae.
SIZE_TOLERANCE = np.log([1.5, 1.2, 1.2])
# What a gross mismatch in each costs. It is bounded, so that a wrong scale or a miscount cannot bury a match.
SIZE_PENALTY = np.array([0.12, 0.25, 0.1])
# In tolerances: where a difference starts to cost, and where it is gross.
SLIGHT, GROSS = 0.5, 3

HALF_SIMILAR = 1.0


@dataclass(frozen=True)
class Parts:
    """Similarities from 0 to 100, one for each row. Size is NaN unless both sides have a scale."""

    appearance: Floats
    shape: Floats
    size: Floats


def fused_vector(appearance: Floats, features: Mapping[str, float | None]) -> Floats:
    form = np.array([features[name] for name in FORM_WEIGHTS], np.float32)
    form[0] = math.log(form[0])
    return joined(appearance, form * np.array([*FORM_WEIGHTS.values()], np.float32))


def appearance_of(vectors: Floats) -> Floats:
    return vectors[..., :-FORM_SIZE]


def form_of(vectors: Floats) -> Floats:
    return vectors[..., -FORM_SIZE:]


def under_metric(vectors: Floats, metric: Metric) -> Floats:
    """Fused vectors whose appearance is as the fitted metric sees it."""
    # BLAS rounds a row differently with its place in the matrix. From float64, that does not reach float16.
    return joined(metric.project(appearance_of(vectors).astype(np.float64)), form_of(vectors))


def joined(appearance: Floats, form: Floats) -> Floats:
    direction = appearance / (np.linalg.norm(appearance, axis=-1, keepdims=True) + 1e-9)
    return np.concatenate([direction, form], axis=-1, dtype=np.float16).astype(np.float32)


def size_vector(measurements: Measurements) -> Floats:
    """Logarithms of length and width in µm and of the stria density; NaN where unknown."""
    values = [measurements.length_um, measurements.width_um, measurements.striae_per_10um]
    return np.log(np.array(values, np.float64)).astype(np.float32)


def fused_distances(query: Floats, query_size: Floats, vectors: Floats, sizes: Floats) -> Floats:
    """From one specimen to each row of (n, d) vectors and (n, 3) sizes, in float64."""
    squares = _squared_gaps(query, vectors).sum(axis=1)
    return np.asarray(squares + _size_penalties(query_size.astype(np.float64), sizes))


def scan_fused(query: Floats, query_size: Floats, vectors: Blocks, sizes: Floats, allowed: Mask) -> Floats:
    """`fused_distances` to the allowed rows of a whole library: quickly, and only to float32's precision."""
    distances = vectors.scan(partial(squared_distances, query.astype(np.float16)), allowed)
    if not np.isnan(query_size).all():
        distances += _size_penalties(query_size, sizes).compress(allowed)
    return distances


def _squared_gaps(query: Floats, vectors: Floats) -> Floats:
    return np.asarray((widened(vectors) - query.astype(np.float64)) ** 2)


def _size_penalties(query_size: Floats, sizes: Floats) -> Floats:
    """Only a mismatch counts, never an agreement, so a specimen without a scale is at no disadvantage."""
    gaps = np.subtract(sizes.T, query_size[:, None], order="C")  # a row for each measure, which is quicker
    tolerance, penalty = SIZE_TOLERANCE.astype(gaps.dtype), SIZE_PENALTY.astype(gaps.dtype)
    np.abs(gaps, out=gaps)
    gaps /= tolerance[:, None]
    gaps -= SLIGHT
    np.fmin(np.fmax(gaps, 0, out=gaps), GROSS - SLIGHT, out=gaps)
    return np.asarray(penalty / (GROSS - SLIGHT) @ gaps)


def fused_similarity(distances: Floats) -> Floats:
    return 100 * np.exp2(-((distances / HALF_SIMILAR) ** 1.5))


def match_parts(query: Floats, query_size: Floats, vectors: Floats, sizes: Floats) -> Parts:
    squares = _squared_gaps(query, vectors)
    appearance, form = appearance_of(squares).sum(axis=1), form_of(squares).sum(axis=1)
    size = 100 * np.exp2(-np.mean(((sizes - query_size)[:, :2] / SIZE_TOLERANCE[:2] / 2) ** 2, axis=1))
    return Parts(fused_similarity(appearance), 100 * np.exp2(-10 * form), size)
