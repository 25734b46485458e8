"""From distances to the probabilities of taxa and genera, and a verdict on how far to trust them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from app.science.arrays import Floats, Integers
from app.science.distances import smallest

Verdict = Literal["species", "genus", "unknown"]

SHORTLIST = 200


@dataclass(frozen=True)
class Assessment:
    taxa: Integers
    probabilities: Floats
    genera: Integers
    genus_probabilities: Floats
    verdict: Verdict


def assess(distances: Floats, taxa: Integers, genus_of: Integers, count: int = 5) -> Assessment:
    """`distances` and `taxa` have an entry for each searched specimen; `genus_of[taxon]` is that taxon's genus."""
    nearest = np.full(len(genus_of), np.inf)
    np.minimum.at(nearest, taxa, distances)
    present = np.flatnonzero(np.isfinite(nearest))
    weights = np.exp(-(nearest[present] - nearest.min(initial=np.inf)) / 0.05)
    shares = weights / weights.sum()
    genera, members = np.unique(genus_of[present], return_inverse=True)
    genus_shares = np.bincount(members, shares)
    first, first_genera = smallest(-shares, count), smallest(-genus_shares, count)
    return Assessment(
        present[first], shares[first], genera[first_genera], genus_shares[first_genera], "unknown"
    )
