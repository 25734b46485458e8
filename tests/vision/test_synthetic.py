import cv2
import numpy as np
import pytest

from app.vision.synthetic import FORMS, Valve, draw, draw_field, draw_specimen


def mask_of(outline, shape):
    return cv2.fillPoly(np.zeros(shape, np.uint8), [np.rint(outline).astype(np.int32)], 1)


def test_a_seed_repeats_its_picture_and_another_changes_it():
    first, again, other = (draw([Valve("club")], 0.2, seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first.pixels, again.pixels)
    assert not np.array_equal(first.pixels, other.pixels)
    assert np.array_equal(first.outlines[0], other.outlines[0])


def test_size_place_and_angle_are_as_asked():
    valve = Valve("naviculoid", length_um=30, width_um=6, centre=(200, 120), angle_deg=30)
    drawing = draw([valve], um_per_px=0.1, size=(420, 260))
    along = np.array([np.cos(np.pi / 6), np.sin(np.pi / 6)])
    outline = drawing.outlines[0]
    assert drawing.pixels.shape == (260, 420)
    assert outline.mean(axis=0) == pytest.approx((200, 120))
    assert np.ptp(outline @ along) == pytest.approx(300)
    assert np.ptp(outline @ [-along[1], along[0]]) == pytest.approx(60, abs=0.1)


@pytest.mark.parametrize("form", FORMS)
def test_the_outline_follows_the_dark_margin(form):
    drawing = draw_specimen(form, angle_deg=25)
    inside = mask_of(drawing.outlines[0], drawing.pixels.shape)
    margin = inside > cv2.erode(inside, np.ones((5, 5), np.uint8))
    halo = cv2.dilate(inside, np.ones((7, 7), np.uint8)) > cv2.dilate(inside, np.ones((3, 3), np.uint8))
    assert drawing.pixels[margin].mean() < drawing.pixels[0].mean() - 20
    assert drawing.pixels[halo].mean() > drawing.pixels[0].mean()


@pytest.mark.parametrize("striae", [8, 17, 30])
def test_striae_have_the_count_asked_for(striae):
    pixels = draw([Valve(length_um=40, striae_per_10um=striae, angle_deg=0)], um_per_px=0.08).pixels
    line = pixels[len(pixels) // 2 + 18, pixels.shape[1] // 2 + 50 :][:100].astype(float)
    spectrum = abs(np.fft.rfft((line - line.mean()) * np.hanning(len(line)), 4096))
    assert spectrum.argmax() / 4096 / 0.08 * 10 == pytest.approx(striae, abs=0.5)


def test_valves_of_a_field_lie_apart_and_inside_it():
    drawing = draw_field(["club", "round", "needle", "oval"], um_per_px=0.3)
    covered = sum(mask_of(outline, drawing.pixels.shape) for outline in drawing.outlines)
    assert covered.max() == 1
    assert all((outline > 0).all() and (outline < covered.shape[::-1]).all() for outline in drawing.outlines)
