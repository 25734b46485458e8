"""A person's word on which object is meant."""

from dataclasses import dataclass

import numpy as np

from app.errors import InvalidInput
from app.science.arrays import Outline


@dataclass(frozen=True)
class Point:
    x: float
    y: float


@dataclass(frozen=True)
class Box:
    left: float
    top: float
    right: float
    bottom: float


@dataclass(frozen=True)
class Polygon:
    outline: Outline
    """Already validated. It is taken as the outline, as drawn."""


Hint = Point | Box | Polygon


def check_hint(hint: Hint, width: int, height: int) -> None:
    """Requires that the hint lies on the picture. A box or polygon may overhang it."""
    match hint:
        case Point(x, y):
            low = high = np.array([x, y])
        case Box(left, top, right, bottom):
            low, high = np.array([left, top]), np.array([right, bottom])
            if not (high - low >= 4).all():
                raise InvalidInput("A box is left, top, right, bottom, and at least 4 pixels wide and high.")
        case Polygon(outline):
            low, high = outline.min(axis=0), outline.max(axis=0)
    size, kind = np.array([width, height]), type(hint).__name__.lower()
    if not ((high >= -0.5).all() and (low <= size - 0.5).all()):
        raise InvalidInput(f"The {kind} lies outside the image, which is {width}×{height} pixels.")
    if (low < -size).any() or (high > 2 * size).any():
        raise InvalidInput(f"The {kind} reaches far beyond the image, which is {width}×{height} pixels.")
