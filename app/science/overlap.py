"""How far two outlines cover the same area."""

from collections.abc import Sequence

import cv2
import numpy as np

from app.science.arrays import Outline
from app.science.frames import fill
from app.science.outline import bounds

GRID = 512
# Two outlines that share half their joint area are of one object: no third can share more with both.
SAME_OBJECT = 0.5


def apart(first: Outline, second: Outline) -> bool:
    """Whether the outlines' upright boxes miss each other."""
    (low, high), (other_low, other_high) = bounds(first), bounds(second)
    return bool((low > other_high).any() or (other_low > high).any())


def depth(outline: Outline, x: float, y: float) -> float:
    """How far the point lies inside the outline; negative outside it."""
    return cv2.pointPolygonTest(outline.astype(np.float32), (x, y), measureDist=True)


def overlap(first: Outline, second: Outline) -> float:
    """Intersection over union, counted on a grid laid over both."""
    if apart(first, second):
        return 0.0
    both = np.vstack([first, second])
    low, zoom = both.min(axis=0), (GRID - 1) / np.ptp(both, axis=0)
    one, other = (fill((outline - low) * zoom, (GRID, GRID)) for outline in (first, second))
    return float(np.count_nonzero(one & other) / np.count_nonzero(one | other))


def pair_outlines(old: Sequence[Outline], new: Sequence[Outline]) -> dict[int, int]:
    """Which new outline lies on the same object as which old one, by place. Best overlaps go first."""
    overlaps = np.array([[overlap(before, after) for after in new] for before in old])
    partners = {}
    while overlaps.size and overlaps.max() >= SAME_OBJECT:
        row, column = np.unravel_index(overlaps.argmax(), overlaps.shape)
        partners[int(row)] = int(column)
        overlaps[row, :] = overlaps[:, column] = 0
    return partners
