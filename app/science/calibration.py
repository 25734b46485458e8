"""From distances to the probabilities of taxa and genera, and a verdict on how far to trust them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from app.science.arrays import Floats, Integers
from app.science.distances import smallest

Verdict = Literal["species", "genus", "unknown"]

# The nearest taxa are judged by the mean of their nearest specimens as well as by the nearest one.
# The cap keeps a taxon of a thousand specimens from outvoting one of two.
CONTENDERS = 24
MEAN_OF = 8
PULL = 0.75
# A mean of few specimens is noisy, and so lies further from any query, by about this much over their number.
SCATTER = 0.25


@dataclass(frozen=True)
class Calibration:
    """A taxon at distance d weighs (d + floor) ** -sharpness; "none of these" weighs as one at `horizon`.

    Genera sum their taxa's weights at a lower sharpness, which lets several relatives outvote one lookalike.
    The verdict is "species" when the first taxon's distance is below `species_reach` and below
    `species_ratio` of the second's. `training.calibrate` fits these.
    """

    sharpness: float
    floor: float
    horizon: float
    genus_sharpness: float
    genus_horizon: float
    species_reach: float
    species_ratio: float


# The genus's sharpness is below the fitted 15, which is too sure of itself across microscopes.
BEST = Calibration(10.2, 0.132, 0.88, 8.5, 1.2, 0.866, 0.76)
# Set by judgement, not fitted: a `general` library can hold anything.
GENERAL = Calibration(8, 0.13, 1.3, 8, 1.3, 1.0, 0.7)
# Outline distances have no one scale for diatoms and for silhouettes. So these keep the fitted sharpness and
# floor only, put the horizon out of reach, and ask for a wide lead at 50% similarity or more.
SHAPE = Calibration(3.5, 0.035, 10, 3.7, 10, 0.6, 0.3)
EFD = Calibration(2.3, 0.01, 10, 2.9, 10, 0.5, 0.3)

SURE_OF_GENUS = 0.8
GENUS_REACH = 1.3


@dataclass(frozen=True)
class Assessment:
    """The likeliest taxa and genera. What their probabilities leave of 1 includes "not in this library"."""

    taxa: Integers
    probabilities: Floats
    genera: Integers
    genus_probabilities: Floats
    verdict: Verdict


def taxon_distances(
    distances: Floats, taxa: Integers, vectors_at: Callable[[Integers], Floats] | None = None
) -> tuple[Integers, Floats]:
    """The taxa present and each one's distance, from an entry for each specimen.

    Where the distances are squared ones between vectors, `vectors_at` gives those at some positions.
    """
    nearest = np.full(taxa.max() + 1, np.inf, distances.dtype)
    np.minimum.at(nearest, taxa, distances)
    present = np.flatnonzero(np.isfinite(nearest))
    if vectors_at is not None:
        contends = np.zeros(len(nearest), bool)
        contends[present[smallest(nearest[present], CONTENDERS)]] = True
        members = np.flatnonzero(contends.take(taxa))
        members = members[np.lexsort((distances[members], taxa[members]))]
        in_order = taxa[members]
        members = members[np.arange(len(members)) - in_order.searchsorted(in_order) < MEAN_OF]
        own = np.flatnonzero(contends)[:, None] == taxa[members]
        counts = own.sum(axis=1)
        averaging, vectors = (own / counts[:, None]).astype(np.float32), vectors_at(members)
        means = averaging @ vectors
        spread = averaging @ np.vecdot(vectors, vectors) - np.vecdot(means, means)
        to_mean = np.maximum(averaging @ distances[members] - spread - SCATTER / counts, 0)
        # A specimen that is in the library has its own taxon first, however untypical it is.
        pull = PULL * np.minimum(nearest[contends] / SCATTER, 1)
        nearest[contends] += pull * (to_mean - nearest[contends])
    return present, nearest[present].astype(np.float64)


def weigh(distances: Floats, sharpness: float, floor: float, horizon: float) -> Floats:
    """Probabilities along the last axis."""
    weights = ((horizon + floor) / (distances + floor)) ** sharpness
    return np.asarray(weights / (weights.sum(axis=-1, keepdims=True) + 1))


def assess(taxa: Integers, distances: Floats, genus_of: Integers, fit: Calibration, count: int) -> Assessment:
    """`taxa` and `distances` come from `taxon_distances`; `genus_of[taxon]` is that taxon's genus."""
    shares = weigh(distances, fit.sharpness, fit.floor, fit.horizon)
    members = genus_of[taxa]
    votes = weigh(distances, fit.genus_sharpness, fit.floor, fit.genus_horizon)
    genus_shares = np.bincount(members, votes).astype(np.float64)
    genera = np.flatnonzero(np.bincount(members))
    first, first_genera = smallest(distances, count), genera[smallest(-genus_shares[genera], count)]
    nearest, rival = np.append(distances[first], fit.horizon)[:2]
    verdict: Verdict = "unknown"
    if nearest < min(fit.species_reach, fit.species_ratio * rival) and members[first[0]] == first_genera[0]:
        verdict = "species"
    elif genus_shares[first_genera[0]] > SURE_OF_GENUS and nearest < GENUS_REACH * fit.species_reach:
        verdict = "genus"
    return Assessment(taxa[first], shares[first], first_genera, genus_shares[first_genera], verdict)
