import cv2
import numpy as np

from app.science.distortion import stretched
from app.science.frames import Pyramid
from app.science.likeness import detail_correlation
from app.vision.synthetic import draw_specimen


def drawn(seed):
    drawing = draw_specimen("needle", seed)
    return Pyramid(drawing.pixels), drawing.outlines[0]


def test_a_copy_correlates_and_another_valve_of_the_kind_does_not():
    pixels, outline = stretched(*drawn(0), 0, 0.7)
    smaller = cv2.resize(pixels[::-1], None, fx=0.7, fy=0.7, interpolation=cv2.INTER_AREA)
    copy = Pyramid(smaller), ([0.5, len(pixels) - 0.5] + outline * [1, -1]) * 0.7 - 0.5
    assert detail_correlation(drawn(0), copy) > 0.95
    assert detail_correlation(drawn(0), drawn(1)) < 0.85


def test_blank_pictures_are_no_copies():
    picture, outline = drawn(0)
    blank = Pyramid(np.zeros_like(picture.pixels)), outline
    assert detail_correlation(blank, blank) == 0
