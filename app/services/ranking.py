"""The three methods of search. Each ranks the allowed rows of an index, exactly."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from app.science.arrays import Floats, Integers, Mask
from app.science.blocks import Blocks
from app.science.calibration import BEST, EFD, GENERAL, SHAPE, Calibration
from app.science.distances import efd_distances, efd_similarity, smallest
from app.science.fusion import Parts, fused_distances, fused_similarity, match_parts, scan_fused, under_metric
from app.science.shape import ShapeSearch, shape_similarity
from app.services.analysis import Columns
from app.storage.index import Index
from app.storage.projection import Projection

Method = Literal["best", "shape", "efd"]

CANDIDATES = 5
SHAPE_VOTERS = 50
# A scan is in float32. This is over twice the worst error of its sums, with a few hundred terms of about 1.
ROUNDING = 1e-3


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
    vectors: Blocks | None = None
    """For each row of the index, where the distances are those between fused vectors."""


def rank_best(
    query: Columns, index: Index, allowed: Mask, k: int, projection: Projection | None = None
) -> Ranking:
    vector, vectors = query["embedding"], index.vectors["embedding"]
    if projection:
        vector, vectors = under_metric(vector, projection.metric), projection.of(vectors)
    size, sizes = query["size"], index["size"]
    voters, scanned = np.flatnonzero(allowed), scan_fused(vector, size, vectors, sizes, allowed)
    rows, distances, farthest = _settled(
        voters, scanned, k, lambda rows: fused_distances(vector, size, vectors[rows], sizes[rows])
    )
    return Ranking(
        rows=rows,
        distances=distances,
        similarities=fused_similarity(distances),
        nearest=float(distances[0]),
        farthest=farthest,
        voters=voters,
        voter_distances=scanned,
        calibration=GENERAL if projection else BEST,
        parts=match_parts(vector, size, vectors[rows], sizes[rows]),
        vectors=vectors,
    )


def rank_efd(query: Columns, index: Index, allowed: Mask, k: int, harmonics: int) -> Ranking:
    signature, signatures = query["signature"], index.vectors["signature"]
    voters = np.flatnonzero(allowed)
    scanned = signatures.scan(lambda block: efd_distances(signature, block, harmonics), allowed)
    rows, distances, farthest = _settled(
        voters, scanned, k, lambda rows: efd_distances(signature.astype(float), signatures[rows], harmonics)
    )
    return Ranking(
        rows, distances, efd_similarity(distances), float(distances[0]), farthest, voters, scanned, EFD
    )


def rank_shape(query: Columns, index: Index, allowed: Mask, k: int, genus_of: Integers) -> Ranking:
    search = ShapeSearch(query["shape"], index.vectors["shape"], allowed)
    ranked = search.rank(max(k, SHAPE_VOTERS))
    # Sorted distances in the re-ranked order, so that the candidates follow the matches.
    voters, distances = ranked.rows[:SHAPE_VOTERS], np.sort(ranked.distances[:SHAPE_VOTERS])
    # Only a shortlist is aligned. Where a few taxa fill it, the nearest of the others are fetched as well.
    taxon_ids = index["taxon_id"]
    for group_of in (genus_of, np.arange(len(genus_of))):
        while len(seen := np.unique(group_of[taxon_ids[voters]])) < CANDIDATES:
            others = allowed & np.isin(group_of, seen, invert=True).take(taxon_ids)
            if not others.any():
                break
            more, their_distances = search.nearest_among(others, SHAPE_VOTERS)
            voters = np.concatenate([voters, more])
            distances = np.concatenate([distances, np.maximum(their_distances, distances.max())])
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


def _settled(
    rows: Integers, scanned: Floats, k: int, exactly: Callable[[Integers], Floats]
) -> tuple[Integers, Floats, float]:
    """The nearest `k` rows, their distances and the farthest distance, as float64 has them.

    Only the rows that a scan's rounding leaves in doubt are measured again.
    """
    last = min(k, len(rows)) - 1
    is_near = scanned <= np.partition(scanned, last)[last] + ROUNDING
    rows = rows[is_near | (scanned >= scanned.max() - ROUNDING)]
    distances = exactly(rows)
    best = smallest(distances, k)
    return rows[best], distances[best], float(distances.max())
