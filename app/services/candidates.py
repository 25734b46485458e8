"""From a ranking to the likeliest taxa and genera, each with what a person needs to judge it."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
from sqlalchemy import Row

from app.science.arrays import Floats, Mask
from app.science.calibration import Verdict, assess, taxon_distances
from app.science.distances import smallest
from app.science.halves import widened
from app.services.analysis import Columns
from app.services.ranking import CANDIDATES, Ranking
from app.services.taxa import Measure
from app.storage.index import Index
from app.storage.mirror import Taxa

REFERENCES = 3
# What the outliner doubts may be debris, however much it looks like something in the library.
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
    taxon_ids = index["taxon_id"]
    voter_taxa = taxon_ids[ranking.voters]
    vectors = ranking.vectors
    vectors_at = None if vectors is None else lambda at: widened(vectors[ranking.voters[at]])
    present, distances = taxon_distances(ranking.voter_distances, voter_taxa, vectors_at)
    assessment = assess(present, distances, taxa.genus_of, ranking.calibration, CANDIDATES)
    candidates = []
    for taxon_id, probability in zip(
        assessment.taxa.tolist(), assessment.probabilities.tolist(), strict=True
    ):
        taxon = taxa.rows[taxon_id]
        own = np.flatnonzero(voter_taxa == taxon_id)
        nearest = ranking.voters[own[smallest(ranking.voter_distances[own], REFERENCES)]]
        members = np.flatnonzero(library & (taxon_ids == taxon_id))
        candidates.append(
            Candidate(
                taxon=taxon.name,
                probability=probability,
                taxon_id=taxon_id,
                genus=taxon.genus,
                code=taxon.code,
                description=taxon.description,
                references=[
                    *map(Reference, index["id"][nearest].tolist(), index["image_id"][nearest].tolist())
                ],
                ranges={
                    name: _check(query[name], taxon, name, index[name][members]) for name in get_args(Measure)
                },
            )
        )
    names = [taxa.rows[genus].genus for genus in assessment.genera.tolist()]
    return (
        candidates,
        [*map(GenusCandidate, names, assessment.genus_probabilities.tolist())],
        "unknown"
        if query["quality"] is not None and query["quality"] < TRUSTED_QUALITY
        else assessment.verdict,
    )


def _check(value: float | None, taxon: Row[Any], measure: Measure, observed: Floats) -> RangeCheck | None:
    stated = taxon.ranges.get(measure)
    low, high = stated or (float(np.fmin.reduce(observed)), float(np.fmax.reduce(observed)))
    if not stated and np.isnan(low):
        return None
    within = None if value is None else (low is None or low <= value) and (high is None or value <= high)
    return RangeCheck(value, low, high, within, "taxon" if stated else "library")
