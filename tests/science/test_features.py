import math

import numpy as np
import pytest
from skimage.measure import moments_central, moments_hu, moments_normalized

from app.science.features import compute_features
from app.science.frames import Pyramid, rotation
from app.science.geometry import find_pose
from app.science.glossary import FEATURES, GROUPS
from app.science.patch import cut_patch
from app.science.symmetry import (
    distance_list,
    grey_axes,
    grey_axis_candidates,
    outline_symmetry,
    reflection_asymmetry,
    rotation_asymmetry,
)
from app.science.texture import direction_histogram, texture_moments
from app.vision.classical import outline_objects
from tests.science.figures import MOVES, SQUARE, blob, club, crescent, ellipse, painted, polar, sigmoid, star


def of(outline, pixels=None):
    """The features that are known without a scale."""
    features = compute_features(None if pixels is None else Pyramid(pixels), outline, None)
    return {name: value for name, value in features.items() if value is not None}


def striped(degrees):
    """An ellipse along x whose stripes' gradient points `degrees` from its axis."""
    outline = ellipse(120, 50) + np.array([150, 100])
    y, x = np.mgrid[-100:100, -150:150]
    waves = np.cos((x * np.cos(np.radians(degrees)) + y * np.sin(np.radians(degrees))) * 2 * np.pi / 24)
    return (128 + 80 * waves).astype(np.uint8), outline


def test_every_feature_is_given_in_order_as_a_plain_number():
    pixels, outline = striped(0)
    features = compute_features(Pyramid(pixels), outline, 0.1, 10)
    assert list(features) == [feature.name for feature in FEATURES]
    assert {type(value) for value in features.values()} == {int, float}
    assert {feature.group for feature in FEATURES} == set(GROUPS)
    assert sum(feature.group == "fourier" for feature in FEATURES) == 30


def test_sizes_are_in_micrometres_or_unknown():
    features = compute_features(None, ellipse() @ rotation(1), 0.5, 4)
    expected = {"length_um": 100, "width_um": 40, "length_width_ratio": 2.5, "area_um2": np.pi * 1000}
    expected |= {"striae_per_10um": 5, "striae_per_width": 20, "striae_per_length": 50}
    assert {name: features[name] for name in expected} == pytest.approx(expected, rel=1e-3)
    unscaled = compute_features(None, ellipse(), None, 4)
    assert [name for name in expected if unscaled[name] is not None] == [
        "length_width_ratio",
        "striae_per_width",
        "striae_per_length",
    ]
    assert unscaled["texture_mean"] is None


@pytest.mark.parametrize(("zoom", "degrees"), [(4, 0), (1, 45), (4, 45)])
def test_scale_free_features_hold_when_a_picture_is_enlarged_and_turned(zoom, degrees):
    def features(zoom, degrees):
        outline = (ellipse(80, 32) @ rotation(np.radians(degrees)) + 100) * zoom
        pixels = painted([outline], 200 * zoom, 200 * zoom)
        return of(outline_objects(pixels)[0], pixels)

    # What is 0 for an ellipse has no relative error, and gets a small absolute one.
    assert features(zoom, degrees) == pytest.approx(features(1, 0), rel=0.02, abs=0.005)


@pytest.mark.parametrize("move", MOVES)
def test_outline_features_ignore_pose_start_direction_and_mirroring(move):
    outline = blob(1) * [2, 1]
    assert of(MOVES[move](outline)) == pytest.approx(of(outline), rel=0.01, abs=1e-4)


@pytest.mark.parametrize("change", [np.fliplr, np.flipud, np.transpose])
def test_grey_features_ignore_turning_and_mirroring(change):
    pixels, outline = striped(15)
    x, y = outline.T
    moved = {np.fliplr: (299 - x, y), np.flipud: (x, 199 - y), np.transpose: (y, x)}[change]
    after = of(np.column_stack(moved), np.ascontiguousarray(change(pixels)))
    assert after == pytest.approx(of(outline, pixels), rel=0.02, abs=0.01)


