import math

import cv2
import numpy as np
import pytest

from app.errors import InvalidInput
from app.formats.images import decode
from app.science.outline import bounds
from app.science.overlap import overlap
from app.vision import synthetic
from app.vision.hints import Box, Point, Polygon
from app.vision.networks import Networks
from app.vision.specimens import describe_specimens, has_clear_subject, straightened
from app.vision.synthetic import Valve

NETWORKS = Networks()


def describe(pixels, um_per_px=0.1, hint=None, subject="diatom"):
    return describe_specimens(np.ascontiguousarray(pixels), subject, um_per_px, hint, NETWORKS)


def distance(first, second):
    return float(((first.embedding - second.embedding) ** 2).sum())


@pytest.fixture(scope="module")
def field():
    valves = [
        Valve("naviculoid", 36, 8.5, 12, (520, 390), 30),
        Valve("club", 30, 8, 10, (200, 180), 110),
        Valve("round", 14, 14, 9, (850, 620), 0),
    ]
    return synthetic.draw(valves, size=(1040, 780))


@pytest.mark.parametrize("form", synthetic.FORMS)
def test_a_crop_gives_one_valve_with_its_true_measurements(form):
    drawing = synthetic.draw_specimen(form, seed=3, angle_deg=37)
    (valve,) = describe(drawing.pixels)
    length, width = drawing.valves[0].size_um
    assert overlap(valve.outline, drawing.outlines[0]) > 0.92
    assert valve.measurements.length_um == pytest.approx(length, rel=0.03)
    assert valve.measurements.width_um == pytest.approx(width, rel=0.07)
    assert valve.measurements.striae_per_10um == pytest.approx(drawing.valves[0].striae_per_10um, abs=1)
    assert (valve.measurements.diameter_um is not None) == (form == "round")
    assert valve.quality > 0.8
    assert valve.flags == ()


def test_a_field_gives_every_valve_and_the_central_one_first(field):
    found = describe(field.pixels)
    assert len(found) == 3
    assert overlap(found[0].outline, field.outlines[0]) > 0.9
    assert all(max(overlap(each.outline, true) for each in found) > 0.9 for true in field.outlines)
    assert has_clear_subject(found)


def test_touching_valves_are_separate_and_neither_is_clearly_meant():
    pair = synthetic.draw([Valve("naviculoid", 36, 8, 12, (300, y), 0) for y in (160, 240)], size=(600, 400))
    found = describe(pair.pixels)
    assert len(found) == 2
    assert all(max(overlap(each.outline, true) for each in found) > 0.88 for true in pair.outlines)
    assert not has_clear_subject(found)


def test_small_valves_in_a_large_picture_are_found():
    valves = [Valve("naviculoid", 30, 8, 10, (300 + 450 * n, 300 + 280 * n), 40 * n) for n in range(4)]
    assert len(describe(synthetic.draw(valves, um_per_px=0.35, size=(2000, 1500)).pixels, 0.35)) == 4


def test_an_off_centre_ellipse_is_traced_without_a_shift():
    y, x = np.mgrid[:100, :300]
    (found,) = describe(np.where(np.hypot((x - 190) / 80, (y - 42) / 25) < 1, 60, 210).astype(np.uint8))
    low, high = found.outline.min(axis=0), found.outline.max(axis=0)
    assert (low + high) / 2 == pytest.approx([190, 42], abs=0.6)
    assert high - low == pytest.approx([160, 50], abs=2)


def test_a_valve_cut_by_the_edge_is_flagged():
    (found,) = describe(
        synthetic.draw([Valve("naviculoid", 40, 9, 12, (90, 150), 10)], size=(500, 300)).pixels
    )
    assert "cut" in found.flags
    assert found.outline[:, 0].min() == pytest.approx(-0.5, abs=1.5)


@pytest.mark.parametrize(("lost", "flags"), [(0, ()), (0.3, ("cut",))])
def test_a_tight_crop_is_flagged_only_if_it_cuts_the_valve(lost, flags):
    drawing = synthetic.draw([Valve("oval", 30, 14, 12, angle_deg=0)])
    (left, top), (right, bottom) = np.round(bounds(drawing.outlines[0])).astype(int)
    left += round(lost * (right - left))
    (found,) = describe(drawing.pixels[top : bottom + 1, left : right + 1].copy())
    assert found.flags == flags


def test_a_crossed_valve_and_a_blurred_one_are_flagged():
    crossed = [Valve("naviculoid", 40, 9, 12, (300, 250), 0), Valve("needle", 40, 5, 12, (350, 250), 70)]
    assert (
        "overlapped"
        in describe(synthetic.draw(crossed, size=(600, 500)).pixels, hint=Point(200, 250))[0].flags
    )
    assert "blurred" in describe(cv2.GaussianBlur(synthetic.draw_specimen("club").pixels, (0, 0), 9))[0].flags


def _lettering():
    picture = np.full((400, 600), 170, np.uint8)
    cv2.rectangle(picture, (200, 220), (400, 228), 0, -1)
    return cv2.putText(picture, "10 um", (240, 200), cv2.FONT_HERSHEY_SIMPLEX, 1.2, 0, 2)


def _bubble():
    ring = cv2.circle(np.full((400, 600), 170, np.uint8), (300, 200), 70, 30, 30)
    return cv2.GaussianBlur(ring, (0, 0), 3)


