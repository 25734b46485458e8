"""The distance of `method=best`: appearance, outline and size in one number.

A fused vector is [appearance, form, |both|²], so the distances to a whole library are one matrix product.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from app.science.arrays import Floats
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
SIZE_TOLERANCE = np.log(np.array([1.5, 1.2, 1.2], np.float32))
# What a gross mismatch in each costs. It is bounded, so that a wrong scale or a miscount cannot bury a match.
SIZE_PENALTY = np.array([0.12, 0.25, 0.1], np.float32)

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
    return _joined(appearance, form * np.array([*FORM_WEIGHTS.values()], np.float32))


def appearance_of(vectors: Floats) -> Floats:
    return vectors[..., : -FORM_SIZE - 1]


def form_of(vectors: Floats) -> Floats:
    return vectors[..., -FORM_SIZE - 1 : -1]


def under_metric(vectors: Floats, metric: Metric) -> Floats:
    """Fused vectors whose appearance is as the fitted metric sees it."""
    return _joined(metric.project(appearance_of(vectors)), form_of(vectors))


def _joined(appearance: Floats, form: Floats) -> Floats:
    both = np.concatenate(
        [appearance / (np.linalg.norm(appearance, axis=-1, keepdims=True) + 1e-9), form], axis=-1
    )
    return np.concatenate([both, (both**2).sum(axis=-1, keepdims=True)], axis=-1, dtype=np.float32)


def size_vector(measurements: Measurements) -> Floats:
    """Logarithms of length and width in µm and of the stria density; NaN where unknown."""
    values = [measurements.length_um, measurements.width_um, measurements.striae_per_10um]
    return np.log(np.array(values, np.float64)).astype(np.float32)


def fused_distances(query: Floats, query_size: Floats, vectors: Floats, sizes: Floats) -> Floats:
    """From one specimen to each row of (n, d) vectors and (n, 3) sizes."""
    distances = vectors @ np.append(-2 * query[:-1], np.float32(1))
    distances += query[-1]
    if not np.isnan(query_size).all():
        distances += _size_penalties(query_size, sizes)
    return np.asarray(np.maximum(distances, 0, out=distances))


def _size_penalties(query_size: Floats, sizes: Floats) -> Floats:
    """Only a mismatch counts, never an agreement, so a specimen without a scale is at no disadvantage."""
    excess = np.abs(sizes - query_size) / SIZE_TOLERANCE - 0.5
    return np.asarray(np.fmin(np.fmax(excess, 0) / 2.5, 1) @ SIZE_PENALTY)


def fused_similarity(distances: Floats) -> Floats:
    return 100 * np.exp2(-((distances / HALF_SIMILAR) ** 1.5))


def match_parts(query: Floats, query_size: Floats, vectors: Floats, sizes: Floats) -> Parts:
    squares = (vectors - query) ** 2
    appearance, form = appearance_of(squares).sum(axis=1), form_of(squares).sum(axis=1)
    size = 100 * np.exp2(-np.mean(((sizes - query_size)[:, :2] / SIZE_TOLERANCE[:2] / 2) ** 2, axis=1))
    return Parts(fused_similarity(appearance), 100 * np.exp2(-10 * form), size)
