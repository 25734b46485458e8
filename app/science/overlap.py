"""How far two outlines cover the same area."""

import numpy as np

from app.science.arrays import Outline
from app.science.frames import fill

GRID = 512


def overlap(first: Outline, second: Outline) -> float:
    """Intersection over union, counted on a grid laid over both."""
    if (first.min(axis=0) > second.max(axis=0)).any() or (second.min(axis=0) > first.max(axis=0)).any():
        return 0.0
    both = np.vstack([first, second])
    low, zoom = both.min(axis=0), (GRID - 1) / np.ptp(both, axis=0)
    one, other = (fill((outline - low) * zoom, (GRID, GRID)) for outline in (first, second))
    return float(np.count_nonzero(one & other) / np.count_nonzero(one | other))
