"""A metric fitted to a library: directions in which a taxon's own specimens differ count for little."""

from dataclasses import dataclass

import numpy as np

from app.science.arrays import Floats, Integers

DIMENSIONS = 128
# The scatter within taxa is mixed with this share of a sphere: few libraries can pin it down.
SHRINKAGE = 0.3
# With fewer taxa, or fewer specimens beyond each taxon's first, a fit would learn accidents.
MIN_TAXA = 3
MIN_REPEATS = 20


@dataclass(frozen=True)
class Metric:
    centre: Floats
    projection: Floats

    def project(self, vectors: Floats) -> Floats:
        return (vectors - self.centre) @ self.projection


def fit_metric(
    vectors: Floats, labels: Integers, dimensions: int = DIMENSIONS, shrinkage: float = SHRINKAGE
) -> Metric | None:
    """Whitens the scatter within labels, and keeps the directions in which the most variance remains."""
    _, members, counts = np.unique(labels, return_inverse=True, return_counts=True)
    if len(counts) < MIN_TAXA or len(labels) - len(counts) < MIN_REPEATS:
        return None
    centre, spread = vectors.mean(axis=0), vectors.std(axis=0)
    spread = spread + 0.1 * spread.mean() + 1e-9
    scaled = ((vectors - centre) / spread).astype(np.float64)
    means = np.zeros((len(counts), scaled.shape[1]))
    np.add.at(means, members, scaled / counts[members, None])
    residuals = scaled - means[members]
    variances, axes = np.linalg.eigh(residuals.T @ residuals)
    whitening = axes / np.sqrt(
        (1 - shrinkage) * np.maximum(variances, 0) / (variances.mean() + 1e-9) + shrinkage
    )
    whitened = scaled @ whitening
    _, directions = np.linalg.eigh(whitened.T @ whitened)
    projection = whitening @ directions[:, -dimensions:] / spread[:, None]
    return Metric(centre.astype(np.float32), projection.astype(np.float32))
