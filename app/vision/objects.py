"""Finding objects with the classical outliner."""

import math
from dataclasses import replace

import numpy as np

from app.science.arrays import Mask, Pixels
from app.science.frames import fill
from app.science.outline import signed_area, touches_edge
from app.science.overlap import depth
from app.vision.classical import outline_objects
from app.vision.hints import Box, Point
from app.vision.sighting import Sighting

TONE_SPREAD = 8
TONE_SAMPLES = 20_000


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


def dark_tone(grey: Pixels) -> Mask | None:
    """The pixels of the darker tone, if the picture is a drawing in two tones."""
    step = math.isqrt(grey.size // TONE_SAMPLES) | 1  # odd, so that it meets both tones of a fine pattern
    sample = grey[::step, ::step]
    dark, light = int(sample.min()) + TONE_SPREAD, int(sample.max()) - TONE_SPREAD
    return grey <= dark if np.mean((sample <= dark) ^ (sample >= light)) >= 0.97 else None


def is_pattern(dark: Mask) -> bool:
    """Whether both tones run all round the rim, as on a test chart, so that neither is a ground."""
    sides = dark[0], dark[-1], dark[:, 0], dark[:, -1]
    return all(0.25 < side.mean() < 0.75 for side in sides)


def find_silhouette(grey: Pixels, dark: Mask) -> list[Sighting]:
    """The main object of a drawing in two tones, if it is a solid shape and no bar or frame."""
    for main in find_objects(grey)[:1]:
        frame, area = main.frame, signed_area(main.outline)
        darkness = np.mean(dark[fill(main.outline, (grey.shape[1], grey.shape[0])) > 0])
        if abs(darkness - 0.5) > 0.4 and 0.02 * grey.size < area < 0.9 * frame.length * frame.breadth:
            return [replace(main, prominence=1)]
    return []
