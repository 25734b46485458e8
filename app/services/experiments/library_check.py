"""The library check: each specimen is identified from all the others, as a search would."""

from collections import Counter
from dataclasses import dataclass
from typing import Annotated, get_args

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from app.science.arrays import Integers
from app.science.calibration import Verdict
from app.science.trials import Accuracy
from app.services.collections import DEFAULT
from app.services.experiments.duplicates import Duplicate, Named, Neighbour, find_duplicates
from app.services.experiments.library import Library, sample
from app.services.experiments.progress import Progress
from app.services.names import Name, name_key
from app.services.search import Match

# Unless more are asked for, specimens are sampled to keep within both: about ten seconds.
DEFAULT_CHECKED = 5000
DEFAULT_COMPARISONS = 50_000_000
MAX_CHECKED = 20_000
MAX_LISTED = 200
NEIGHBOURS = 3

Seed = Annotated[int, Field(ge=0, le=2**32, description="Another seed draws another sample.")]


class CheckOptions(BaseModel):
    model_config = ConfigDict(extra="forbid")

    collection: Name = DEFAULT
    limit: int | None = Field(default=None, ge=1, le=MAX_CHECKED, description="Check this many at most.")
    seed: Seed = 0


@dataclass(frozen=True)
class Mislabel(Named):
    """`kin` counts the other specimens of its taxon. With none, its name may be a misspelling."""

    suggested: str
    probability: float
    kin: int
    neighbours: list[Neighbour]
    nearest_kin: Neighbour | None


@dataclass(frozen=True)
class Confusion:
    taxon: str
    other: str
    count: int
    taxon_as_other: int
    other_as_taxon: int


@dataclass(frozen=True)
class TaxonResult:
    taxon: str
    specimens: int
    checked: int
    right: int


@dataclass(frozen=True)
class VerdictResult:
    """A verdict "genus" is `right` if the genus is. Otherwise the taxon must be."""

    verdict: Verdict
    given: int
    right: int


@dataclass(frozen=True)
class LibraryCheck:
    """Rates and verdicts cover the `testable` specimens: those checked whose taxon has another.

    If `sampled`, every list covers the checked specimens only. Mislabels, duplicates and confusions end
    at 200, the plainest first. `coverage` is below 1 while an upgrade recomputes some specimens.
    """

    collection: str
    specimens: int
    taxa: int
    coverage: float
    checked: int
    sampled: bool
    seed: int
    testable: int
    top_1: float | None
    top_5: float | None
    genus_top_1: float | None
    verdicts: list[VerdictResult]
    taxa_results: list[TaxonResult]
    confusions: list[Confusion]
    mislabels: list[Mislabel]
    duplicates: list[Duplicate]


@dataclass(frozen=True)
class _Trial:
    own: Named
    kin: int
    candidates: list[str]
    probability: float
    genus_is_right: bool
    verdict: Verdict
    neighbours: list[Neighbour]
    nearest_kin: Neighbour | None

    @property
    def is_right(self) -> bool:
        return self.candidates[0] == self.own.taxon


def check_library(library: Library, limit: int | None, seed: int, progress: Progress) -> LibraryCheck:
    size = len(library.rows)
    rows = sample(library.rows, limit or min(DEFAULT_CHECKED, DEFAULT_COMPARISONS // (size + 1)), seed)
    trials = _trials(library, rows[: len(rows) if size > 1 else 0], progress)
    testable = [trial for trial in trials if trial.kin]
    return LibraryCheck(
        collection=library.collection.name,
        specimens=size,
        taxa=int(np.count_nonzero(library.sizes)),
        coverage=library.scope.coverage,
        checked=len(rows),
        sampled=len(rows) < size,
        seed=seed,
        testable=len(testable),
        top_1=Accuracy.of([trial.is_right for trial in testable]).rate,
        top_5=Accuracy.of([trial.own.taxon in trial.candidates[:5] for trial in testable]).rate,
        genus_top_1=Accuracy.of([trial.genus_is_right for trial in testable]).rate,
        verdicts=[_verdict_result(verdict, testable) for verdict in get_args(Verdict)],
        taxa_results=_taxa_results(testable),
        confusions=_confusions(testable)[:MAX_LISTED],
        mislabels=_mislabels(trials)[:MAX_LISTED],
        duplicates=find_duplicates(
            library, ((t.own, near) for t in trials for near in t.neighbours), MAX_LISTED
        ),
    )


def _trials(library: Library, rows: Integers, progress: Progress) -> list[_Trial]:
    trials = []
    for row, query, scope in progress.stage("Checking the library", library.as_strangers(rows), len(rows)):
        taxon = library.taxon(row)
        found = library.search(query, "best", scope=scope, without=row, k=NEIGHBOURS)
        kin = []
        if found.candidates[0].taxon_id != taxon.id:
            others = library.taxon_ids != taxon.id
            others[row] = True
            kin = library.search(query, "best", scope=scope, without=others).matches
        trials.append(
            _Trial(
                own=Named(query["id"], query["image_id"], taxon.name),
                kin=int(library.sizes[taxon.id]) - 1,
                candidates=[candidate.taxon for candidate in found.candidates],
                probability=found.candidates[0].probability,
                genus_is_right=name_key(found.genera[0].genus) == taxon.genus_key,
                verdict=found.verdict,
                neighbours=[*map(_neighbour, found.matches)],
                nearest_kin=next(map(_neighbour, kin), None),
            )
        )
    return trials


def _neighbour(match: Match) -> Neighbour:
    return Neighbour(match.specimen_id, match.image_id, match.taxon, match.similarity)


def _verdict_result(verdict: Verdict, trials: list[_Trial]) -> VerdictResult:
    given = [trial for trial in trials if trial.verdict == verdict]
    right = sum(trial.genus_is_right if verdict == "genus" else trial.is_right for trial in given)
    return VerdictResult(verdict, len(given), right)


def _taxa_results(trials: list[_Trial]) -> list[TaxonResult]:
    """The worst first."""
    checked, right = (
        Counter(t.own.taxon for t in part) for part in (trials, [t for t in trials if t.is_right])
    )
    sizes = {trial.own.taxon: trial.kin + 1 for trial in trials}
    results = (TaxonResult(taxon, size, checked[taxon], right[taxon]) for taxon, size in sizes.items())
    return sorted(results, key=lambda each: (each.right / each.checked, -each.checked, each.taxon))


def _confusions(trials: list[_Trial]) -> list[Confusion]:
    taken_for = Counter((trial.own.taxon, trial.candidates[0]) for trial in trials if not trial.is_right)
    pairs = (
        Confusion(taxon, other, count + taken_for[other, taxon], count, taken_for[other, taxon])
        for (taxon, other), count in taken_for.items()
        if (count, other) > (taken_for[other, taxon], taxon)  # each pair once, from its commoner direction
    )
    return sorted(pairs, key=lambda pair: (-pair.count, pair.taxon, pair.other))


def _mislabels(trials: list[_Trial]) -> list[Mislabel]:
    """Those that a search names as another taxon with confidence, and whose two nearest neighbours agree."""
    suspects = (
        Mislabel(
            **vars(t.own),
            suggested=t.candidates[0],
            probability=t.probability,
            kin=t.kin,
            neighbours=t.neighbours,
            nearest_kin=t.nearest_kin,
        )
        for t in trials
        if not t.is_right
        and t.verdict == "species"
        and [n.taxon for n in t.neighbours[:2]] == t.candidates[:1] * 2
    )
    return sorted(suspects, key=lambda suspect: (not suspect.kin, -suspect.probability))
