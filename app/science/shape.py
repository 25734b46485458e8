"""Search by outline alone (`method=shape`), blind to start, direction, rotation, size and mirroring."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from app.science.arrays import Floats, Integers, Mask, Outline
from app.science.distances import smallest
from app.science.elastic import POINTS, point_views
from app.science.geometry import find_pose
from app.science.outline import perimeter, resample

KEY_SIZE = 48
SHAPE_SIZE = KEY_SIZE + 2 * POINTS
SHORTLIST = 100
HALF_SIMILAR_SHAPE = 0.15


@dataclass(frozen=True)
class ShapeRanking:
    rows: Integers
    """Rows of the library, best first."""
    distances: Floats
    """From the query to each row. They depend on the pair alone, so re-ranking can leave them out of order."""
    nearest: float
    farthest: float


def shape_vector(outline: Outline) -> NDArray[np.float32]:
    """The stored descriptor: SHAPE_SIZE numbers, which lose nothing when kept as float16."""
    posed = find_pose(outline).outline
    contour = resample(posed, POINTS, start=int(np.hypot(*posed.T).argmax())) / perimeter(posed)
    views = point_views(contour[None].astype(np.float32))[0]
    spectrum = np.abs(np.fft.rfft(views + views[:, ::-1], axis=0))[:6, :8].ravel() ** 0.5
    vector = np.concatenate([spectrum / np.linalg.norm(spectrum), contour.ravel()])
    return vector.astype(np.float16).astype(np.float32)


def shape_distances(query: Floats, vectors: Floats) -> Floats:
    """The distance from one shape vector to each of (n, SHAPE_SIZE)."""
    contours = np.vstack([query, vectors])[:, KEY_SIZE:].astype(np.float32).reshape(-1, POINTS, 2)
    views = point_views(contours)
    own = np.stack([np.roll(v, s, axis=0) for v in (views[0], views[0, ::-1, ::-1]) for s in range(POINTS)])
    best = (views[1:].reshape(len(vectors), own[0].size) @ own.reshape(len(own), -1).T).max(axis=1)
    return np.sqrt(np.maximum(0, 2 - 2 * best / POINTS))  # type: ignore[no-any-return]


def shape_similarity(distances: Floats) -> Floats:
    """0 to 100 from the pair's distance alone."""
    return 100 * np.exp2(-distances / HALF_SIMILAR_SHAPE)


def rank_shapes(
    query: Floats, vectors: Floats, k: int, allowed: Mask | None = None, *, rerank: bool = True
) -> ShapeRanking:
    """The best `k` of the (n, SHAPE_SIZE) library rows that `allowed` marks."""
    rough = -(vectors[:, :KEY_SIZE] @ query[:KEY_SIZE])
    rows = np.arange(len(vectors)) if allowed is None else np.flatnonzero(allowed)
    if not len(rows):
        return ShapeRanking(rows, np.empty(0), 0.0, 0.0)
    rough = rough[rows]
    rows = rows[np.union1d(smallest(rough, max(k, SHORTLIST)), [rough.argmax()])]
    distances = shape_distances(query, vectors[rows])
    order = smallest(distances, k)
    return ShapeRanking(rows[order], distances[order], float(distances.min()), float(distances.max()))
