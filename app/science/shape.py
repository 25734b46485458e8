"""Search by outline alone (`method=shape`), blind to start, direction, rotation, size and mirroring.

A shape vector is a key of invariant magnitudes, then a contour. The keys narrow the library to a pool;
a shortlist from the pool is aligned elastically; the pool's neighbour graph then settles the order.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.science.arrays import Floats, Integers, Mask, Outline
from app.science.blocks import Blocks
from app.science.diffusion import NeighbourGraph
from app.science.distances import smallest
from app.science.elastic import POINTS, REACHES, Contours, bends, elastic_distances
from app.science.geometry import find_pose
from app.science.halves import squared_distances, widened
from app.science.outline import perimeter, resample, turning

KEY_HARMONICS = 8
# Rings round the centroid, their edges in units of the outline's root-mean-square radius.
RING_EDGES = np.linspace(0.3, 1.8, 5)
# A square root evens the magnitudes out; this floor keeps it from magnifying the noise in those near zero.
KEY_FLOOR = 0.002
_PER_HARMONIC = 2 * len(REACHES) + len(RING_EDGES) - 1
KEY_SIZE = KEY_HARMONICS * _PER_HARMONIC
SHAPE_SIZE = KEY_SIZE + 2 * POINTS
OVERSAMPLING = 8
# A Gaussian of half the spacing of the points that are kept, against aliasing.
_BLUR = np.exp(-((np.pi * OVERSAMPLING * np.fft.fftfreq(POINTS * OVERSAMPLING)) ** 2) / 2)

# A very large library is first cut, by the key's three lowest harmonics, to this many times the rows wanted.
COARSE_EXCESS = 30
COARSE_KEY_SIZE = 3 * _PER_HARMONIC
POOL = 1000
SHORTLIST = 60
# Aligned only to learn the farthest distance, which equation 3 needs.
REMOTE = 8
ALIGNED_AT_ONCE = 128

KEY_WEIGHT = 0.4
# Nearer than this, two outlines are one shape up to rounding, and no neighbour comes between them.
SAME_SHAPE = 0.02
# The distance that is called 50% similar.
HALF_SIMILAR_SHAPE = 0.6
# How fast a row's seed, and then its final score, fall with its distance relative to the ten nearest.
SEED_FALLOFF = 4
SCORE_FALLOFF = 3


@dataclass(frozen=True)
class ShapeRanking:
    rows: Integers
    """Rows of the library, best first."""
    distances: Floats
    """From the query to each row. They depend on the pair alone, so may not follow the order."""
    nearest: float
    farthest: float
    """Equation 3's bounds, over the shortlist and the rows with the farthest keys."""


def shape_vector(outline: Outline) -> NDArray[np.float32]:
    """The stored descriptor: SHAPE_SIZE numbers, which lose nothing when kept as float16."""
    posed = find_pose(outline).outline
    x, y = resample(posed, POINTS * OVERSAMPLING, start=int(np.hypot(*posed.T).argmax())).T
    dense = (x + 1j * y) / perimeter(posed)
    contour = np.fft.ifft(np.fft.fft(dense) * _BLUR)[::OVERSAMPLING].astype(np.complex64)

    bend_spectra = np.abs(np.fft.rfft(bends(contour), axis=0)[:KEY_HARMONICS]) / POINTS
    key = np.sqrt(np.hstack([bend_spectra, _ring_spectra(dense)]) + KEY_FLOOR)
    return np.concatenate([key.ravel(), contour.view(np.float32)]).astype(np.float16).astype(np.float32)


def _ring_spectra(contour: NDArray[np.complex128]) -> Floats:
    """(harmonics, rings): how the enclosed area is spread round each ring. Cracks hardly change it.

    Green's theorem turns the integral over the area into one along the contour, so nothing is rasterised.
    """
    angles = np.angle(contour)
    turns = turning(angles)
    radii = np.abs(contour) / np.sqrt(np.mean(np.abs(contour) ** 2))
    filled = np.clip((radii[:, None] - RING_EDGES[:-1]) / np.diff(RING_EDGES), 0, 1)
    waves = np.vander(np.exp(1j * angles), KEY_HARMONICS, increasing=True)
    shares = np.abs(waves.T @ (filled * (turns + np.roll(turns, 1))[:, None])) / (4 * np.pi)
    return np.asarray(shares * np.sqrt(RING_EDGES[1:]))


def _contours(vectors: Floats) -> Contours:
    return np.ascontiguousarray(vectors[..., KEY_SIZE:], dtype=np.float32).view(np.complex64)


def _key_distances(query: Floats, vectors: Floats, size: int = KEY_SIZE) -> Floats:
    return np.sqrt(squared_distances(query[:size], vectors[:, :size]))


