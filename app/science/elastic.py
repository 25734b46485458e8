"""Elastic distance between outlines: each point's view of the rest, matched by dynamic time warping."""

import numpy as np
from numpy.typing import NDArray

Singles = NDArray[np.float32]

POINTS = 64
SECTORS = 16
BAND = 7
STEP_COST = 0.02


def point_views(contours: Singles) -> Singles:
    """(n, POINTS, 2) contours give (n, POINTS, SECTORS) heights over each point's tangent."""
    tangents = np.roll(contours, -1, axis=1) - np.roll(contours, 1, axis=1)
    normals = tangents[..., ::-1] * np.array([-1, 1], dtype=np.float32)
    width = POINTS // SECTORS
    around = (np.arange(POINTS)[:, None] + np.arange(SECTORS) * width + 1) % POINTS
    means = sum(np.roll(contours, -shift, axis=1) for shift in range(width - 1)) / np.float32(width - 1)
    heights = np.einsum("npsc,npc->nps", means[:, around] - contours[:, :, None], normals)
    return heights / (np.linalg.norm(heights, axis=2, keepdims=True) + np.float32(1e-12))
