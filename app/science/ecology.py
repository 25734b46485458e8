"""What a count says of a community: its diversity, and weighted-mean indices of water quality."""

import math
from collections.abc import Sequence


def shannon(abundances: Sequence[int]) -> float | None:
    """H = −Σ p·ln p, or None where nothing was counted."""
    total = sum(abundances)
    return sum(count / total * math.log(total / count) for count in abundances if count) if total else None


def weighted_mean(taxa: Sequence[tuple[int, float, float]]) -> float | None:
    """Zelinka and Marvan's W = Σ(a·s·v) / Σ(a·v), from each taxon's abundance, sensitivity and weight."""
    weights = sum(a * v for a, _, v in taxa)
    return sum(a * s * v for a, s, v in taxa) / weights if weights else None


def ips(mean: float) -> float:
    """The Indice de Polluosensibilité Spécifique: W from 1 to 5, stretched to run from 1 to 20."""
    return 4.75 * mean - 3.75
