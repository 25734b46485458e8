"""The appearance of any object, in colour, from the early stages of an ImageNet network."""

from dataclasses import replace

import numpy as np

from app.science.arrays import Floats
from app.science.frames import Frame, Pyramid
from app.vision.networks import Networks

SIDE = 128
# Spines and haloes that the outline leaves out still help to tell objects apart.
MARGIN = 1.25


def object_views(picture: Pyramid, frame: Frame) -> Floats:
    """The object lying level in a square, turned and mirrored four ways, as (4, 3, SIDE, SIDE)."""
    side = MARGIN * max(frame.length, frame.breadth)
    patch = picture.patch(replace(frame, length=side, breadth=side), (SIDE, SIDE))
    levels = (np.atleast_3d(patch).astype(np.float32) - 115) / 57
    planes = np.broadcast_to(levels, (SIDE, SIDE, 3)).transpose(2, 0, 1)
    return np.stack([planes[:, ::rows, ::columns] for rows in (1, -1) for columns in (1, -1)])


def embed_object(picture: Pyramid, frame: Frame, networks: Networks) -> Floats:
    return np.asarray(networks.run("encoder", object_views(picture, frame))[0].mean(axis=0))