NOTHING = {
    "white": np.full((300, 400), 255, np.uint8),
    "black": np.zeros((300, 400), np.uint8),
    "one pixel": np.zeros((1, 1), np.uint8),
    "one row": np.zeros((1, 500), np.uint8),
    "strip": np.full((14, 9000), 128, np.uint8),
    "noise": np.random.default_rng(0).normal(128, 10, (300, 400)).astype(np.uint8),
    **{
        f"checkerboard of {side}": (np.indices((256, 320)) // side).sum(axis=0).astype(np.uint8) % 2 * 255
        for side in (1, 4, 8, 16, 50)
    },
    "white frame": np.pad(np.full((260, 360), 120, np.uint8), 20, constant_values=255),
    "lettering": _lettering(),
    "bubble": _bubble(),
}


@pytest.mark.parametrize("name", NOTHING)
def test_what_is_no_valve_gives_no_specimen(name):
    assert describe(NOTHING[name]) == []


def test_a_point_or_a_box_picks_its_valve(field):
    true = field.outlines[1]
    for hint in (Point(*true.mean(axis=0)), Box(*true.min(axis=0) - 10, *true.max(axis=0) + 10)):
        (found,) = describe(field.pixels, hint=hint)
        assert overlap(found.outline, true) > 0.9
    assert describe(field.pixels, hint=Point(900, 100)) == []


def test_a_polygon_is_taken_as_drawn(field):
    (found,) = describe(field.pixels, hint=Polygon(field.outlines[2]))
    assert np.array_equal(found.outline, field.outlines[2])
    assert found.quality is None
    assert found.measurements.diameter_um == pytest.approx(14, rel=0.01)


@pytest.mark.parametrize(
    ("hint", "cause"),
    [(Point(2000, 5), "outside"), (Box(50, 50, 10, 90), "left, top"), (Box(0, 0, 1e6, 50), "far beyond")],
)
def test_a_hint_off_the_picture_is_refused(field, hint, cause):
    with pytest.raises(InvalidInput, match=cause):
        describe(field.pixels, hint=hint)


def test_without_a_scale_or_striae_the_measurements_are_null():
    pixels = synthetic.draw_specimen("club").pixels
    unscaled = describe(pixels, None)[0].measurements
    assert (unscaled.length_um, unscaled.width_um, unscaled.striae_per_10um) == (None, None, None)
    too_fine = synthetic.draw([Valve("needle", 40, 5, 44)], um_per_px=0.15).pixels
    assert describe(too_fine, 0.15)[0].measurements.striae_per_10um is None


def test_width_is_measured_across_a_curved_valve():
    turn = np.linspace(-0.8, 0.8, 100)
    half_width = 15 * np.sqrt(1 - (turn / 0.8) ** 8) + 0.1
    arc = np.concatenate(
        [(200 + half_width) * np.exp(1j * turn), ((200 - half_width) * np.exp(1j * turn))[::-1]]
    )
    outline = np.column_stack([arc.real, arc.imag + 200])
    (found,) = describe(np.full((400, 400), 128, np.uint8), hint=Polygon(outline))
    assert found.measurements.width_px == pytest.approx(30, rel=0.05)
    assert found.measurements.length_px == pytest.approx(400 * math.sin(0.8), rel=0.05)


@pytest.mark.parametrize("subject", ["diatom", "general"])
def test_turning_mirroring_and_a_scale_bar_barely_move_the_embedding(subject):
    pixels = np.pad(synthetic.draw_specimen("club", angle_deg=20).pixels, 30, mode="edge")
    marked = cv2.rectangle(pixels.copy(), (5, 5), (90, 9), 0, -1)
    own, other, *changed = (
        describe(each, subject=subject)[0]
        for each in (
            pixels,
            synthetic.draw_specimen("naviculoid").pixels,
            np.rot90(pixels),
            pixels[::-1],
            marked,
        )
    )
    assert max(distance(own, each) for each in changed) < 0.2 * distance(own, other)


def test_long_valves_that_differ_only_at_the_tips_differ():
    drawing = synthetic.draw([Valve("needle", 70, 5, 12, angle_deg=0)])
    plain, hint, tip = drawing.pixels.copy(), Polygon(drawing.outlines[0]), drawing.pixels.shape[1] // 6
    plain[:, :tip] = plain[:, -tip:] = np.median(plain)
    assert distance(describe(drawing.pixels, hint=hint)[0], describe(plain, hint=hint)[0]) > 0.05


def test_a_general_collection_sees_colour():
    discs = [
        cv2.circle(np.full((120, 120, 3), 240, np.uint8), (60, 60), 40, ink, -1)
        for ink in ((200, 40, 40), (40, 120, 40))
    ]
    assert distance(*(describe(disc, subject="general")[0] for disc in discs)) > 0.1


def test_the_straightened_picture_lies_level_at_the_original_scale():
    drawing = synthetic.draw([Valve("naviculoid", 40, 8, 12, angle_deg=55)])
    level, step = straightened(drawing.pixels, drawing.outlines[0])
    assert step == 1
    assert level.shape == pytest.approx((80 + 24, 400 + 24), abs=2)


def test_real_outlines_agree_with_the_references(shared_data):
    for path in sorted((shared_data / "adiac").glob("*.tif"))[:8]:
        reference = np.loadtxt(path.with_suffix(".outline.csv"), delimiter=",", skiprows=1)
        assert overlap(describe(decode(path.read_bytes()).pixels)[0].outline, reference) > 0.9


def test_a_polygon_that_is_a_line_with_a_speck_is_refused():
    outline = np.array([[0, 0], [4, 0], [4, 1], [1000, 1], [4, 1], [4, 2], [0, 2]], float)
    with pytest.raises(InvalidInput, match="no width"):
        describe(np.zeros((100, 1100), np.uint8), hint=Polygon(outline))
