"""Specimens that are one picture, stored twice."""

from collections.abc import Iterable
from dataclasses import dataclass

from app.science.likeness import detail_correlation
from app.services.experiments.library import Library

# Two valves of a species can be as similar as two copies, so the closest pairs are compared pixel by pixel.
DUPLICATE_SIMILARITY = 80
DUPLICATE_CORRELATION = 0.93
MAX_PAIRS_COMPARED_IN_VAIN = 150


@dataclass(frozen=True)
class Named:
    specimen_id: int
    image_id: int
    taxon: str


@dataclass(frozen=True)
class Neighbour(Named):
    similarity: float


@dataclass(frozen=True)
class Duplicate:
    first: Named
    second: Named
    similarity: float


def find_duplicates(
    library: Library, neighbours: Iterable[tuple[Named, Neighbour]], most: int
) -> list[Duplicate]:
    """Among specimens and their nearest neighbours. Pairs under two names come first."""
    close = {}
    for own, near in neighbours:
        if near.similarity >= DUPLICATE_SIMILARITY:
            twins = own, Named(near.specimen_id, near.image_id, near.taxon)
            first, second = sorted(twins, key=lambda each: each.specimen_id)
            close[first, second] = Duplicate(first, second, near.similarity)
    found: list[Duplicate] = []
    for tried, pair in enumerate(sorted(close.values(), key=lambda pair: -pair.similarity)):
        if tried - len(found) == MAX_PAIRS_COMPARED_IN_VAIN or len(found) == most:
            break
        one, other = (library.pictured(each.specimen_id, each.image_id) for each in (pair.first, pair.second))
        if one and other and detail_correlation(one.in_grey(), other.in_grey()) >= DUPLICATE_CORRELATION:
            found.append(pair)
    return sorted(found, key=lambda pair: pair.first.taxon == pair.second.taxon)
