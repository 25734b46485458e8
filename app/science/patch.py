"""A small picture of a specimen along its own axes, on which the grey-level features are taken.

Every patch has about as many pixels, so features cost and mean the same at any magnification.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from app.science.arrays import Floats, Mask, Pixels
from app.science.frames import Frame, Pyramid, fill
from app.science.geometry import Pose
from app.science.outline import bounds

PATCH_AREA = 12_000
MAX_PATCH_LENGTH = 512
BORDER = 5


@dataclass(frozen=True)
class Patch:
    grey: Pixels
    inside: Mask
    region: Mask
    """The inside and the margin's own edge."""
    centre: Floats
    length: float
    """The centroid and the specimen's length, in the patch's pixels."""
    gradient: tuple[Floats, Floats]


def cut_patch(picture: Pyramid | None, pose: Pose) -> Patch:
    """The specimen in a grey picture, with its major axis along x. Without a picture, it is an even grey."""
    low, high = bounds(pose.outline)
    span, middle = high - low, (low + high) / 2
    zoom = min(np.sqrt(PATCH_AREA / span.prod()), MAX_PATCH_LENGTH / span.max())
    columns, rows = (np.ceil(span * zoom).astype(int) + 2 * BORDER).tolist()
    centre = np.array([columns - 1, rows - 1]) / 2 - middle * zoom
    mask = fill(pose.outline * zoom + centre, (columns, rows))

    frame_x, frame_y = pose.centre + pose.axes @ middle
    frame = Frame(frame_x, frame_y, pose.angle, columns / zoom, rows / zoom)
    grey = np.full_like(mask, 128) if picture is None else picture.patch(frame, (columns, rows))
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (5, 5), 1.0)
    dx, dy = (np.asarray(cv2.Scharr(smooth, cv2.CV_32F, *order), np.float32) for order in ((1, 0), (0, 1)))
    region = cv2.dilate(mask, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7)))
    return Patch(grey, mask > 0, region > 0, centre, float(span[0] * zoom), (dx, dy))
