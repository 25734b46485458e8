"""The three methods of search. Each ranks the allowed rows of an index, exactly."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from app.science.arrays import Floats, Integers, Mask
from app.science.calibration import BEST, EFD, GENERAL, SHAPE, Calibration
from app.science.distances import efd_distances, efd_similarity, smallest
from app.science.fusion import Parts, fused_distances, fused_similarity, match_parts, under_metric
from app.science.shape import rank_shapes, shape_similarity
from app.services.analysis import Columns
from app.storage.index import Index
from app.storage.projection import Projection

Method = Literal["best", "shape", "efd"]

CANDIDATES = 5
SHAPE_VOTERS = 50
# Copying out the allowed rows pays only when they are a small part of the index.
GATHER_BELOW = 0.2


@dataclass(frozen=True)
class Ranking:
    """The best rows in order, and the wider `voters` from whose distances the candidates are drawn."""

    rows: Integers
    distances: Floats
    similarities: Floats
    nearest: float
    farthest: float
    voters: Integers
    voter_distances: Floats
    calibration: Calibration
    parts: Parts | None = None
    vectors: Floats | None = None
    """For each row of the index, where the distances are those between vectors."""


def rank_best(
    query: Columns, index: Index, allowed: Mask, k: int, projection: Projection | None = None
) -> Ranking:
    vector, vectors = query["embedding"], index["embedding"]
    if projection:
        vector, vectors = under_metric(vector, projection.metric), projection.of(index)

    def distances_to(rows: Integers | slice, precision: type[np.floating] = np.float32) -> Floats:
        return fused_distances(vector.astype(precision), query["size"], vectors[rows], index["size"][rows])

    voters, distances = _scan(distances_to, allowed)
    rows = voters[smallest(distances, k)]
    # BLAS rounds a row differently with its place in the matrix; a pair's similarity must not move.
    exact = distances_to(rows, np.float64)
    order = np.argsort(exact, kind="stable")
    rows, exact = rows[order], exact[order]
    return Ranking(
        rows=rows,
        distances=exact,
        similarities=fused_similarity(exact),
        nearest=float(exact[0]),
        farthest=float(exact[-1] if len(rows) == len(voters) else distances.max()),
        voters=voters,
        voter_distances=distances,
        calibration=GENERAL if projection else BEST,
        parts=match_parts(vector, query["size"], vectors[rows], index["size"][rows]),
        vectors=vectors,
    )


def rank_efd(query: Columns, index: Index, allowed: Mask, k: int, harmonics: int) -> Ranking:
    voters, distances = _scan(
        lambda rows: efd_distances(query["signature"], index["signature"][rows], harmonics), allowed
    )
    best = smallest(distances, k)
    extremes = float(distances.min()), float(distances.max())
    return Ranking(
        voters[best], distances[best], efd_similarity(distances[best]), *extremes, voters, distances, EFD
    )


def rank_shape(query: Columns, index: Index, allowed: Mask, k: int, genus_of: Integers) -> Ranking:
    ranked = rank_shapes(query["shape"], index["shape"], max(k, SHAPE_VOTERS), allowed)
    # Sorted distances in the re-ranked order, so that the candidates follow the matches.
    voters, distances = ranked.rows[:SHAPE_VOTERS], np.sort(ranked.distances[:SHAPE_VOTERS])
    # Only a shortlist is aligned. Where a few taxa fill it, the nearest of the others are fetched as well.
    for groups in (genus_of[index["taxon_id"]], index["taxon_id"]):
        while len(seen := np.unique(groups[voters])) < CANDIDATES:
            others = allowed & ~np.isin(groups, seen)
            if not others.any():
                break
            more = rank_shapes(query["shape"], index["shape"], SHAPE_VOTERS, others, rerank=False)
            voters = np.concatenate([voters, more.rows])
            distances = np.concatenate([distances, np.maximum(more.distances, distances.max())])
    best = ranked.distances[:k]
    return Ranking(
        ranked.rows[:k],
        best,
        shape_similarity(best),
        ranked.nearest,
        ranked.farthest,
        voters,
        distances,
        SHAPE,
    )


def _scan(distances_to: Callable[[Integers | slice], Floats], allowed: Mask) -> tuple[Integers, Floats]:
    rows = np.flatnonzero(allowed)
    if len(rows) < GATHER_BELOW * len(allowed):
        return rows, distances_to(rows)
    return rows, distances_to(slice(None))[rows]
