"""How many specimens the library has of each taxon. The index counts them far sooner than the database."""

from collections.abc import Iterable, Mapping

import numpy as np

from app.storage.index import Index

Holdings = Mapping[int, tuple[int, int]]
"""By taxon id: the number of its specimens, and the lowest of their ids."""


def count_holdings(indexes: Iterable[Index], collection_id: int | None) -> Holdings:
    held: dict[int, tuple[int, int]] = {}
    for index in filter(len, indexes):
        rows = index.live if collection_id is None else index.among("collection_id", [collection_id])
        taxon_ids = index["taxon_id"][rows].astype(np.intp)
        counts = np.bincount(taxon_ids)
        firsts = np.full(len(counts), np.iinfo(np.int64).max)
        np.minimum.at(firsts, taxon_ids, index["id"][rows])
        present = np.flatnonzero(counts)
        for taxon_id, count, first in np.column_stack([present, counts[present], firsts[present]]).tolist():
            others, their_first = held.get(taxon_id, (0, first))
            held[taxon_id] = count + others, min(first, their_first)
    return held
