import numpy as np
import pytest

from app.errors import InvalidOutline
from app.science.chain import chain_from_outline, outline_from_chain
from app.science.outline import (
    MAX_OUTLINE_POINTS,
    clockwise,
    perimeter,
    resample,
    signed_area,
    touches_edge,
    validate_outline,
)
from tests.science.figures import SQUARE, blob, crescent, ellipse

PAPER_CHAIN = "0007766766544334444321111"


def test_area_closes_the_polygon_and_is_positive_clockwise_on_screen():
    assert signed_area(SQUARE + 7) == 100
    assert signed_area(SQUARE[::-1]) == -100
    assert perimeter(SQUARE) == 40
    assert clockwise(SQUARE[[0, 3, 2, 1]]).tolist() == SQUARE.tolist()


def test_resampling_spaces_points_evenly_from_the_chosen_vertex():
    assert resample(SQUARE, 8, start=1)[:4].tolist() == [[10, 0], [10, 5], [10, 10], [5, 10]]


def test_repeated_points_are_dropped_and_the_start_is_kept():
    assert validate_outline(SQUARE[[0, 0, 1, 1, 2, 3, 0]]).tolist() == SQUARE.tolist()


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        (np.random.default_rng(0).permutation(ellipse()), "out of order"),
        (np.random.default_rng(0).permutation(ellipse(points=MAX_OUTLINE_POINTS)), "out of order"),
        (SQUARE[[0, 2, 1, 3]], "crosses itself"),
        ([[0, 0], [10, 10], [10, 0], [0, 2]], "crosses itself"),
        (np.tile(ellipse(), (2, 1)), "crosses itself"),
        ([[0, 0], [1, 1]], "too few"),
        ([[1, 1]] * 5, "too few"),
        ([], "too few"),
        ([[0, 0], [1, np.nan], [1, 1]], "NaN"),
        ([[0, 0], [np.inf, 0], [1, 1]], "finite"),
        ([[0, 0], [1e300, 0], [1, 1]], "beyond"),
        (SQUARE * 1e-200, "across"),
        ([[0, 0], [1, 1], [2, 2]], "no area"),
        ([[0, 0], [1, 0], [2, 0]], "no area"),
        ([[0, 0, 0], [1, 0, 0], [1, 1, 0]], "pairs"),
        ([[0, 0], [1], [1, 1]], "pairs"),
        (ellipse(points=MAX_OUTLINE_POINTS + 2), "limit"),
    ],
)
def test_a_bad_outline_is_refused_with_its_cause(points, cause):
    with pytest.raises(InvalidOutline, match=cause):
        validate_outline(points)


@pytest.mark.parametrize(
    "points",
    [
        crescent(),
        ellipse(points=MAX_OUTLINE_POINTS),
        ellipse(1000, 1),
        [[0, 0], [10, 0], [10, 5], [20, 5], [10, 5], [10, 10], [0, 10]],
        [[-2, 0], [100, 0], [100, 100], [0, 100], [0, -2]],
    ],
    ids=["crescent", "longest", "needle", "retraced spine", "pen overshoots"],
)
def test_awkward_but_sound_outlines_are_accepted(points):
    assert np.array_equal(validate_outline(points), points)


def test_an_outline_is_cut_only_where_it_reaches_the_rim():
    assert not touches_edge(SQUARE + 0.5, 13, 13)
    assert touches_edge(SQUARE - 0.5, 50, 50)
    assert touches_edge(SQUARE + 2, 50, 13)


def test_freeman_codes_have_y_up_and_images_y_down():
    assert outline_from_chain("0642").tolist() == [[0, 0], [1, 0], [1, 1], [0, 1]]


def test_the_papers_chain_closes_and_comes_back():
    outline = outline_from_chain(PAPER_CHAIN)
    assert chain_from_outline(outline + 30) == PAPER_CHAIN
    assert perimeter(outline) == pytest.approx(14 + 11 * np.sqrt(2))


@pytest.mark.parametrize("seed", range(5))
def test_a_chain_keeps_the_outlines_area(seed):
    outline = blob(seed)
    assert signed_area(outline_from_chain(chain_from_outline(outline))) == pytest.approx(
        signed_area(outline), rel=0.01
    )


@pytest.mark.parametrize("scale", [1e-5, 0.006, 1e6])
def test_an_outline_in_other_units_still_gives_a_chain_of_its_shape(scale):
    width, height = np.ptp(outline_from_chain(chain_from_outline(ellipse() * scale)), axis=0)
    assert width / height == pytest.approx(2.5, rel=0.02)


@pytest.mark.parametrize(
    ("chain", "cause"), [("0006", "does not close"), ("0682", "'8'"), (" ", "empty"), ("0044", "no area")]
)
def test_a_bad_chain_is_refused_with_its_cause(chain, cause):
    with pytest.raises(InvalidOutline, match=cause):
        outline_from_chain(chain)
