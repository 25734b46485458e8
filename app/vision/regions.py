"""Binary masks of 0 and 255: closing their gaps, filling them and tracing them."""

import math
from itertools import combinations
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from app.science.arrays import Outline
from app.science.outline import clockwise, perimeter, resample

Image = NDArray[Any]
"""What OpenCV takes and gives."""

MAX_POINTS = 1024

# A sketch: its pen and the gaps that are bridged, as shares of the drawing's size.
MAX_PEN = 0.035
MAX_GAP = 0.35
MAX_NEAR_MISS = 0.08
MAX_STROKES = 50
# A sketch is closed when it encloses this many times the area of its ink.
MIN_ENCLOSED = 3


def outer_contours(mask: Image) -> list[Image]:
    return list(cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0])


def filled(contours: list[Image], shape: tuple[int, ...]) -> Image:
    return cv2.drawContours(np.zeros(shape[:2], np.uint8), contours, -1, 255, cv2.FILLED)


def closing(mask: Image, radius: float) -> Image:
    """The mask with gaps up to twice the radius bridged, and whatever that encloses filled."""
    pad = int(radius) + 2
    outside = cv2.copyMakeBorder(~mask, pad, pad, pad, pad, cv2.BORDER_CONSTANT, value=255)
    grown = (cv2.distanceTransform(outside, cv2.DIST_L2, 5) <= radius).view(np.uint8)
    solid = cv2.distanceTransform(filled(outer_contours(grown), grown.shape), cv2.DIST_L2, 5) > radius
    return np.asarray(solid[pad:-pad, pad:-pad].view(np.uint8) * np.uint8(255) | mask)


def opening(mask: Image, radius: float) -> Image:
    """The mask without the parts that are thinner than twice the radius."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * round(radius) + 1,) * 2)
    return cv2.morphologyEx(mask, cv2.MORPH_OPEN, disc, borderType=cv2.BORDER_CONSTANT, borderValue=0)


def trace(contour: Image, mask: Image) -> Outline:
    """A smooth outline along the outer edge of the contour's pixels. Greys in the mask there shift it."""
    left, top, width, height = cv2.boundingRect(contour)
    corner = np.array([left - 2, top - 2], dtype=np.int32)
    solid = filled([contour - corner], (height + 4, width + 4))
    greys = np.pad(mask, 2)[top : top + height + 4, left : left + width + 4]
    square = np.ones((3, 3), np.uint8)
    inner = np.maximum(cv2.erode(solid, square), solid // 255 * 128)
    fine = cv2.resize(np.clip(greys, inner, cv2.dilate(solid, square)), None, fx=3, fy=3)
    # Below half, to make up for the tracing, which follows the centres of the finer pixels.
    points = max(outer_contours((fine > 90).view(np.uint8)), key=len)[:, 0].astype(np.float64)
    smooth = cv2.GaussianBlur(np.pad(points, ((9, 9), (0, 0)), mode="wrap"), (1, 19), 0, sigmaY=3)[9:-9]
    outline = clockwise((smooth - 1) / 3 + corner)
    return resample(outline, int(np.clip(perimeter(outline), 64, MAX_POINTS)))


def bridged(ink: Image) -> Image:
    """A line sketch with the gaps in its line closed; any other mask as it is."""
    area, contours = cv2.countNonZero(ink), outer_contours(ink)
    size = max(cv2.boundingRect(ink)[2:])
    pen = 2 * area / max(1, sum(len(contour) for contour in contours))

    def encloses_paper(mask: Image) -> bool:
        return cv2.countNonZero(filled(outer_contours(mask), mask.shape)) > MIN_ENCLOSED * area

    if not area or pen > MAX_PEN * size or len(contours) > MAX_STROKES or encloses_paper(ink):
        return ink
    # A pen draws evenly; a thin body with a thick part is a silhouette.
    if cv2.distanceTransform(ink, cv2.DIST_L2, 3).max() > pen + 1:
        return ink
    joined = ink.copy()
    ends = [end for contour in contours for end in _stroke_ends(contour[:, 0], pen)][: 2 * MAX_STROKES]
    loose = set(ends)
    for first, second in sorted(combinations(ends, 2), key=lambda pair: math.dist(*pair)):
        if {first, second} <= loose and math.dist(first, second) <= MAX_GAP * size:
            cv2.line(joined, first, second, 255, max(1, round(pen)))
            loose -= {first, second}
    if encloses_paper(joined):
        return joined
    # What is left is an end that stops just short of the middle of another stroke.
    solid = closing(joined, MAX_NEAR_MISS * size / 2)
    return solid if encloses_paper(solid) else ink


def _stroke_ends(points: Image, pen: float) -> list[tuple[int, int]]:
    """Where the contour of a stroke turns round and runs back along itself."""
    reach = round(4 * pen) + 8
    spread = np.hypot(*(np.roll(points, reach, axis=0) - np.roll(points, -reach, axis=0)).T)
    ends: list[tuple[int, int]] = []
    while spread.min() <= 1.5 * pen + 1:
        at = int(spread.argmin())
        ends.append((int(points[at, 0]), int(points[at, 1])))
        spread[np.arange(at - reach, at + reach + 1) % len(points)] = np.inf
    return ends
