import math

import numpy as np
import pytest

from app.science.frames import Frame, Pyramid


def test_the_frame_round_a_turned_rectangle_is_that_rectangle():
    frame = Frame(40, 25, 0.6, 80, 20)
    found = Frame.around(frame.corners())
    assert vars(found) == pytest.approx(vars(frame), abs=1e-4)


def test_points_go_into_a_patch_and_back():
    frame, points = Frame(40, 25, 2.1, 80, 20), np.random.default_rng(0).uniform(0, 90, (5, 2))
    assert frame.to_picture(frame.to_patch(points, (32, 16)), (32, 16)) == pytest.approx(points)


@pytest.mark.parametrize("size", [(400, 200), (50, 25), (20, 40)])
def test_a_patch_shows_a_spot_where_the_frame_says_at_any_reduction(size):
    y, x = np.mgrid[:601, :803]
    picture = Pyramid((255 * np.exp(-((x - 420) ** 2 + (y - 290) ** 2) / 800)).astype(np.uint8))
    frame = Frame(400, 300, math.radians(30), 400, 200)
    patch = picture.patch(frame, size)
    centre = (np.indices(patch.shape)[::-1] * patch).sum(axis=(1, 2)) / patch.sum()
    assert frame.to_picture(centre, size) == pytest.approx([420, 290], abs=0.3)


def test_lines_too_fine_for_a_patch_turn_grey():
    lines = Pyramid(np.tile(np.array([0, 255, 0], np.uint8), (300, 400)))
    assert np.ptp(lines.patch(Frame(600, 150, 0, 1000, 100), (110, 100))) < 40
