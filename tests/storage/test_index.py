import numpy as np
import pytest

from app.science import blocks
from app.storage.index import CLEARED_BLOCKS, MIN_CAPACITY, Index


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_ROWS", 50)


def rows(ids):
    ids = np.array(ids)
    return {"id": ids, "shape": np.column_stack([ids, -ids]).astype(np.float32)}


def held(index):
    backwards = np.arange(len(index))[::-1]
    assert (index.vectors["shape"][backwards][:, 0] == index["id"][backwards]).all()
    return sorted(index["id"][index.live])


def copied_blocks(before, after):
    return len({*map(id, after.vectors["shape"].blocks)} - {*map(id, before.vectors["shape"].blocks)})


def test_every_snapshot_keeps_its_rows_through_growth_and_clearing():
    random, index, truth, snapshots = np.random.default_rng(0), Index(), set(), []
    for _ in range(200):
        touched = random.choice(3 * MIN_CAPACITY, 80, replace=False)
        index = index.without(touched).cleared().extended(rows(touched[:60]))
        truth = truth - set(touched) | set(touched[:60])
        snapshots.append((index, sorted(truth)))
    assert all(held(snapshot) == expected for snapshot, expected in snapshots)
    assert MIN_CAPACITY < len(index) < 1.2 * len(truth)


def test_a_small_change_copies_the_last_block_alone():
    before = Index().extended(rows(range(1010)))
    after = before.without([7]).cleared().extended(rows([7, 1010]))
    assert copied_blocks(before, after) == 1
    assert np.shares_memory(before["id"], after["id"])
    assert np.flatnonzero(after.among("id", [7])).tolist() == [1010]


def test_clearing_dead_rows_copies_only_a_few_blocks_at_a_time():
    before = Index().extended(rows(range(5000)))
    after = before.without(range(0, 5000, 2)).cleared()
    assert 0 < copied_blocks(before, after) <= CLEARED_BLOCKS
    assert len(after) < len(before)
    assert held(after) == list(range(1, 5000, 2))


def test_an_emptied_index_fills_again():
    emptied = Index().extended(rows(range(60))).without(range(60)).cleared()
    assert len(emptied) == 0
    assert held(emptied.extended(rows([3]))) == [3]
