import numpy as np
import pytest

from app.science.distortion import dented, stretched
from app.science.frames import Pyramid
from app.science.overlap import overlap
from app.vision.classical import outline_objects
from tests.science.figures import ellipse, painted


def test_a_stretched_picture_and_its_outline_stay_together():
    outline = ellipse(80, 30) + 100
    picture = Pyramid(painted([outline], 200, 200))
    assert np.ptp(stretched(picture, outline, 0.5, 0)[1], axis=0) == pytest.approx([240, 60], rel=0.01)
    pixels, moved = stretched(picture, outline, -0.3, 1.0)
    assert overlap(outline_objects(pixels)[0], moved) > 0.95


@pytest.mark.parametrize("share", [0.05, 0.1, 0.5])
def test_dents_cover_their_share_of_the_outline(share):
    moved = np.abs(np.hypot(*dented(ellipse(100, 100), share, 200, np.random.default_rng(0)).T) - 100)
    assert (moved > 0.05).mean() == pytest.approx(share, rel=0.11)
    assert moved.max() == pytest.approx(10, rel=0.02)