@pytest.mark.parametrize(
    ("outline", "symmetry_class", "degree"),
    [
        (blob(1, 0.15), 0, 1),
        (sigmoid(), 0, 2),
        (club(), 1, 1),
        (crescent(), 1, 1),
        (ellipse(), 2, 2),
        (ellipse(100, 4), 2, 2),
        (star(3), 3, 3),
        (SQUARE, 4, 4),
        (star(7), 4, 7),
        (ellipse(50, 50), 4, 8),
    ],
    ids=["blob", "sigmoid", "club", "crescent", "ellipse", "needle", "three", "square", "seven", "circle"],
)
def test_symmetry_of_known_figures(outline, symmetry_class, degree):
    features = of(outline @ rotation(0.4))
    assert (features["symmetry_class"], features["rotational_symmetry"]) == (symmetry_class, degree)


def test_a_clubs_axis_is_its_long_one_and_a_crescents_its_short_one():
    assert outline_symmetry(find_pose(club())).axes == [0]
    assert outline_symmetry(find_pose(crescent())).axes == [90]


def test_the_distance_list_takes_the_nearest_boundary_and_0_where_a_ray_misses():
    assert distance_list(find_pose(ellipse()))[[0, 90, 180]] == pytest.approx([1, 0.4, 1], abs=1e-3)
    away, towards = sorted(distance_list(find_pose(crescent(0.012)))[[90, 270]])
    assert away == 0 < towards < 0.25


def test_asymmetries_by_hand():
    distances = np.array([1.0, 2, 3, 4, 3, 2, 1, 0])
    assert reflection_asymmetry(distances) == pytest.approx([1.5, 2, 1.5, 0])
    assert rotation_asymmetry(distances, 2) == pytest.approx(2)


@pytest.mark.parametrize(("degrees", "axes"), [(0, [0, 90]), (15, [15, 105])])
def test_grey_level_axes_follow_the_ornament(degrees, axes):
    pixels, outline = striped(degrees)
    patch = cut_patch(Pyramid(pixels), find_pose(outline))
    found = grey_axes(grey_axis_candidates(patch, direction_histogram(patch)))
    assert sorted((axis + 45) % 180 - 45 for axis in found) == pytest.approx(axes, abs=1)


def test_the_edge_map_rejects_an_axis_that_only_the_histogram_has():
    outline = ellipse(120, 50) + np.array([150, 100])
    spots = [ellipse(15, 15) + np.array(centre) for centre in ((90, 78), (130, 122), (215, 80))]
    patch = cut_patch(Pyramid(painted(spots, 300, 200)), find_pose(outline))
    candidates = grey_axis_candidates(patch, direction_histogram(patch))
    assert candidates
    assert grey_axes(candidates) == []


def test_hu_moments_agree_with_scikit_image():
    y, x = np.mgrid[:400, :500]
    pixels = (130 + x / 5 + y / 20).astype(np.uint8)
    outline = np.array([[40.0, 60], [460, 120], [400, 200], [150, 370]])
    grey = pixels * (painted([outline], 500, 400, 0, 255) / 255)
    expected = moments_hu(moments_normalized(moments_central(grey / pixels[grey > 0].mean())))
    features = of(outline, pixels)
    ours = [features[f"hu_{n}"] for n in range(1, 8)]
    # The higher ones are small differences of large terms, and feel the patch's coarser pixels.
    assert ours[:3] == pytest.approx(list(expected[:3]), rel=0.06)
    assert ours[3:] == pytest.approx([*expected[3:6], abs(expected[6])], rel=0.25)


def test_fourier_descriptors_find_a_stars_arms():
    features = of(star(5))
    strongest = sorted((name for name in features if name.startswith("fourier")), key=features.get)[-3:]
    assert strongest[-1] == "fourier_plus_1"
    assert set(strongest[:2]) == {"fourier_minus_4", "fourier_plus_6"}


