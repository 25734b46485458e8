"""A valve's appearance as a vector.

The network sees half a valve at a time, from a tip to just past the centre. Both halves and their
mirror images are averaged, so neither turning nor mirroring changes the result.
"""

import math

import cv2
import numpy as np

from app.science.arrays import Floats, Outline, Pixels
from app.science.frames import Frame, Pyramid, Size, fill
from app.vision.networks import Networks

HALF: Size = (224, 80)
HALF_SHARE = 7 / 12
WHOLE: Size = (round(HALF[0] / HALF_SHARE), HALF[1])
MARGIN = (1.04, 1.14)


def isolate(patch: Pixels | Floats, outline: Outline) -> Floats:
    """The patch standardised inside the outline, and faded to zero just outside it."""
    inside = fill(outline, (patch.shape[1], patch.shape[0]))
    mean, spread = (float(value[0, 0]) for value in cv2.meanStdDev(patch, mask=inside))
    reach = 2 * round(patch.shape[0] / 48) + 1
    window = cv2.blur(cv2.dilate(inside, np.ones((reach, reach), np.uint8)), (reach, reach))
    levels = np.clip((patch.astype(np.float32) - mean) / (spread + 0.5), -4, 4)
    return np.asarray(levels * window * np.float32(1 / 255))


def elongation(frame: Frame) -> float:
    """The network's side input: every valve is stretched to one size, which would hide its proportions."""
    return math.log(frame.length / frame.breadth)


def masked_valve(picture: Pyramid, outline: Outline, frame: Frame) -> Floats:
    view = frame.grown(*MARGIN)
    return isolate(picture.patch(view, WHOLE), view.to_patch(outline, WHOLE))


def right_handed(valve: Floats) -> Floats:
    """Whichever of the valve and its mirror image changes more along the falling diagonal."""
    falling, rising = valve[1:, 1:] - valve[:-1, :-1], valve[1:, :-1] - valve[:-1, 1:]
    return valve if np.vdot(falling, falling) >= np.vdot(rising, rising) else valve[::-1]


def halves(valve: Floats) -> Floats:
    return np.stack([valve[:, : HALF[0]], valve[::-1, ::-1][:, : HALF[0]]])


def embed_halves(views: Floats, elongation: float, networks: Networks) -> Floats:
    (vectors,) = networks.run("embedder", views[:, None], np.full((len(views), 1), elongation, np.float32))
    return np.asarray(vectors.sum(axis=0) / len(views))


def embed_valve(picture: Pyramid, outline: Outline, frame: Frame, networks: Networks) -> Floats:
    valve = masked_valve(picture, outline, frame)
    return embed_halves(np.concatenate([halves(valve), halves(valve[::-1])]), elongation(frame), networks)
