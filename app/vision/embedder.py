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


def half_views(picture: Pyramid, outline: Outline, frame: Frame) -> Floats:
    view, size = frame.grown(*MARGIN), (round(HALF[0] / HALF_SHARE), HALF[1])
    whole = isolate(picture.patch(view, size), view.to_patch(outline, size))
    return np.stack([whole[::rows, ::columns][:, : HALF[0]] for rows in (1, -1) for columns in (1, -1)])


def embed_valve(picture: Pyramid, outline: Outline, frame: Frame, networks: Networks) -> Floats:
    views = half_views(picture, outline, frame)[:, None]
    (vectors,) = networks.run("embedder", views, np.full((len(views), 1), elongation(frame), np.float32))
    return np.asarray(vectors.mean(axis=0))
