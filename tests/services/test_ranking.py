import numpy as np
import pytest

from app.services.analysis import analyse
from app.services.ranking import rank_best, rank_efd, rank_shape
from app.storage.index import Index
from app.storage.mirror import VECTORS
from app.vision.networks import Networks
from tests.support import blob

COMMON, RARE = 10_000, 5
GENUS_OF = np.arange(RARE + 1)
METHODS = {
    "best": rank_best,
    "efd": lambda *arguments: rank_efd(*arguments, harmonics=50),
    "shape": lambda *arguments: rank_shape(*arguments, genus_of=GENUS_OF),
}


@pytest.fixture(scope="module")
def crowd():
    """A query, and an index in which one taxon like it crowds out five others that are far away."""
    near, far = (analyse(blob(200, w), "general", None, None, Networks()).specimens[0] for w in (30, 140))
    taxon_ids = np.concatenate([np.zeros(COMMON, int), 1 + np.arange(RARE)])
    vectors = {name: np.array([near[name], far[name]], np.float32)[np.sign(taxon_ids)] for name in VECTORS}
    return near, Index().extended({"id": np.arange(len(taxon_ids)), "taxon_id": taxon_ids, **vectors})


@pytest.mark.parametrize("method", METHODS)
def test_a_filter_finds_all_five_far_specimens_among_ten_thousand(crowd, method):
    query, index = crowd
    ranking = METHODS[method](query, index, index["taxon_id"] > 0, 10)
    assert sorted(ranking.rows) == list(range(COMMON, COMMON + RARE))


@pytest.mark.parametrize("method", METHODS)
def test_a_crowded_taxon_leaves_room_for_other_candidates(crowd, method):
    query, index = crowd
    ranking = METHODS[method](query, index, index.live, 10)
    assert set(index["taxon_id"][ranking.rows]) == {0}
    assert len(set(index["taxon_id"][ranking.voters])) >= 5
    assert ranking.farthest > ranking.distances.max()
