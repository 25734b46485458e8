"""Turned rectangles laid over a picture, and the patches that they cut from it."""

import cmath
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from app.science.arrays import Floats, Outline, Pixels
from app.science.outline import bounds

Size = tuple[int, int]
"""Columns and rows of a patch."""


@dataclass(frozen=True)
class Frame:
    """A rectangle whose `length` runs at `angle` radians from the x axis, towards y."""

    x: float
    y: float
    angle: float
    length: float
    breadth: float

    @classmethod
    def around(cls, outline: Outline) -> Self:
        """The tightest rectangle round `outline` that lies along its major axis."""
        moments = cv2.moments((outline - outline[0]).astype(np.float32))
        angle = 0.5 * math.atan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"])
        axes = rotation(angle)
        low, high = bounds(outline @ axes)
        x, y = axes @ (low + high) / 2
        return cls(float(x), float(y), angle, float(high[0] - low[0]), float(high[1] - low[1]))

    @classmethod
    def upright(cls, left: float, top: float, right: float, bottom: float) -> Self:
        x, y, width, height = (left + right) / 2, (top + bottom) / 2, right - left, bottom - top
        return cls(x, y, 0.0 if width >= height else math.pi / 2, max(width, height), min(width, height))

    def grown(self, along: float, across: float) -> Self:
        return type(self)(self.x, self.y, self.angle, self.length * along, self.breadth * across)

    def matrix(self, size: Size) -> Floats:
        """The 2×3 map from the pixels of a patch of `size` that fills the frame to those of the picture."""
        heading = cmath.rect(1, self.angle)
        along, across = heading * self.length / size[0], 1j * heading * self.breadth / size[1]
        first = complex(self.x, self.y) - (along * (size[0] - 1) + across * (size[1] - 1)) / 2
        return np.array([[along.real, across.real, first.real], [along.imag, across.imag, first.imag]])

    def to_picture(self, points: Floats, size: Size) -> Floats:
        matrix = self.matrix(size)
        return points @ matrix[:, :2].T + matrix[:, 2]

    def to_patch(self, points: Floats, size: Size) -> Floats:
        turned = (points - [self.x, self.y]) @ rotation(self.angle)
        return np.asarray(turned * [size[0] / self.length, size[1] / self.breadth] + (np.array(size) - 1) / 2)

    def corners(self) -> Outline:
        return self.to_picture(np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]]), (1, 1))


def rotation(angle: float) -> Floats:
    cos, sin = math.cos(angle), math.sin(angle)
    return np.array([[cos, -sin], [sin, cos]])


class Pyramid:
    """A picture and its halvings, made as needed, so that patches are cheap and unaliased."""

    def __init__(self, pixels: Pixels) -> None:
        self.pixels = pixels
        self.height, self.width = pixels.shape[:2]
        self.frame = Frame((self.width - 1) / 2, (self.height - 1) / 2, 0, self.width, self.height)
        self._levels = [pixels]

    @cached_property
    def background(self) -> tuple[float, ...]:
        """What stands in for the world beyond the picture: the median of its rim, for each channel."""
        rim = np.concatenate([self.pixels[0], self.pixels[-1], self.pixels[:, 0], self.pixels[:, -1]])
        return tuple(np.sort(rim.reshape(len(rim), -1), axis=0, kind="stable")[len(rim) // 2].tolist())

    def patch(self, frame: Frame, size: Size) -> Pixels:
        steps = frame.length / size[0], frame.breadth / size[1]
        level = self._deepest_level(min(steps))
        # Sample about once per source pixel in each direction, then average down.
        along, across = (min(max(round(step / 2**level), 1), 8) for step in steps)
        dense = (along * size[0], across * size[1])
        matrix = frame.matrix(dense) / 2**level
        matrix[:, 2] += 0.5 / 2**level - 0.5
        flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_CUBIC if max(steps) < 0.8 else cv2.INTER_LINEAR)
        patch = cv2.warpAffine(self._levels[level], matrix, dense, flags=flags, borderValue=self.background)
        return np.asarray(cv2.resize(patch, size, interpolation=cv2.INTER_AREA), np.uint8)

    def _deepest_level(self, step: float) -> int:
        wanted = int(math.log2(max(1.0, min(step, self.height, self.width))))
        while len(self._levels) <= wanted:
            last = self._levels[-1]
            even = last[: last.shape[0] // 2 * 2, : last.shape[1] // 2 * 2]
            halved = cv2.resize(even, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            self._levels.append(np.asarray(halved, np.uint8))
        return wanted


def to_grey(pixels: Pixels) -> Pixels:
    return pixels if pixels.ndim == 2 else np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), np.uint8)


def fill(outline: Outline, size: Size) -> Pixels:
    """255 on the pixels whose centres lie inside `outline`, give or take its rim."""
    mask = np.zeros(size[::-1], np.uint8)
    cv2.fillPoly(mask, [np.round(outline * 16).astype(np.int32)], 255, shift=4)
    return mask
