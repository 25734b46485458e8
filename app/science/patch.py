"""A small picture of a specimen along its own axes, on which the grey-level features are taken.

Every patch has about the same number of pixels, so features cost the same and mean the same at any magnification.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from app.science.arrays import Floats, Mask, Pixels
from app.science.geometry import Pose

PATCH_AREA = 12_000
MAX_PATCH_LENGTH = 512
BORDER = 5
# A large specimen is sampled this many times finer than the patch at most, then averaged, against aliasing.
MAX_OVERSAMPLING = 3
_SUBPIXEL_BITS = 4


@dataclass(frozen=True)
class Patch:
    grey: Pixels
    inside: Mask
    region: Mask
    """The inside and the margin's own edge."""
    centre: Floats
    gradient: tuple[Floats, Floats]


def cut_patch(pixels: Pixels | None, pose: Pose) -> Patch:
    """The specimen with its major axis along x. Without pixels, it is an even grey."""
    low, span = pose.outline.min(axis=0), np.ptp(pose.outline, axis=0)
    zoom = min(np.sqrt(PATCH_AREA / span.prod()), MAX_PATCH_LENGTH / span.max())
    size = np.ceil(span * zoom).astype(int) + 2 * BORDER
    centre = (size - 1) / 2 - (low + span / 2) * zoom
    mask = np.zeros(size[::-1], dtype=np.uint8)
    corners = np.rint((pose.outline * zoom + centre) * 2**_SUBPIXEL_BITS).astype(np.int32)
    cv2.fillPoly(mask, [corners], 1, shift=_SUBPIXEL_BITS)

    grey = np.full_like(mask, 128) if pixels is None else _sample(pixels, pose, zoom, centre, mask.shape)
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (5, 5), 1.0)
    dx, dy = (np.asarray(cv2.Scharr(smooth, cv2.CV_32F, *order), np.float32) for order in ((1, 0), (0, 1)))
    region = cv2.dilate(mask, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7)))
    return Patch(grey, mask > 0, region > 0, centre, (dx, dy))


def _sample(pixels: Pixels, pose: Pose, zoom: float, centre: Floats, shape: tuple[int, ...]) -> Pixels:
    fine = int(np.clip(np.round(1 / zoom), 1, MAX_OVERSAMPLING))
    origin = pose.centre - pose.axes @ (centre + (fine - 1) / (2 * fine)) / zoom
    grey = cv2.warpAffine(
        pixels,
        np.column_stack([pose.axes / (zoom * fine), origin]),
        (shape[1] * fine, shape[0] * fine),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    if grey.ndim == 3:
        grey = cv2.cvtColor(grey, cv2.COLOR_RGB2GRAY)
    return np.asarray(cv2.resize(grey, shape[::-1], interpolation=cv2.INTER_AREA), dtype=np.uint8)
