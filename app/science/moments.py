"""Hu's moment invariants (Fischer et al., section 3.2)."""

import cv2
import numpy as np

from app.science.arrays import Floats
from app.science.patch import Patch

# Grey values are divided by their mean, but by no less than this, or a black object would be all noise.
MIN_BRIGHTNESS = 128


def hu_moments(patch: Patch) -> Floats:
    """The seven invariants of the greys inside the outline. A mirror flips the seventh: it is unsigned."""
    mean = np.float32(cv2.mean(patch.grey, patch.inside.view(np.uint8))[0])
    weights = (1 + (patch.grey - mean) / max(mean, np.float32(MIN_BRIGHTNESS))) * patch.inside
    invariants = np.asarray(cv2.HuMoments(cv2.moments(weights)), dtype=np.float64).ravel()
    invariants[6] = abs(invariants[6])
    return invariants
