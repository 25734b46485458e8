"""Fourier descriptors of the boundary (Fischer et al., section 3.3)."""

import numpy as np

from app.science.arrays import Floats
from app.science.geometry import Pose
from app.science.outline import resample

POINTS = 128
ORDERS = tuple(sign * order for order in range(1, 16) for sign in (1, -1))


def fourier_descriptors(pose: Pose) -> Floats:
    """Magnitudes of the harmonics in ORDERS over the first's: free of start, pose, size and mirroring."""
    x, y = resample(pose.outline, POINTS, start=int(np.hypot(*pose.outline.T).argmax())).T
    magnitudes = np.abs(np.fft.fft(x + 1j * y))
    return np.asarray(magnitudes[list(ORDERS)] / magnitudes[1])
