import numpy as np
import pytest

from app.science.fusion import SIZE_PENALTY, SIZE_TOLERANCE, joined
from app.services.analysis import analyse
from app.services.ranking import ROUNDING, rank_best, rank_efd, rank_shape
from app.storage.index import Index
from app.storage.mirror import ARRAYS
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
    vectors = {name: np.array([near[name], far[name]], np.float32)[np.sign(taxon_ids)] for name in ARRAYS}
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


@pytest.fixture(scope="module")
def look_alikes():
    """Rows in several blocks, in families whose members differ by less than float32 can tell from afar."""
    random, count = np.random.default_rng(0), 6000

    def families(width, noise):
        return random.normal(size=(200, width))[np.arange(count) % 200] + random.normal(
            0, noise, (count, width)
        )

    sizes = (0.3 * families(3, 1e-6)).astype(np.float32)
    sizes[random.random(sizes.shape) < 0.3] = np.nan
    columns = {
        "id": np.arange(count),
        "size": sizes,
        "signature": families(50, 1e-7).astype(np.float32),
        "embedding": joined(families(256, 1e-5), 0.2 * families(8, 1e-6)).astype(np.float16),
    }
    return columns, Index().extended(columns)


def brute_force(method, query, columns):
    def gaps(name):
        return np.abs(columns[name].astype(float) - query[name].astype(float))

    if method == "efd":
        return gaps("signature").sum(axis=1)
    mismatch = np.nan_to_num(np.clip((gaps("size") / SIZE_TOLERANCE - 0.5) / 2.5, 0, 1))
    return (gaps("embedding") ** 2).sum(axis=1) + (mismatch * SIZE_PENALTY).sum(axis=1)


@pytest.mark.parametrize("method", ["best", "efd"])
@pytest.mark.parametrize("share", [1, 0.7, 0.1, 0.002])
@pytest.mark.parametrize("k", [1, 45])
def test_a_search_is_a_brute_force_in_float64(look_alikes, method, share, k):
    (columns, index), random = look_alikes, np.random.default_rng(k)
    for row in random.choice(len(index), 4):
        query = {name: column[row] for name, column in columns.items()}
        if row % 2:
            query["size"] = np.full(3, np.nan, np.float32)
        allowed = random.random(len(index)) < share
        truth = brute_force(method, query, columns)
        ranking = METHODS[method](query, index, allowed, k)
        assert allowed[ranking.rows].all() and len(set(ranking.rows)) == len(ranking.rows)
        exact = {"rel": 1e-12, "abs": 1e-12}
        assert ranking.distances == pytest.approx(truth[ranking.rows], **exact)
        assert ranking.distances == pytest.approx(np.sort(truth[allowed])[:k], **exact)
        assert ranking.farthest == pytest.approx(truth[allowed].max(), **exact)
        assert np.abs(ranking.voter_distances - truth[ranking.voters]).max() < ROUNDING / 10
