"""The two distortions of Ballarò et al., section 3.1."""

import cv2
import numpy as np

from app.science.arrays import Outline, Pixels
from app.science.frames import Pyramid, rotation
from app.science.outline import extent, resample

MARGIN = 0.15  # of the specimen's extent
# The paper gives the share of the edge that changes, but not by how much.
ARCS = 40
POINTS_AN_ARC = 20
BUMP_HEIGHT = 0.05  # of the specimen's width


def stretched(picture: Pyramid, outline: Outline, stretch: float, angle: float) -> tuple[Pixels, Outline]:
    """The specimen and its surroundings, stretched along x by a share and then turned by `angle` radians."""
    linear = rotation(angle) * [1 + stretch, 1]
    moved = outline @ linear.T
    margin = MARGIN * extent(moved) + 4
    shift = margin - moved.min(axis=0)
    size = np.ceil(moved.max(axis=0) + shift + margin).astype(int).tolist()
    pixels = cv2.warpAffine(
        picture.pixels,
        np.column_stack([linear, shift]),
        size,
        flags=cv2.INTER_CUBIC,
        borderValue=picture.background,
    )
    return np.asarray(pixels, np.uint8), moved + shift


def dented(outline: Outline, share: float, width: float, rng: np.random.Generator) -> Outline:
    """The outline with that share of its length, in short arcs chosen at random, bulging in or out."""
    even = resample(outline, ARCS * POINTS_AN_ARC, start=int(rng.integers(len(outline))))
    heights = np.zeros(ARCS)
    chosen = rng.choice(ARCS, round(share * ARCS), replace=False)
    heights[chosen] = rng.choice([-1, 1], len(chosen)) * BUMP_HEIGHT * width
    bump = np.sin(np.pi * (np.arange(POINTS_AN_ARC) + 0.5) / POINTS_AN_ARC) ** 2
    # Each arc moves at right angles to its chord, so a rough edge does not curl.
    corners = even[::POINTS_AN_ARC]
    chords = np.roll(corners, -1, axis=0) - corners
    normals = chords[:, ::-1] * [1, -1] / (np.hypot(*chords.T)[:, None] + 1e-9)
    return np.asarray(even + (heights[:, None, None] * bump[:, None] * normals[:, None]).reshape(-1, 2))
