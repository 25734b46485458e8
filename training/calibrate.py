"""Print the constants of `app.science.calibration`, fitted on the species that the embedder never saw.

Each of their valves is searched for among all training valves three times: as it is, as another
microscope might show it, and with its species taken out of the library.
In the first two, its species keeps two to four valves.
"""

from collections.abc import Callable
from dataclasses import astuple, dataclass
from itertools import product

import numpy as np
from scipy.optimize import minimize

from app.science.arrays import Floats, Integers, Mask, Outline, Pixels
from app.science.calibration import Calibration, taxon_distances, weigh
from app.science.distances import efd_distances, efd_signature, smallest
from app.science.fusion import fused_distances
from app.science.shape import rank_shapes
from app.vision.hints import Polygon
from app.vision.networks import Networks
from app.vision.specimens import Description, describe_specimens
from training.optics import other_microscope, shift_phase
from training.train_embedder import named_valves

# How much each kind of search counts in the fit of the probabilities.
AS_IT_IS, OTHER_MICROSCOPE, ABSENT = 1.0, 0.3, 0.1
# A little stricter than what we aim for (95% and 25%), since sixty species are a small sample.
RIGHT_WHEN_SURE = 0.957
SURE_WHEN_ABSENT = 0.24
NEAREST_TAXA = 40
FAR = 1e3

Search = Callable[[Description, Mask], tuple[Integers, Floats]]
"""From a query and the rows allowed, to taxa and their distances."""


@dataclass
class Trials:
    """A row for each search, and a column for each of its nearest taxa, in order."""

    distances: Floats
    is_species: Mask
    is_genus: Mask
    kinds: Floats


def fit_weighing(trials: Trials, right: Mask, floor: float) -> tuple[float, float]:
    """The sharpness and horizon under which the right answers, or "none of these", are likeliest."""

    def surprise(logs: Floats) -> float:
        shares = weigh(trials.distances, np.exp(logs[0]), floor, np.exp(logs[1]))
        given = np.where(right.any(axis=1), (shares * right).sum(axis=1), 1 - shares.sum(axis=1))
        return float(-trials.kinds @ np.log(given + 1e-3))

    start = np.log([6, 1.5 * np.median(trials.distances[:, 0])])
    sharpness, horizon = np.exp(minimize(surprise, start, method="Nelder-Mead").x)
    return float(sharpness), float(horizon)


def fit_verdict(trials: Trials) -> tuple[float, float]:
    """The reach and ratio that say "species" most often while keeping both promises."""
    first, second = trials.distances[:, :2].T
    present, absent, best = trials.kinds == AS_IT_IS, trials.kinds == ABSENT, (0.0, -0.0, -0.0)
    for reach, ratio in product(
        np.quantile(first[present], np.linspace(0.1, 1, 19)), np.arange(0.3, 1, 0.02)
    ):
        sure = first < np.minimum(reach, ratio * second)
        if (
            trials.is_species[sure & present, 0].sum() >= RIGHT_WHEN_SURE * (sure & present).sum()
            and sure[absent].mean() <= SURE_WHEN_ABSENT
        ):
            best = max(best, (sure[present].mean(), -reach, -ratio))
    print(f'right on {trials.is_species[present, 0].mean():.1%}; "species" for {best[0]:.1%}')
    return -best[1], -best[2]


def fit_calibration(trials: Trials) -> Calibration:
    floor = float(np.median(trials.distances[:, 0]) / 4)
    sharpness, horizon = fit_weighing(trials, trials.is_species, floor)
    return Calibration(
        sharpness, floor, horizon, *fit_weighing(trials, trials.is_genus, floor), *fit_verdict(trials)
    )


def searches(library: list[Description], taxa: Integers) -> dict[str, Search]:
    vectors, shapes = (
        np.array([each.embedding for each in library]),
        np.array([each.shape for each in library]),
    )
    signatures, no_scale = efd_signature(np.array([each.efd for each in library])), np.full(3, np.nan)

    def best(query: Description, allowed: Mask) -> tuple[Integers, Floats]:
        rows = np.flatnonzero(allowed)
        distances = fused_distances(query.embedding, no_scale, vectors, no_scale[None])[rows]
        return taxon_distances(distances, taxa[rows], lambda at: vectors[rows[at]])

    def efd(query: Description, allowed: Mask) -> tuple[Integers, Floats]:
        return taxon_distances(efd_distances(efd_signature(query.efd), signatures)[allowed], taxa[allowed])

    def shape(query: Description, allowed: Mask) -> tuple[Integers, Floats]:
        ranked = rank_shapes(query.shape, shapes, 50, allowed, rerank=False)
        return taxon_distances(ranked.distances, taxa[ranked.rows])

    return {"BEST": best, "EFD": efd, "SHAPE": shape}


def run_trials(
    search: Search, queries: list[tuple[int, Description, float]], taxa: Integers, genus_of: Integers
) -> Trials:
    random, rows = np.random.default_rng(0), []
    for own, query, kind in queries:
        allowed = taxa != taxa[own]
        relatives = np.setdiff1d(np.flatnonzero(~allowed), own)
        allowed[random.permutation(relatives)[: 0 if kind == ABSENT else random.integers(2, 5)]] = True
        found, distances = search(query, allowed)
        nearest = smallest(distances, NEAREST_TAXA)
        columns = (
            distances[nearest],
            found[nearest] == taxa[own],
            genus_of[found[nearest]] == genus_of[taxa[own]],
        )
        spare = (0, NEAREST_TAXA - len(nearest))
        rows.append([*(np.pad(c, spare, constant_values=FAR * (c.dtype != bool)) for c in columns), kind])
    return Trials(*map(np.array, zip(*rows, strict=True)))


def main() -> None:
    networks, random, crops = Networks(), np.random.default_rng(0), named_valves()[0]

    def describe(pixels: Pixels, outline: Outline) -> Description:
        return describe_specimens(pixels, "diatom", None, Polygon(outline), networks)[0]

    library = [describe(named.valve.picture.pixels, named.valve.outline) for named in crops]
    _, firsts, taxa = np.unique(
        [named.example.taxon for named in crops], return_index=True, return_inverse=True
    )
    genus_of = np.unique([crops[first].example.genus for first in firsts], return_inverse=True)[1]
    queries = []
    for row, named in enumerate(crops):
        if named.example.held_out:
            relit = shift_phase(random, named.valve.picture.pixels.astype(np.float32), 1)
            changed = describe(
                other_microscope(random, relit, softest=3).astype(np.uint8), named.valve.outline
            )
            queries += [
                (row, library[row], AS_IT_IS),
                (row, changed, OTHER_MICROSCOPE),
                (row, library[row], ABSENT),
            ]
    for name, search in searches(library, taxa).items():
        fit = fit_calibration(run_trials(search, queries, taxa, genus_of))
        print(f"{name} = Calibration({', '.join(f'{value:.3g}' for value in astuple(fit))})")


if __name__ == "__main__":
    main()
