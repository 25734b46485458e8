"""Finding objects with the classical outliner."""

from dataclasses import replace

import numpy as np

from app.science.arrays import Pixels
from app.science.frames import fill
from app.science.outline import signed_area, touches_edge
from app.science.overlap import depth
from app.vision.classical import outline_objects
from app.vision.hints import Box, Point
from app.vision.sighting import Sighting

TONE_SPREAD = 8


def find_objects(pixels: Pixels, hint: Point | Box | None = None) -> list[Sighting]:
    """Every object, the main one first; or the one that the hint points at, if there is one."""
    match hint:
        case None:
            outlines = outline_objects(pixels)
        case Point(x, y):
            outlines = [o for o in outline_objects(pixels) if depth(o, x, y) > -3][:1]
        case Box(left, top, right, bottom):
            corner = np.maximum([round(left), round(top)], 0)
            part = pixels[corner[1] : round(bottom) + 1, corner[0] : round(right) + 1]
            outlines = [outline + corner for outline in outline_objects(part)[:1]] if part.size else []
    height, width = pixels.shape[:2]
    weights = np.array([signed_area(outline) for outline in outlines]) ** 2
    weights = np.minimum(weights, weights[:1])  # the outliner's choice of the main one stands
    return [
        Sighting(outline, None, ("cut",) if touches_edge(outline, width, height) else (), float(share))
        for outline, share in zip(outlines, weights / weights.sum(), strict=True)
    ]


def find_silhouette(grey: Pixels) -> list[Sighting]:
    """The main object of a picture in two tones, if it is a solid shape and no bar or frame."""
    sample = grey[::3, ::3]
    dark, light = int(sample.min()) + TONE_SPREAD, int(sample.max()) - TONE_SPREAD
    if np.mean((sample <= dark) ^ (sample >= light)) < 0.97:
        return []
    for main in find_objects(grey)[:1]:
        frame, area = main.frame, signed_area(main.outline)
        darkness = np.mean(grey[fill(main.outline, (grey.shape[1], grey.shape[0])) > 0] <= dark)
        if abs(darkness - 0.5) > 0.4 and 0.02 * grey.size < area < 0.9 * frame.length * frame.breadth:
            return [replace(main, prominence=1)]
    return []