def test_texture_moments_by_hand():
    histogram = np.zeros(360)
    histogram[[10, 50]] = 0.75, 0.25
    assert texture_moments(histogram) == pytest.approx((20, 300, 2 / math.sqrt(3), -2 / 3))
    assert texture_moments(np.roll(histogram[::-1], 181)) == pytest.approx(texture_moments(histogram))


def test_ornament_features_read_the_striae():
    y, x = np.mgrid[-100:100, -150:150]
    outline = ellipse(120, 50) + np.array([150, 100])

    def valve(phase, bare=False):
        return of(outline, (128 + 80 * np.cos(phase * 2 * np.pi / 12) * ~np.asarray(bare)).astype(np.uint8))

    parallel = valve(x)
    assert parallel["transverse_ornament"] > 0.99 > 0.01 > valve(y)["transverse_ornament"]
    # A radiate stria leans towards the valve's centre as it nears the axis.
    assert valve(abs(x) - 0.3 * abs(y))["stria_radiation"] == pytest.approx(16, abs=2)
    assert valve(abs(x) + 0.3 * abs(y))["stria_radiation"] == pytest.approx(-16, abs=2)
    assert valve(x, abs(x) < 15)["central_ornament"] < 0.1 < 0.9 < parallel["central_ornament"]
    assert valve(x, abs(y) < 15)["axial_ornament"] < 0.1 < 0.9 < parallel["axial_ornament"]
    assert valve(x, abs(y) < 3)["axial_line"] > 0.2 > 0.01 > parallel["axial_line"]


def test_each_form_feature_marks_its_own_figure():
    x, y = ellipse(100, 20).T
    figures = {
        "heteropolarity": club(),
        "dorsiventrality": crescent(0.002),
        "sigmoidity": sigmoid(),
        "central_constriction": polar(lambda t: 60 + 45 * np.cos(2 * t)),
        "end_constriction": np.column_stack([x, y * (1 - 0.6 * np.exp(-(((abs(x) - 72) / 10) ** 2)))]),
    }
    for figure, outline in figures.items():
        features = of(outline)
        assert [name for name in figures if features[name] > 0.1] == [figure]
    assert of(crescent())["ventral_convexity"] < 0 < of(ellipse())["ventral_convexity"]
    assert of(SQUARE * [5, 1])["end_bluntness"] > 0.99 > 0.6 > of(ellipse())["end_bluntness"]


@pytest.mark.parametrize(
    "outline", [SQUARE[:3], SQUARE * 1e-8, SQUARE * 1e7, SQUARE * [1, 1e-5], crescent(0.1), SQUARE - 1000]
)
def test_extreme_outlines_give_finite_features(outline):
    features = compute_features(Pyramid(striped(0)[0]), outline, 1.0)
    assert all(value is None or math.isfinite(value) for value in features.values())


@pytest.mark.parametrize("degrees", [-20, 0, 20])
def test_radiation_follows_the_striae_and_not_the_tapering_margin(degrees):
    outline = ellipse(190, 45) + np.array([200, 100])
    y, x = np.mgrid[-100:100, -200:200]
    # Radiate striae lean towards the nearer pole as they leave the axis.
    waves = np.cos((np.abs(x) - np.abs(y) * np.tan(np.radians(degrees))) * 2 * np.pi / 12)
    rings = np.cos(np.hypot(x / 190, y / 45) * 30)
    features = of(outline, (128 + 25 * waves + 50 * rings).astype(np.uint8))
    assert [features["stria_radiation"], features["end_radiation"]] == pytest.approx([degrees] * 2, abs=4)


def test_finer_and_dotted_striae_read_as_such():
    outline = ellipse(140, 60) + np.array([150, 100])
    y, x = np.mgrid[-100:100, -150:150]

    def ornament(period, dots=0):
        return of(outline, (128 + 50 * np.cos(x * 2 * np.pi / period) * np.cos(y * dots)).astype(np.uint8))

    assert ornament(8)["stria_fineness"] > 1.5 * ornament(16)["stria_fineness"]
    assert ornament(12, dots=0.5)["punctation"] > 0.5 > 0.1 > ornament(12)["punctation"]