def shape_distances(query: Floats, vectors: Floats) -> Floats:
    """From one shape vector to each of (n, SHAPE_SIZE): symmetric, and 0 between equal vectors."""
    distances = KEY_WEIGHT * _key_distances(query, vectors)
    for start in range(0, len(vectors), ALIGNED_AT_ONCE):
        block = slice(start, start + ALIGNED_AT_ONCE)
        distances[block] += elastic_distances(_contours(query), _contours(vectors[block]))
    return np.where((vectors == query).all(axis=1), 0, distances)


def shape_similarity(distances: Floats) -> Floats:
    """0 to 100 from the pair's distance alone."""
    return np.asarray(100 * np.exp2(-distances / HALF_SIMILAR_SHAPE))


def rank_shapes(
    query: Floats, vectors: Floats, k: int, allowed: Mask | None = None, *, rerank: bool = True
) -> ShapeRanking:
    """The best `k` of the (n, SHAPE_SIZE) library rows that `allowed` marks. The nearest found is first."""
    allowed = np.ones(len(vectors), bool) if allowed is None else allowed
    if not allowed.any():
        return ShapeRanking(np.empty(0, int), np.empty(0), 0.0, 0.0)
    return ShapeSearch(query, Blocks.of(vectors), allowed).rank(k, rerank=rerank)


class ShapeSearch:
    """One query against the allowed rows of a library. Their keys are scanned once, for all its questions."""

    def __init__(self, query: Floats, vectors: Blocks, allowed: Mask) -> None:
        self._query, self._vectors = query.astype(np.float16), vectors
        self._rows = np.flatnonzero(allowed)
        self._is_coarse = len(self._rows) > COARSE_EXCESS * POOL
        size = COARSE_KEY_SIZE if self._is_coarse else KEY_SIZE
        self._keys = vectors.scan(lambda block: _key_distances(self._query, block, size), allowed)

    def rank(self, k: int, *, rerank: bool = True) -> ShapeRanking:
        query, pool = self._query, self._pool(self._rows, self._keys, max(k, POOL))
        vectors, distances = self._vectors[pool], np.full(len(pool), np.inf)

        def align(members: Integers) -> None:
            members = members[np.isinf(distances[members])]
            if len(members):
                distances[members] = shape_distances(query, vectors[members])

        if rerank:
            graph = NeighbourGraph(widened(np.vstack([query[:KEY_SIZE], vectors[:, :KEY_SIZE]])))
            reached = graph.spread(np.eye(1, len(pool) + 1)[0])[1:]
            align(np.union1d(np.arange(len(pool))[:SHORTLIST], smallest(-reached, SHORTLIST)))
            order = _order_by_neighbours(graph, distances)[:k]
        else:
            align(np.arange(len(pool))[: max(k, 2 * SHORTLIST)])
            order = smallest(distances, k)
        remote = self._vectors[self._rows[smallest(-self._keys, REMOTE)]]
        known = np.concatenate([distances[np.isfinite(distances)], shape_distances(query, remote)])
        align(order)
        return ShapeRanking(pool[order], distances[order], float(known.min()), float(known.max()))

    def nearest_among(self, among: Mask, k: int) -> tuple[Integers, Floats]:
        """The best of the allowed rows that `among` marks, and their distances. Nothing is re-ranked."""
        wanted = among[self._rows]
        pool = self._pool(self._rows.compress(wanted), self._keys.compress(wanted), max(k, 2 * SHORTLIST))
        distances = shape_distances(self._query, self._vectors[pool])
        best = smallest(distances, k)
        return pool[best], distances[best]

    def _pool(self, rows: Integers, keys: Floats, size: int) -> Integers:
        """The rows with the nearest keys, in order."""
        if self._is_coarse:
            near = np.zeros(len(self._vectors), bool)
            near[rows[smallest(keys, COARSE_EXCESS * size)]] = True
            rows = np.flatnonzero(near)
            keys = self._vectors.scan(lambda block: _key_distances(self._query, block), near)
        return rows[smallest(keys, size)]


def _order_by_neighbours(graph: NeighbourGraph, distances: Floats) -> Integers:
    """The aligned rows seed the graph, the nearer the more. The others have an infinite distance."""
    relative = distances / max(np.sort(distances)[:10].mean(), SAME_SHAPE)
    seeds = np.exp(-SEED_FALLOFF * relative**2)
    scores = graph.spread(np.concatenate([[seeds.max()], seeds]))[1:]
    scores *= np.exp(-SCORE_FALLOFF * np.minimum(relative, relative[np.isfinite(relative)].max()))
    # The nearest row, and any copy of the query, lead whatever the neighbours say.
    leads = distances <= max(distances.min(), SAME_SHAPE)
    return np.lexsort((-scores, np.where(leads, distances, np.inf)))
