"""Symmetry of the outline and of the grey levels inside it (Fischer et al., section 2).

Angles are degrees from the major axis, so an axis lies at `pose.angle` plus that much in the image.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from app.science.arrays import Floats, Integers
from app.science.geometry import Pose
from app.science.outline import closed, level_crossings, resample, turning
from app.science.patch import Patch

RAYS = 360
MAX_SYMMETRY_CLASS = 4
MAX_ROTATIONAL_DEGREE = 8
MIN_AXIS_SEPARATION = 15
MAX_ELONGATION = 0.1
_SECOND_HARMONIC = np.exp(np.arange(RAYS) * (4j * np.pi / RAYS)) / RAYS

# docs/methods.md says how these thresholds were chosen.
MAX_ASYMMETRY = 0.06
MIN_MATCHED_EDGES = 0.55

MAX_GREY_CANDIDATES = 4
MAX_CHECKED_EDGES = 200
# The pixel grid shifts the histogram's peaks a little, so the edge map is tried on either side of each.
_NUDGES = np.array([0, -1, 1, -2, 2, -3, 3, -4, 4, -6, 6])
_SMOOTHING = np.exp(-((np.arange(181) / 30) ** 2))


@dataclass(frozen=True)
class OutlineSymmetry:
    axes: list[float]
    """The best first."""
    rotational_degree: int
    """1 when no turn maps the outline onto itself; a circle has MAX_ROTATIONAL_DEGREE."""
    asymmetry: Floats
    """a(i) for an axis at each whole degree from 0 to 179."""

    @property
    def symmetry_class(self) -> int:
        return min(len(self.axes), MAX_SYMMETRY_CLASS)


def distance_list(pose: Pose) -> Floats:
    """The distance from the centroid to the nearest boundary at each degree, over the largest.

    A ray that misses the outline, as some do when a crescent's centroid lies outside it, has distance 0.
    """
    x, y = resample(pose.outline, 720).T
    bearings = np.arctan2(y, x)
    angles = np.cumsum(np.concatenate([bearings[:1], turning(bearings)])) * (RAYS / (2 * np.pi))
    ray, reach, _ = level_crossings(angles, closed(np.hypot(x, y)))
    distances = np.full(RAYS, np.inf)
    np.minimum.at(distances, ray % RAYS, reach)
    distances[np.isinf(distances)] = 0
    return np.asarray(distances / distances.max())


def reflection_asymmetry(distances: Floats) -> Floats:
    """The paper's a(i) as a mean, for the line through each entry of the list's first half."""
    half = len(distances) // 2
    twice = np.concatenate([distances, distances], dtype=np.float32)
    lines = np.arange(half)
    windows = sliding_window_view(np.concatenate([twice, twice[::-1]]), half)
    gaps = cv2.absdiff(windows[lines], windows[len(twice) + 2 * half - 1 - lines])
    return np.asarray(gaps @ np.full(half, 1 / half, np.float32))


def rotation_asymmetry(distances: Floats, degree: int) -> float:
    """The mean difference between the list's sections and the one section that suits them best."""
    count = len(distances)
    if count % degree:
        positions = np.linspace(0, count, degree * (count // degree), endpoint=False)
        distances = np.interp(positions, np.arange(count + 1), closed(distances))
    sections = distances.reshape(degree, -1)
    return float(np.abs(sections[:, None] - sections).sum(axis=(1, 2)).min() / sections[1:].size)


def _separate(candidates: Integers, separation: int, period: int, limit: int) -> list[int]:
    """The candidates in order, without those close to an earlier one on a circle of `period`."""
    kept: list[int] = []
    for candidate in candidates.tolist():
        if all(separation <= (candidate - other) % period <= period - separation for other in kept):
            kept.append(candidate)
            if len(kept) == limit:
                break
    return kept


def outline_symmetry(pose: Pose) -> OutlineSymmetry:
    distances = distance_list(pose)
    # Over the largest distance alone, any slender valve would differ little from its mirror image.
    distances = distances / distances.mean()
    asymmetry = reflection_asymmetry(distances)
    passing = np.flatnonzero(asymmetry < MAX_ASYMMETRY)
    # A round outline passes nearly everywhere. Otherwise only the bottom of each dip is an axis.
    if len(passing) < len(asymmetry) / 2:
        neighbours = np.minimum(asymmetry[passing - 1], asymmetry[(passing + 1) % len(asymmetry)])
        passing = passing[asymmetry[passing] <= neighbours]
    axes = _separate(passing[np.argsort(asymmetry[passing])], MIN_AXIS_SEPARATION, 180, MAX_ROTATIONAL_DEGREE)
    # An elongated outline can only map onto itself by a half turn.
    is_elongated = abs(distances @ _SECOND_HARMONIC) > MAX_ELONGATION
    degrees = range(2 if is_elongated else MAX_ROTATIONAL_DEGREE, 1, -1)
    degree = next((m for m in degrees if rotation_asymmetry(distances, m) < MAX_ASYMMETRY), 1)
    return OutlineSymmetry([float(axis) for axis in axes], degree, asymmetry)


def grey_axis_candidates(patch: Patch, histogram: Floats) -> dict[float, float]:
    """The axes that the histogram suggests, each with the share of edge pixels it mirrors onto others."""
    spectrum = np.fft.rfft(histogram)
    # Equation 1, smoothed over a few degrees. A maximum at x is an axis at x/2.
    convolved = np.fft.irfft(spectrum * spectrum * _SMOOTHING)
    ring = np.concatenate([convolved[-1:], convolved, convolved[:1]])
    peaks = np.flatnonzero((convolved > ring[:-2]) & (convolved >= ring[2:]))
    peaks = peaks[np.argsort(-convolved[peaks])]

    dx, dy = (component.astype(np.int16) for component in patch.gradient)
    strong = 1.5 * cv2.mean(cv2.magnitude(*patch.gradient), patch.region.view(np.uint8))[0]
    edges = cv2.Canny(dx, dy, strong * 0.7, strong, L2gradient=True) * patch.region
    points = cv2.findNonZero(edges)
    if points is None or not len(peaks):
        return {}
    near_edge = cv2.dilate(edges, np.ones((3, 3), np.uint8))
    centre = np.complex64(complex(*patch.centre))
    x, y = points.reshape(-1, 2)[:: len(points) // MAX_CHECKED_EDGES + 1].T
    doubled = np.array(_separate(peaks, 2 * MIN_AXIS_SEPARATION, 360, MAX_GREY_CANDIDATES))[:, None] + _NUDGES
    turns = np.exp(1j * np.radians(doubled)).astype(np.complex64)
    mirrored = turns.reshape(-1, 1) * np.conj(x + 1j * y - centre).astype(np.complex64) + centre
    met = cv2.remap(near_edge, mirrored.real, mirrored.imag, cv2.INTER_NEAREST)  # 0 beyond the patch
    matched = met.sum(axis=1).reshape(doubled.shape) / (255 * len(x))
    return {
        float(angles[shares.argmax()] % 360 / 2): float(shares.max())
        for angles, shares in zip(doubled, matched, strict=True)
    }


def grey_axes(candidates: dict[float, float]) -> list[float]:
    """The candidates that the edge map confirms."""
    return [axis for axis, matched in candidates.items() if matched >= MIN_MATCHED_EDGES]
