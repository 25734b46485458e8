import numpy as np

from app.storage.index import MIN_CAPACITY, Index


def rows(ids):
    ids = np.array(ids)
    return {"id": ids, "vector": np.column_stack([ids, -ids]).astype(np.float32)}


def held(index):
    assert (index["vector"][:, 0] == index["id"]).all()
    return sorted(index["id"][index.live])


def test_every_snapshot_keeps_its_rows_through_growth_and_compaction():
    random, index, truth, snapshots = np.random.default_rng(0), Index(), set(), []
    for _ in range(200):
        touched = random.choice(3 * MIN_CAPACITY, 80, replace=False)
        index = index.without(touched).extended(rows(touched[:60]))
        truth = truth - set(touched) | set(touched[:60])
        snapshots.append((index, sorted(truth)))
    assert all(held(snapshot) == expected for snapshot, expected in snapshots)
    assert MIN_CAPACITY < len(index) < 1.5 * len(truth)


def test_a_small_change_copies_no_vectors():
    before = Index().extended(rows(range(100)))
    after = before.without(np.array([7])).extended(rows([7, 100]))
    assert np.shares_memory(before["vector"], after["vector"])
    assert np.flatnonzero(after.among("id", [7])).tolist() == [100]
