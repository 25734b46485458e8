"""Ballarò's experiments: distorted pictures, new pictures, and the number of harmonics."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np

from app.errors import InvalidOutline
from app.science.arrays import Floats, Pixels
from app.science.distances import efd_distances
from app.science.distortion import dented, stretched
from app.science.frames import Pyramid
from app.science.trials import Accuracy
from app.services.analysis import Columns, HintJson, describe
from app.services.experiments.library import Library, sample
from app.services.experiments.progress import Progress
from app.services.ranking import Method

Kind = Literal["stretch", "random"]
Novelty = Literal["distorted", "new_specimen", "new_taxon"]

STAGES = 3
METHODS: tuple[Method, ...] = get_args(Method)
LEVELS: dict[Kind, tuple[int, ...]] = {
    "stretch": (-50, -30, -20, -10, -5, 0, 5, 10, 20, 30, 50),
    "random": (5, 10, 20, 30, 50),
}
# The paper's headline figures are for distortion up to this percentage.
MILD = 10
HARMONICS_TRIED = (1, 2, 3, 4, 6, 8, 10, 15, 20, 30, 50)
MAX_HARMONIC_QUERIES, MAX_HARMONIC_COMPARISONS = 2000, 10_000_000
# The fewest harmonics that will do reach this share of the best rate.
GOOD_ENOUGH = 0.95
DRAWS_FOR_A_SIMPLE_OUTLINE = 5


@dataclass(frozen=True)
class Retrieval:
    """How often the first match of a distorted specimen is itself, and how often it is of its taxon."""

    kind: Kind
    percent: int
    method: Method
    itself: Accuracy
    its_taxon: Accuracy


@dataclass(frozen=True)
class Nearest:
    """The distances to the first match, and how often the verdict was "species".

    Queries are `distorted` by up to 10%, or left out: alone (`new_specimen`) or with their kin (`new_taxon`).
    """

    queries: Novelty
    method: Method
    median: float
    species_verdicts: float
    distances: list[float]


@dataclass(frozen=True)
class HarmonicsResult:
    """How often the nearest other specimen is of `its_taxon`, and a mildly distorted one finds itself."""

    harmonics: int
    its_taxon: Accuracy
    stretched: Accuracy
    dented: Accuracy


@dataclass(frozen=True)
class RetrievalResults:
    """`mild` pools distortions of 5% and 10%. `enough_harmonics` reach 95% of the best `its_taxon`."""

    specimens: int
    distorted: list[Retrieval]
    mild: list[Retrieval]
    nearest: list[Nearest]
    harmonics: list[HarmonicsResult]
    enough_harmonics: int | None


@dataclass(frozen=True)
class _Distorted:
    """`query` is None where no specimen was found in the distorted picture, which counts as a miss."""

    row: int
    kind: Kind
    percent: int
    query: Columns | None

    @property
    def is_mild(self) -> bool:
        return 0 < abs(self.percent) <= MILD


@dataclass(frozen=True)
class _Outcome:
    is_itself: bool = False
    is_its_taxon: bool = False
    distance: float | None = None
    says_species: bool = False


def try_retrieval(library: Library, queries: int, seed: int, progress: Progress) -> RetrievalResults:
    rows = sample(library.rows, queries, seed)
    rng = np.random.default_rng(seed)
    tried: list[tuple[_Distorted, dict[Method, _Outcome]]] = [
        (trial, {method: _search(library, trial.row, trial.query, method) for method in METHODS})
        for row in progress.stage("Searching with distorted pictures", rows.tolist())
        for trial in _distortions(library, row, rng)
    ]
    mild = [(trial, outcomes) for trial, outcomes in tried if trial.is_mild]
    novel = _new_pictures(library, 2 * queries, seed, progress)
    for method in METHODS:
        novel["distorted", method] = [outcomes[method] for _, outcomes in mild]
    harmonics = _by_harmonics(library, [trial for trial, _ in mild], seed, progress)
    best = max(each.its_taxon.right for each in harmonics)
    return RetrievalResults(
        specimens=len(rows),
        distorted=[
            _retrieval(
                kind,
                percent,
                method,
                [found[method] for t, found in tried if (t.kind, t.percent) == (kind, percent)],
            )
            for kind, levels in LEVELS.items()
            for percent in levels
            for method in METHODS
        ],
        mild=[
            _retrieval(kind, MILD, method, [found[method] for trial, found in mild if trial.kind == kind])
            for kind in LEVELS
            for method in METHODS
        ],
        nearest=[
            nearest
            for method in METHODS
            for novelty in get_args(Novelty)
            if (nearest := _nearest(novelty, method, novel[novelty, method]))
        ],
        harmonics=harmonics,
        enough_harmonics=min(h.harmonics for h in harmonics if h.its_taxon.right >= GOOD_ENOUGH * best)
        if best
        else None,
    )


def _distortions(library: Library, row: int, rng: np.random.Generator) -> Iterator[_Distorted]:
    original = library.pictured(int(library.index["id"][row]), int(library.index["image_id"][row]))
    if original is None:
        return
    specimen, picture = original.specimen, Pyramid(original.pixels)

    def described(pixels: Pixels, hint: HintJson) -> Columns | None:
        subject, scale = library.collection.subject, original.um_per_px
        return next(iter(describe(pixels, subject, scale, hint, library.store.networks).specimens), None)

    for percent in LEVELS["stretch"]:
        pixels, outline = stretched(picture, specimen.outline, percent / 100, rng.uniform(0, 2 * np.pi))
        # The outline is found afresh, unless a person drew it.
        box = {"box": [*(outline.min(axis=0) - 2), *(outline.max(axis=0) + 2)]}
        hint = {"polygon": outline} if "polygon" in (specimen.hint or {}) else box
        yield _Distorted(row, "stretch", percent, described(pixels, hint))
    for percent in LEVELS["random"]:
        for _ in range(DRAWS_FOR_A_SIMPLE_OUTLINE):
            with suppress(InvalidOutline):  # a dent went through a thin spine
                outline = dented(specimen.outline, percent / 100, specimen.measurements["width_px"], rng)
                yield _Distorted(row, "random", percent, described(picture.pixels, {"polygon": outline}))
                break


def _search(library: Library, row: int, query: Columns | None, method: Method, **options: Any) -> _Outcome:
    if query is None or not (found := library.search(query, method, **options)).matches:
        return _Outcome()
    first = found.matches[0]
    is_itself = first.specimen_id == library.index["id"][row]
    return _Outcome(
        is_itself, first.taxon == library.taxon(row).name, first.distance, found.verdict == "species"
    )


def _retrieval(kind: Kind, percent: int, method: Method, outcomes: list[_Outcome]) -> Retrieval:
    itself, its_taxon = [each.is_itself for each in outcomes], [each.is_its_taxon for each in outcomes]
    return Retrieval(kind, percent, method, Accuracy.of(itself), Accuracy.of(its_taxon))


def _new_pictures(
    library: Library, count: int, seed: int, progress: Progress
) -> dict[tuple[Novelty, Method], list[_Outcome]]:
    rows = sample(library.rows_with_kin, count, seed)
    outcomes: dict[tuple[Novelty, Method], list[_Outcome]] = defaultdict(list)
    strangers = library.as_strangers(rows)
    for row, query, scope in progress.stage("Searching with new pictures", strangers, len(rows)):
        kin = library.taxon_ids == library.taxon_ids[row]
        for method in METHODS:
            outcomes["new_specimen", method].append(
                _search(library, row, query, method, scope=scope, without=row)
            )
            outcomes["new_taxon", method].append(
                _search(library, row, query, method, scope=scope, without=kin)
            )
    return outcomes


def _nearest(queries: Novelty, method: Method, outcomes: list[_Outcome]) -> Nearest | None:
    distances = sorted(each.distance for each in outcomes if each.distance is not None)
    if not distances:
        return None
    verdicts = sum(each.says_species for each in outcomes) / len(outcomes)
    return Nearest(queries, method, float(np.median(distances)), verdicts, distances)


def _by_harmonics(
    library: Library, mild: list[_Distorted], seed: int, progress: Progress
) -> list[HarmonicsResult]:
    """Thousands of searches for a first match alone, so equation 2 is used directly."""
    count = min(MAX_HARMONIC_QUERIES, MAX_HARMONIC_COMPARISONS // len(library.rows))
    left_out = sample(library.rows_with_kin, count, seed).tolist()
    signatures = library.index.vectors["signature"][library.rows]

    def first(signature: Floats, harmonics: int, without: int = -1) -> int:
        distances = efd_distances(signature[:harmonics], signatures[:, :harmonics])
        distances[library.rows == without] = np.inf
        return int(library.rows[distances.argmin()])

    def found_again(kind: Kind, harmonics: int) -> Accuracy:
        trials = (trial for trial in mild if trial.kind == kind)
        return Accuracy.of(
            [t.query is not None and first(t.query["signature"], harmonics) == t.row for t in trials]
        )

    results = []
    for harmonics in progress.stage("Numbers of harmonics", HARMONICS_TRIED):
        nearest = [first(library.index.vectors["signature"][row], harmonics, row) for row in left_out]
        its_taxon = Accuracy.of(library.taxon_ids[nearest] == library.taxon_ids[left_out])
        results.append(
            HarmonicsResult(
                harmonics, its_taxon, found_again("stretch", harmonics), found_again("random", harmonics)
            )
        )
    return results
