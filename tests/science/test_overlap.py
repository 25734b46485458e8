import numpy as np
import pytest

from app.science.overlap import overlap

BAR = np.array([[0.0, 0], [300, 0], [300, 4], [0, 4]])


@pytest.mark.parametrize(("shift", "expected"), [((0, 0), 1), ((100, 0), 0.5), ((0, 2), 1 / 3), ((0, 9), 0)])
def test_overlap_of_shifted_bars(shift, expected):
    assert overlap(BAR, BAR + shift) == pytest.approx(expected, abs=0.01)
