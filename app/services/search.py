"""Identifying an image or a stored specimen: matches, candidates and the tree's answer."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from app.science.calibration import Verdict
from app.science.distances import relative_similarity
from app.science.elliptic import HARMONICS
from app.services.analysis import Columns, HintJson, PictureFacts, describe, describe_again
from app.services.candidates import Candidate, GenusCandidate, find_candidates
from app.services.filters import Filters, Scope, find_scope
from app.services.images import get_original
from app.services.ranking import Method, Ranking, rank_best, rank_efd, rank_shape
from app.services.scale import Scale
from app.services.store import Store
from app.services.trees.active import TreeAnswer, ask_tree
from app.services.views import Described, Specimen, described_fields, image_row, show_specimen, specimen_row
from app.vision.specimens import PIPELINE_VERSION
from app.vision.synthetic import draw_specimen

Harmonics = Annotated[int, Field(ge=1, le=HARMONICS)]


class SearchOptions(Filters):
    k: int = Field(default=10, ge=1, le=1000, description="How many matches.")
    method: Method = Field(default="best", description="`shape` uses the outline alone; `efd` is Ballarò's.")
    harmonics: Harmonics = Field(default=HARMONICS, description="How many of them `efd` compares.")

    @model_validator(mode="after")
    def _harmonics_apply(self) -> Self:
        if self.harmonics != HARMONICS and self.method != "efd":
            raise ValueError("harmonics applies to method=efd only")
        return self


@dataclass(frozen=True)
class MatchParts:
    """Each from 0 to 100. `size` is null unless both specimens have a scale."""

    shape: float
    appearance: float
    size: float | None


@dataclass(frozen=True)
class Match:
    """`similarity` compares the pair alone. `relative_similarity` is Ballarò's, over all that was searched.

    `parts` is null for the methods that use the outline alone.
    """

    specimen_id: int
    image_id: int
    taxon: str
    description: str | None
    distance: float
    similarity: float
    relative_similarity: float
    parts: MatchParts | None


@dataclass(frozen=True)
class Identification:
    matches: list[Match]
    candidates: list[Candidate]
    genera: list[GenusCandidate]
    verdict: Verdict
    tree: TreeAnswer | None
    searched: int
    coverage: float


@dataclass(frozen=True)
class Result(Identification, Described):
    """`searched` counts the specimens compared. `coverage` is below 1 while an upgrade recomputes some."""

    taxon: None = None


@dataclass(frozen=True)
class StoredResult(Identification, Specimen):
    """A stored specimen with its identification."""


@dataclass(frozen=True)
class SearchAnswer(PictureFacts):
    """The main subject comes first; `main_is_clear` is false if another is about as likely to be meant."""

    specimens: list[Result]
    main_is_clear: bool


def search_image(
    store: Store,
    data: bytes,
    collection: str,
    scale: Scale | None,
    hint: HintJson | None,
    options: SearchOptions,
) -> SearchAnswer:
    scope = find_scope(store, collection, options)
    analysis = store.analysts.analyse(data, scope.collection.subject, scale, hint)
    results = [
        Result(**described_fields(query), **vars(identify(query, scope, options)))
        for query in analysis.specimens
    ]
    return SearchAnswer(**vars(analysis.picture), specimens=results, main_is_clear=analysis.main_is_clear)


def search_similar(store: Store, specimen_id: int, options: SearchOptions) -> StoredResult:
    with store.database.read() as connection:
        specimen = specimen_row(connection, specimen_id)
        image = image_row(connection, specimen.image_id)
    query: Any = specimen._mapping
    if specimen.pipeline_version != PIPELINE_VERSION:  # its stored vectors must not meet the index's
        pixels = get_original(store, image.id).pixels_to_describe()
        query = describe_again(pixels, specimen, image.subject, image.um_per_px, store.networks)
    scope = find_scope(store, image.collection, options, without=specimen_id)
    return StoredResult(**vars(show_specimen(specimen)), **vars(identify(query, scope, options)))


def identify(query: Columns, scope: Scope, options: SearchOptions) -> Identification:
    tree = ask_tree(scope.snapshot, scope.collection, query["features"])
    searched = int(np.count_nonzero(scope.allowed))
    if not searched:
        return Identification([], [], [], "unknown", tree, 0, scope.coverage)
    ranking = _rank(query, scope, options)
    candidates = find_candidates(query, ranking, scope.index, scope.library, scope.snapshot.taxa)
    return Identification(_matches(ranking, scope), *candidates, tree, searched, scope.coverage)


def warm_up(store: Store) -> None:
    """Load the index and the networks, so that the first search is as quick as the rest."""
    store.mirror.current()
    describe(draw_specimen("club", um_per_px=0.2).pixels, "diatom", None, None, store.networks)


def _rank(query: Columns, scope: Scope, options: SearchOptions) -> Ranking:
    match options.method:
        case "best":
            return rank_best(
                query,
                scope.index,
                scope.allowed,
                options.k,
                scope.snapshot.projections.get(scope.collection.id),
            )
        case "shape":
            return rank_shape(query, scope.index, scope.allowed, options.k, scope.snapshot.taxa.genus_of)
        case "efd":
            return rank_efd(query, scope.index, scope.allowed, options.k, options.harmonics)


def _matches(ranking: Ranking, scope: Scope) -> list[Match]:
    ids, image_ids, taxon_ids = (
        scope.index[name][ranking.rows].tolist() for name in ("id", "image_id", "taxon_id")
    )
    taxa = [scope.snapshot.taxa.rows[taxon_id] for taxon_id in taxon_ids]
    relative = relative_similarity(ranking.distances, ranking.nearest, ranking.farthest)
    parts: list[MatchParts | None] = [None] * len(ids)
    if each := ranking.parts:
        sizes = [None if math.isnan(size) else size for size in each.size.tolist()]
        parts = [*map(MatchParts, each.shape.tolist(), each.appearance.tolist(), sizes)]
    names, descriptions = [taxon.name for taxon in taxa], [taxon.description for taxon in taxa]
    scores = (values.tolist() for values in (ranking.distances, ranking.similarities, relative))
    return [
        Match(*fields) for fields in zip(ids, image_ids, names, descriptions, *scores, parts, strict=True)
    ]
