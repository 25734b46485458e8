"""Elastic distance between contours: the bend at each point and scale, matched by dynamic time warping.

A contour is POINTS complex numbers, evenly spaced clockwise on a centred outline of length 1.
"""

import numpy as np
from numpy.typing import NDArray

Contours = NDArray[np.complex64]
Singles = NDArray[np.float32]

POINTS = 64
# A point's bend is read from its two neighbours this many points away.
REACHES = np.array([2, 4, 8, 16])
# Warping starts from the best few rigid alignments, and strays from each by at most BAND points.
ALIGNMENTS = 2
BAND = 8
WARP_COST = 0.25

_INDEX = np.arange(POINTS)


def _band_cells() -> NDArray[np.int32]:
    """Flat cells of a POINTS × POINTS table: by antidiagonal, place in the band, and rigid shift."""
    diagonal = np.arange(2 * POINTS + 1)[:, None, None]
    offset = 2 * np.arange(BAND + 1)[:, None] - BAND + diagonal % 2
    rows, columns = (diagonal + offset) // 2 + _INDEX, (diagonal - offset) // 2
    return np.asarray(rows % POINTS * POINTS + columns % POINTS, dtype=np.int32)


_BAND_CELLS = _band_cells()
_SHIFTED_CELLS = (_INDEX[:, None] + _INDEX) % POINTS * POINTS + _INDEX


def bends(contours: Contours) -> Singles:
    """(..., POINTS, 2 × reaches): the signed area and the base of each point's triangle at each reach.

    Both are relative to the arc's length, so that every reach counts about equally.
    """
    here = contours[..., None]
    per_arc = (POINTS / REACHES).astype(np.float32)
    ahead = (contours[..., (_INDEX[:, None] + REACHES) % POINTS] - here) * per_arc
    behind = (here - contours[..., _INDEX[:, None] - REACHES]) * per_arc
    return np.concatenate([(ahead * behind.conj()).imag, np.abs(ahead + behind) / 2], axis=-1)


def elastic_distances(query: Contours, contours: Contours) -> Singles:
    """From one contour to each of (n, POINTS), over all starts and both mirror images."""
    squares = _point_squares(query, contours)
    rigid = np.einsum("nmsp->nms", squares.take(_SHIFTED_CELLS, axis=2))
    is_dip = (rigid <= np.roll(rigid, 1, axis=2)) & (rigid <= np.roll(rigid, -1, axis=2))
    best = np.argsort(np.where(is_dip, rigid, np.inf).reshape(-1, 2 * POINTS), axis=1)[:, :ALIGNMENTS]
    mirror, shift = np.divmod(best, POINTS)
    tables = (np.arange(len(contours))[:, None] * 2 + mirror) * POINTS**2

    costs = squares.take(_BAND_CELLS.take(shift.ravel(), axis=2) + tables.ravel().astype(np.int32))
    np.sqrt(np.abs(costs, out=costs), out=costs)
    return np.asarray(_cheapest_paths(costs).reshape(-1, ALIGNMENTS).min(axis=1) / (2 * POINTS))


def _point_squares(query: Contours, contours: Contours) -> Singles:
    """(n, 2, POINTS²): squared distances between the bends of every two points, as drawn and mirrored."""
    own, others = bends(query), bends(contours)
    # Warping depends a little on which contour leads. A fixed order makes the distance symmetric.
    swap = (np.abs(contours).sum(axis=1) < np.abs(query).sum())[:, None, None]
    first, second = np.where(swap, others, own), np.where(swap, own, others)
    # |a − b|² as one matrix product: (a, |a|², 1) · (−2b, 1, |b|²).
    ones = np.ones_like(first[..., 0])
    left = np.dstack([first, np.einsum("npk,npk->np", first, first), ones])
    right = np.dstack([-2 * second, ones, np.einsum("npk,npk->np", second, second)])
    squares = np.hstack([left, left[:, -_INDEX]]) @ right.transpose(0, 2, 1)
    return np.asarray(squares.reshape(len(contours), 2, POINTS * POINTS))


def _cheapest_paths(costs: Singles) -> Singles:
    """Time warping of many pairs at once, along antidiagonals, so that no cell waits for its neighbour.

    Odd antidiagonals lie half a place further along the band, and so have one cell fewer.
    """
    costs[1::2, -1] = np.inf
    before, last = np.zeros_like(costs[0]), costs[1] + WARP_COST
    for diagonal in range(2, len(costs)):
        aside = last.copy()
        if diagonal % 2:
            np.minimum(last[:-1], last[1:], out=aside[:-1])
        else:
            np.minimum(last[1:], last[:-1], out=aside[1:])
        before, last = last, np.minimum(before + costs[diagonal], aside + WARP_COST) + costs[diagonal]
    return np.asarray(last.min(axis=0))
