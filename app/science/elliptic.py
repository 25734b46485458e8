"""Elliptic Fourier descriptors (Kuhl and Giardina 1982; Ballarò et al., sections 2.1.2 and 3.1).

Coefficients are (harmonics, 4) arrays of a, b, c, d: x = Σ a·cos + b·sin and y = Σ c·cos + d·sin.
"""

from math import isqrt

import numpy as np
from numpy.typing import NDArray

from app.science.arrays import Floats, Outline
from app.science.outline import step_lengths, steps, without_repeats

HARMONICS = 50
TABLE_COLUMNS = ("a", "b", "c", "d", "semimajor_axis", "angle")

# A first ellipse this close to a circle, such as a square's, has an axis made of rounding errors.
CIRCLE_TOLERANCE = 1e-8

Complexes = NDArray[np.complex128]


def raw_efd(outline: Outline, harmonics: int = HARMONICS) -> Floats:
    """The polygon's exact coefficients, from its first point and in its own direction."""
    outline = without_repeats(outline)
    edges = steps(outline)
    lengths = np.hypot(*edges.T)
    along = np.cumsum(lengths)
    # Summed by parts, the paper's formula needs only the change of heading at each vertex.
    bends = -steps(edges / lengths[:, None]).T
    # Harmonic q·stride + r turns by the product of two short tables, so no sine is taken per harmonic.
    stride = isqrt(harmonics) + 1
    fine = _powers(np.exp(along * (2j * np.pi / along[-1])), stride + 1)
    coarse = _powers(fine[stride], harmonics // stride + 1)
    sums = ((bends[:, None] * coarse) @ fine[:stride].T).reshape(2, -1)
    x, y = sums[:, 1 : harmonics + 1] * (along[-1] / (2 * (np.pi * np.arange(1, harmonics + 1)) ** 2))
    return np.column_stack([x.real, x.imag, y.real, y.imag])


def _powers(base: Complexes, count: int) -> Complexes:
    powers = np.ones((count, len(base)), dtype=np.complex128)
    for exponent in range(1, count):
        np.multiply(powers[exponent - 1], base, out=powers[exponent])
    return powers


def normalise_efd(raw: Floats) -> Floats:
    """Coefficients free of start, direction, position, rotation and size: a₁ = 1, b₁ = c₁ = 0, |d₁| ≤ 1.

    The outline is made to run clockwise on screen. Of the two ends of the first ellipse, the one is taken
    that gives the normalised starting point the larger x + y. Where that ellipse is a circle, the strongest
    other harmonic offers the starts to choose from.
    """
    orders = np.arange(1, len(raw) + 1)
    forward, backward = _circles(raw)
    if orders @ (np.abs(forward) ** 2 - np.abs(backward) ** 2) < 0:
        forward, backward = backward, forward
    circles, turns = np.concatenate([forward, backward]), np.concatenate([orders, -orders])

    guide = len(raw)
    if abs(backward[0]) <= CIRCLE_TOLERANCE * abs(forward[0]):
        guide = 1 + int(np.abs(circles[1:]).argmax())
    # The paper's θ₁ is the start at which the first harmonic's two circles point the same way.
    gap = 1 - turns[guide]
    starts = (np.angle(circles[guide] * forward[0].conjugate()) + 2 * np.pi * np.arange(abs(gap))) / gap
    options = circles * np.exp(1j * starts[:, None] * turns)
    options /= (options[:, 0] + options[:, len(raw)])[:, None]
    first_points = options.sum(axis=1)
    forward, backward = options[(first_points.real + first_points.imag).argmax()].reshape(2, -1)
    cosine, sine = forward + backward, 1j * (forward - backward)
    return np.column_stack([cosine.real, sine.real, cosine.imag, sine.imag])


def _circles(coefficients: Floats) -> tuple[Complexes, Complexes]:
    """Each ellipse as the sum of two circles, one turning each way: x + iy = Σ f·exp(int) + b·exp(−int)."""
    a, b, c, d = coefficients.T
    return (a + d + 1j * (c - b)) / 2, (a - d + 1j * (c + b)) / 2


def efd(outline: Outline, harmonics: int = HARMONICS) -> Floats:
    """The outline's normalised coefficients."""
    return normalise_efd(raw_efd(outline, max(harmonics, HARMONICS)))[:harmonics]


def contour_centre(outline: Outline) -> Floats:
    """The constant term of the series: the mean position along the outline."""
    return np.asarray(np.average(outline + steps(outline) / 2, axis=0, weights=step_lengths(outline)))


def reconstruct(coefficients: Floats, harmonics: int = HARMONICS, points: int = 256) -> Outline:
    """The curve of the first harmonics, round (0, 0). Add `contour_centre` to lay a raw one on its image."""
    used = coefficients[:harmonics]
    phases = np.outer(np.arange(points) * (2 * np.pi / points), np.arange(1, len(used) + 1))
    return np.asarray(np.cos(phases) @ used[:, [0, 2]] + np.sin(phases) @ used[:, [1, 3]])


def descriptor_table(coefficients: Floats) -> Floats:
    """Figure 3's table, a row of TABLE_COLUMNS per harmonic. Angles run from x towards y, 0° to 180°."""
    forward, backward = _circles(coefficients)
    angles = np.round(np.angle(forward * backward, deg=True) / 2, 9) % 180
    return np.column_stack([coefficients, np.abs(forward) + np.abs(backward), angles])
