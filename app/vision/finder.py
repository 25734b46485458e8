"""Rough frames round everything in a picture that looks like a valve."""

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np

from app.science.arrays import Floats
from app.science.frames import Frame, Pyramid
from app.vision.networks import Networks, even_contrast

CELL = 8
GRAIN = 32
"""The network's input is a whole number of these."""
MIN_SCORE = 0.27
MAX_PROPOSALS = 400
TYPICAL_SIZE = 40
# A long strip is shrunk further, or its valve would be longer than any that the network has seen.
MAX_STRETCH = 2.0


@dataclass(frozen=True)
class Proposal:
    frame: Frame
    score: float


def encode_frame(frame: Frame, x: Floats, y: Floats) -> Floats:
    """The five numbers by which cells at (x, y) name a frame. They vary smoothly, also through a disc."""
    size, elongation = math.sqrt(frame.length * frame.breadth), math.log(frame.length / frame.breadth) / 2
    form = [math.log(size / TYPICAL_SIZE), *(elongation * f(2 * frame.angle) for f in (math.cos, math.sin))]
    return np.stack(np.broadcast_arrays((frame.x - x) / size, (frame.y - y) / size, *form))


def propose(picture: Pyramid, region: Frame, pixels: float, networks: Networks) -> list[Proposal]:
    """Looks at the region resized to about `pixels` pixels. The likeliest valve comes first."""
    sides = (region.length, region.breadth)
    scale = math.sqrt(pixels) * min(1 / math.sqrt(math.prod(sides)), MAX_STRETCH / max(sides))
    columns, rows = (GRAIN * math.ceil(side * scale / GRAIN + 0.1) for side in sides)
    view = replace(region, length=columns / scale, breadth=rows / scale)
    logits, codes = networks.run("finder", even_contrast(picture.patch(view, (columns, rows)))[None, None])
    proposals = []
    for score, (x, y, log_size, cos, sin) in _votes(1 / (1 + np.exp(-logits[0, 0])), codes[0]):
        x, y = view.to_picture(np.array([x, y]), (columns, rows)).tolist()
        size, elongation = TYPICAL_SIZE * math.exp(log_size) / scale, math.exp(math.hypot(cos, sin))
        frame = Frame(x, y, view.angle + math.atan2(sin, cos) / 2, size * elongation, size / elongation)
        proposals.append(Proposal(frame, score))
    return proposals


def _votes(scores: Floats, codes: Floats) -> list[tuple[float, list[float]]]:
    """Each peak's score, and the mean frame of the cells that agree with it."""
    rows, columns = np.nonzero(scores > MIN_SCORE / 2)
    weights, named = scores[rows, columns], codes[:, rows, columns].T.astype(np.float64)
    sizes = TYPICAL_SIZE * np.exp(named[:, 2])
    named[:, :2] = named[:, :2] * sizes[:, None] + (np.column_stack([columns, rows]) + 0.5) * CELL - 0.5
    is_peak = weights >= np.maximum(cv2.dilate(scores, np.ones((3, 3), np.uint8))[rows, columns], MIN_SCORE)
    free, votes = np.ones(len(weights), bool), []
    for peak in np.flatnonzero(is_peak)[np.argsort(-weights[is_peak], kind="stable")][:MAX_PROPOSALS]:
        if free[peak]:
            gaps = named - named[peak]
            agree = (
                free
                & (np.hypot(*gaps[:, :2].T) < 0.3 * sizes[peak])
                & (np.abs(gaps[:, 2:]).max(axis=1) < 0.35)
            )
            says = weights[agree] ** 2
            votes.append((float(weights[peak]), (says @ named[agree] / says.sum()).tolist()))
            free &= ~agree
    return votes
