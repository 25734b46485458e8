"""From a ranking to the likeliest taxa and genera, each with what a person needs to judge it."""

import math
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
from sqlalchemy import Row

from app.science.arrays import Mask
from app.science.calibration import Verdict, assess, taxon_distances
from app.science.distances import smallest
from app.science.halves import widened
from app.services.analysis import Columns
from app.services.ranking import CANDIDATES, Ranking
from app.services.taxa import Limits, Measure
from app.storage.index import Index
from app.storage.mirror import Taxa

MEASURES: tuple[Measure, ...] = get_args(Measure)
REFERENCES = 3
TRUSTED_QUALITY = 0.6


@dataclass(frozen=True)
class Reference:
    specimen_id: int
    image_id: int


@dataclass(frozen=True)
class RangeCheck:
    """The query's `value` against the taxon's stated range, or else that of its specimens in the library."""

    value: float | None
    low: float | None
    high: float | None
    within: bool | None
    source: Literal["taxon", "library"]


@dataclass(frozen=True)
class Candidate:
    """`references` are the taxon's specimens that are most like the query. An unknown range is null."""

    taxon: str
    probability: float
    taxon_id: int
    genus: str
    code: str | None
    description: str | None
    references: list[Reference]
    ranges: dict[Measure, RangeCheck | None]


@dataclass(frozen=True)
class GenusCandidate:
    genus: str
    probability: float


def find_candidates(
    query: Columns, ranking: Ranking, index: Index, library: Mask, taxa: Taxa
) -> tuple[list[Candidate], list[GenusCandidate], Verdict]:
    """`library` marks the searched collections before any filter, which must not narrow a taxon's range."""
    voter_taxa, vectors = index["taxon_id"][ranking.voters], ranking.vectors
    vectors_at = None if vectors is None else lambda at: widened(vectors[ranking.voters[at]])
    present, distances = taxon_distances(ranking.voter_distances, voter_taxa, vectors_at)
    assessment = assess(present, distances, taxa.genus_of, ranking.calibration, CANDIDATES)
    likeliest = [taxa.rows[taxon_id] for taxon_id in assessment.taxa.tolist()]
    candidates = [
        Candidate(
            taxon=taxon.name,
            probability=probability,
            taxon_id=taxon.id,
            genus=taxon.genus,
            code=taxon.code,
            description=taxon.description,
            references=_references(ranking, index, voter_taxa == taxon.id),
            ranges=_ranges(query, taxon, index, library),
        )
        for taxon, probability in zip(likeliest, assessment.probabilities.tolist(), strict=True)
    ]
    names = [taxa.rows[genus].genus for genus in assessment.genera.tolist()]
    genera = [*map(GenusCandidate, names, assessment.genus_probabilities.tolist())]
    return candidates, genera, "unknown" if _is_doubtful(query) else assessment.verdict


def _is_doubtful(query: Columns) -> bool:
    """Debris, or the stub of a valve at the picture's edge, may look just like something in the library."""
    is_judged = query["quality"] is not None
    return is_judged and (query["quality"] < TRUSTED_QUALITY or "cut" in query["flags"])


def _references(ranking: Ranking, index: Index, among_voters: Mask) -> list[Reference]:
    (own,) = among_voters.nonzero()
    nearest = ranking.voters[own[smallest(ranking.voter_distances[own], REFERENCES)]]
    return [*map(Reference, index["id"][nearest].tolist(), index["image_id"][nearest].tolist())]


def _ranges(query: Columns, taxon: Row[Any], index: Index, library: Mask) -> dict[Measure, RangeCheck | None]:
    (members,) = (library & (index["taxon_id"] == taxon.id)).nonzero()
    observed = np.array([index[name][members] for name in MEASURES])
    lows, highs = np.fmin.reduce(observed, axis=1).tolist(), np.fmax.reduce(observed, axis=1).tolist()
    return {
        name: _check(query[name], taxon.ranges.get(name), (low, high))
        for name, low, high in zip(MEASURES, lows, highs, strict=True)
    }


def _check(value: float | None, stated: Limits | None, observed: tuple[float, float]) -> RangeCheck | None:
    low, high = stated or observed
    if not stated and math.isnan(observed[0]):
        return None
    within = None if value is None else (low is None or low <= value) and (high is None or value <= high)
    return RangeCheck(value, low, high, within, "taxon" if stated else "library")
