"""Whether two specimens are one picture: the correlation of their fine detail, once laid on each other."""

import math
from contextlib import suppress

import cv2
import numpy as np

from app.science.arrays import Floats, Outline, Pixels
from app.science.frames import Frame, Pyramid, Size

PATCH_AREA = 10_000
MARGIN = (1.05, 1.1)
_ALIGNMENT = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 15, 1e-3)


def detail_correlation(first: tuple[Pyramid, Outline], second: tuple[Pyramid, Outline]) -> float:
    """Near 1 for copies, however turned, mirrored, resized or compressed. Takes grey pictures."""
    frames = [Frame.around(outline).grown(*MARGIN) for _, outline in (first, second)]
    frame = min(frames, key=lambda each: each.length)
    zoom = min(1, math.sqrt(PATCH_AREA / (frame.length * frame.breadth)))
    size: Size = (max(16, round(frame.length * zoom)), max(16, round(frame.breadth * zoom)))
    one, other = (
        _detail(picture.patch(each, size)) for (picture, _), each in zip((first, second), frames, strict=True)
    )
    best, everywhere = 0.0, np.ones(one.shape, np.uint8)
    for flipped in (other, other[::-1], other[:, ::-1], other[::-1, ::-1]):
        with suppress(cv2.error):  # how it says that the two do not align at all
            start = np.eye(2, 3, dtype=np.float32)
            best = max(
                best,
                cv2.findTransformECC(
                    one, flipped.copy(), start, cv2.MOTION_AFFINE, _ALIGNMENT, everywhere, 1
                )[0],
            )
    return best


def _detail(patch: Pixels) -> Floats:
    levels = patch.astype(np.float32)
    return np.asarray(cv2.GaussianBlur(levels, (0, 0), 0.7) - cv2.GaussianBlur(levels, (0, 0), 2))
