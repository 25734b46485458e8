"""The measurements that a diatomist writes down."""

import math
from dataclasses import dataclass

from app.science.arrays import Outline
from app.science.frames import Frame
from app.science.outline import signed_area


@dataclass(frozen=True)
class Measurements:
    length_px: float
    width_px: float
    diameter_px: float | None
    length_um: float | None
    width_um: float | None
    diameter_um: float | None
    striae_per_10um: float | None


def is_centric(outline: Outline, frame: Frame) -> bool:
    """Whether the outline is a disc, allowing for a slight tilt."""
    fill = abs(signed_area(outline)) / (math.pi / 4 * frame.length * frame.breadth)
    return 0.89 < frame.breadth / frame.length < 1.12 and abs(fill - 1) < 0.06


def measure(
    outline: Outline, frame: Frame, slenderness: float, um_per_px: float | None, striae_per_10um: float | None
) -> Measurements:
    """Length is from tip to tip. Width is the greatest across the valve itself, however it curves."""
    length, width = sorted([frame.length, frame.length / slenderness], reverse=True)
    diameter = math.sqrt(4 * abs(signed_area(outline)) / math.pi) if is_centric(outline, frame) else None

    def in_um(pixels: float | None) -> float | None:
        return None if pixels is None or um_per_px is None else pixels * um_per_px

    return Measurements(
        length, width, diameter, in_um(length), in_um(width), in_um(diameter), striae_per_10um
    )
