"""Outlines and pictures that are simple enough to check by hand."""

import cv2
import numpy as np

from app.science.frames import rotation

SQUARE = np.array([[0.0, 0], [10, 0], [10, 10], [0, 10]])


def _angles(points):
    return np.linspace(0, 2 * np.pi, points, endpoint=False)


def ellipse(a=100, b=40, points=400):
    t = _angles(points)
    return np.column_stack([a * np.cos(t), b * np.sin(t)])


def club():
    return ellipse() * np.column_stack([np.ones(400), 1 + 0.004 * ellipse()[:, 0]])


def crescent(bend=0.006):
    x, y = ellipse(100, 12).T
    return np.column_stack([x, y + bend * x**2])


def sigmoid():
    x, y = ellipse(100, 12).T
    return np.column_stack([x, y + 1.5e-5 * x**3])


def polar(radius, points=360):
    t = _angles(points)
    return radius(t)[:, None] * np.column_stack([np.cos(t), np.sin(t)])


def star(arms):
    return polar(lambda t: 100 + 30 * np.cos(arms * t), 60 * arms)


def blob(seed, roughness=0.08):
    rng = np.random.default_rng(seed)
    waves = list(zip(range(2, 7), rng.normal(0, roughness, 5), rng.uniform(0, 7, 5), strict=True))
    return polar(lambda t: 100 * np.exp(sum(size * np.cos(n * t + phase) for n, size, phase in waves)))


MOVES = {
    "turned": lambda outline: outline @ rotation(2.1),
    "shifted": lambda outline: outline + np.array([5000, -300]),
    "scaled": lambda outline: outline * 0.013,
    "started elsewhere": lambda outline: np.roll(outline, len(outline) // 3 + 1, axis=0),
    "traced backwards": lambda outline: outline[::-1],
    "mirrored": lambda outline: outline * [1, -1],
}


def painted(outlines, width, height, ground=230, ink=40):
    """An antialiased picture whose edges lie on the outlines, to a sixteenth of a pixel."""
    fine = np.full((height * 8, width * 8), ground, np.uint8)
    for outline in outlines:
        cv2.fillPoly(fine, [np.rint((outline + 0.5) * 8 - 0.5).astype(np.int32)], ink)
    return cv2.resize(fine, (width, height), interpolation=cv2.INTER_AREA)
