import numpy as np
import pytest

from app.science import shape
from app.science.diffusion import NeighbourGraph
from app.science.frames import rotation
from app.science.outline import resample
from app.science.shape import SHAPE_SIZE, rank_shapes, shape_distances, shape_similarity, shape_vector
from tests.science.figures import MOVES, SQUARE, blob, club, crescent, ellipse, polar, star


@pytest.fixture(scope="module")
def library():
    return np.stack([shape_vector(blob(seed)) for seed in range(200)])


def distance(first, second):
    return shape_distances(shape_vector(first), shape_vector(second)[None])[0]


@pytest.mark.parametrize("move", MOVES)
@pytest.mark.parametrize(
    "outline",
    [club(), crescent(), blob(1), blob(2, 0.003), ellipse(50, 50), SQUARE, star(5)],
    ids=["club", "crescent", "blob", "near circle", "circle", "square", "star"],
)
def test_pose_start_direction_and_mirroring_change_nothing(outline, move):
    assert distance(outline, MOVES[move](outline)) < 0.01


def test_the_number_of_points_hardly_matters():
    assert distance(blob(1), resample(blob(1), 2000)) < 0.02


def test_a_moved_bump_is_nearer_than_another_shape():
    def bumpy(gap):
        return polar(lambda t: 60 + sum(60 * np.exp(-(((t - at) / 0.2) ** 2)) for at in (2, 2 + gap)))

    assert distance(bumpy(1.5), bumpy(1.8)) < distance(bumpy(1.5), ellipse()) / 2


def test_the_distance_is_symmetric_and_depends_on_the_pair_alone(library):
    together = shape_distances(library[0], library)
    assert together[0] == 0
    assert shape_similarity(together)[0] == 100
    assert together[::9] == pytest.approx(
        [shape_distances(row, library[:1])[0] for row in library[::9]], abs=1e-5
    )


def test_half_precision_loses_nothing(library):
    assert library.shape[1] == SHAPE_SIZE
    half, single = (rank_shapes(library[3], rows, 10) for rows in (library.astype(np.float16), library))
    assert half.rows.tolist() == single.rows.tolist()
    assert half.distances.tolist() == single.distances.tolist()


@pytest.mark.parametrize("rerank", [True, False])
@pytest.mark.parametrize("row", [0, 77, 199])
def test_a_library_shape_finds_itself_first_even_turned_and_stretched(library, row, rerank):
    assert rank_shapes(library[row], library, 5, rerank=rerank).rows[0] == row
    query = shape_vector(blob(row) * [1.05, -1] @ rotation(1))
    assert rank_shapes(query, library, 5, rerank=rerank).rows[0] == row


def test_k_changes_neither_order_nor_distances(library):
    query = shape_vector(club())
    few, every = rank_shapes(query, library, 5), rank_shapes(query, library, 1000)
    assert sorted(every.rows) == list(range(200))
    assert few.rows.tolist() == every.rows[:5].tolist()
    assert every.distances == pytest.approx(shape_distances(query, library)[every.rows], abs=1e-5)
    assert (few.nearest, few.farthest) == (every.nearest, every.farthest)
    assert (few.nearest, few.farthest) == pytest.approx((every.distances.min(), every.distances.max()))


@pytest.mark.parametrize("count", [0, 1, 2, 5])
def test_a_filter_is_exact(library, count):
    allowed = np.arange(200) >= 200 - count
    assert sorted(rank_shapes(library[0], library, 10, allowed).rows) == list(range(200 - count, 200))


def test_many_copies_of_one_shape(library):
    copies = np.vstack([library[1:4], np.tile(library[0], (30, 1))])
    ranking = rank_shapes(library[0], copies, 33)
    assert sorted(ranking.rows[:30]) == list(range(3, 33))


def test_the_coarse_pass_of_a_large_library_keeps_the_best_rows_and_the_filter(library, monkeypatch):
    allowed = np.arange(200) % 2 == 1
    expected = rank_shapes(library[8], library, 3, allowed, rerank=False)
    monkeypatch.setattr(shape, "POOL", 90)
    monkeypatch.setattr(shape, "COARSE_EXCESS", 1)
    assert rank_shapes(library[8], library, 3, allowed, rerank=False).rows.tolist() == expected.rows.tolist()


def test_scores_spread_along_a_chain_of_neighbours_before_they_jump_a_gap():
    line = np.column_stack([np.arange(30.0), np.zeros(30)])
    scores = NeighbourGraph(np.vstack([line, line + np.array([0, 15])])).spread(np.eye(60)[0])
    assert scores[20] > scores[30] == 0
