import cv2
import numpy as np
import pytest

from app.formats.images import decode
from app.science.outline import signed_area, touches_edge, validate_outline
from app.vision.classical import canny_outline, edge_image, outline_objects
from tests.science.figures import SQUARE, crescent, ellipse, painted, star

OVAL = ellipse(70, 30) + np.array([200, 42])


def gaps(outline, truth):
    """How far each point lies inside (+) or outside (−) the true outline."""
    return np.array(
        [cv2.pointPolygonTest(truth.astype(np.float32), point, True) for point in outline.tolist()]
    )


def only(pixels):
    (outline,) = outline_objects(pixels)
    return validate_outline(outline)


@pytest.mark.parametrize("hard", [False, True], ids=["antialiased", "two tones"])
@pytest.mark.parametrize(("ground", "ink"), [(255, 0), (0, 255), (140, 110)])
def test_the_outline_lies_on_an_off_centre_ellipse(ground, ink, hard):
    pixels = painted([OVAL], 300, 100, ground, ink)
    if hard:
        pixels = np.where(painted([OVAL], 300, 100, 0, 255) > 127, ink, ground).astype(np.uint8)
    outline = only(pixels)
    assert outline.mean(axis=0) == pytest.approx([200, 42], abs=0.1)
    assert abs(gaps(outline, OVAL).mean()) < 0.2
    assert np.abs(gaps(outline, OVAL)).max() < 0.7
    assert signed_area(outline) > 0
    assert not touches_edge(outline, 300, 100)


@pytest.mark.parametrize("zoom", [0.2, 8])
def test_small_and_large_pictures_keep_their_own_coordinates(zoom):
    pixels = cv2.resize(painted([OVAL], 300, 100), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    outline = (only(pixels) + 0.5) / zoom - 0.5
    assert outline.mean(axis=0) == pytest.approx([200, 42], abs=0.5)
    assert signed_area(outline) == pytest.approx(signed_area(OVAL), rel=0.05)


@pytest.mark.parametrize(("ground", "ink"), [(255, 0), (0, 255)])
@pytest.mark.parametrize("shift", [(100, 0), (100, 58)], ids=["side", "corner"])
def test_an_ellipse_cut_by_the_edge_is_closed_along_it(shift, ground, ink):
    outline = only(painted([OVAL + shift], 300, 100, ground, ink))
    assert touches_edge(outline, 300, 100)
    assert signed_area(outline) == pytest.approx(signed_area(OVAL) / (4 if shift[1] else 2), rel=0.05)


def test_a_very_long_strip_keeps_its_object():
    pixels = np.full((60, 40_000), 255, np.uint8)
    pixels[10:50, 1000:39_000] = 0
    assert signed_area(only(pixels)) == pytest.approx(40 * 38_000, rel=0.05)


def test_a_crescent_beside_a_speck():
    moon = crescent() + np.array([150, 40])
    pixels = painted([moon, ellipse(3, 3) + np.array([150, 100])], 300, 200)
    assert np.abs(gaps(only(pixels), moon)).max() < 1
    assert np.array_equal(only(pixels), only(pixels))


def test_several_objects_come_largest_first():
    outlines = outline_objects(painted([ellipse(25, 20) + 50, OVAL], 300, 100))
    assert [round(outline[:, 0].mean()) for outline in outlines] == [200, 50]


@pytest.mark.parametrize("gap", [0, 12], ids=["closed", "with a gap"])
@pytest.mark.parametrize(("zoom", "pen"), [(1, 1), (1, 4), (8, 3)])
def test_a_line_sketch_gives_what_it_encloses(gap, zoom, pen):
    drawn = (star(3) + 150) * zoom
    pixels = np.full((300 * zoom, 300 * zoom), 255, np.uint8)
    cv2.polylines(pixels, [np.rint(drawn[gap:]).astype(np.int32)], not gap, 0, pen)
    assert signed_area(only(pixels)) == pytest.approx(signed_area(drawn), rel=0.08)


def test_an_object_that_differs_only_in_colour():
    pixels = np.dstack([painted([OVAL], 300, 100, *levels) for levels in ((100, 200), (150, 99), (120, 120))])
    assert np.abs(gaps(only(pixels), OVAL)).max() < 1


def test_an_object_on_a_noisy_ground():
    noise = np.random.default_rng(0).normal(0, 8, (100, 300))
    pixels = (painted([OVAL], 300, 100, 180, 100) + noise).astype(np.uint8)
    assert np.abs(gaps(only(pixels), OVAL)).max() < 2


@pytest.mark.parametrize("noise", [0, 5])
@pytest.mark.parametrize("frame", [1, 6, 25])
@pytest.mark.parametrize(("ground", "ink"), [(120, 20), (0, 255)])
def test_a_white_frame_is_never_the_specimen(frame, ground, ink, noise):
    inner = painted([OVAL], 300, 100, ground, ink) + np.random.default_rng(0).normal(0, noise, (100, 300))
    outline = only(np.pad(inner.clip(0, 255).astype(np.uint8), frame, constant_values=255))
    assert np.abs(gaps(outline - frame, OVAL)).max() < 2


def test_a_rectangle_is_not_a_frame():
    assert signed_area(only(painted([SQUARE * 12 + 39.5], 200, 200))) == pytest.approx(120**2, rel=0.02)


@pytest.mark.parametrize(
    "pixels",
    [
        np.full((80, 120), 255, np.uint8),
        np.zeros((80, 120, 3), np.uint8),
        np.zeros((1, 1), np.uint8),
        np.arange(200, dtype=np.uint8)[None],
        cv2.line(np.zeros((90, 500), np.uint8), (10, 40), (480, 40), 255),
        cv2.line(np.zeros((90, 90), np.uint8), (10, 10), (80, 70), 255),
        np.pad(np.full((200, 200), 90, np.uint8), 8, constant_values=255),
        np.random.default_rng(0).normal(128, 6, (300, 300)).astype(np.uint8),
        (np.indices((600, 600)).sum(axis=0) % 2 * 255).astype(np.uint8),
    ],
    ids=["blank", "black", "1x1", "one row", "line", "slanted line", "framed blank", "noise", "checkerboard"],
)
def test_a_picture_with_nothing_in_it(pixels):
    assert outline_objects(pixels) == []
    assert edge_image(pixels).shape == pixels.shape[:2]


def test_the_papers_edges_and_plain_outline():
    pixels = painted([OVAL], 300, 100)
    assert np.abs(gaps(np.argwhere(edge_image(pixels))[:, ::-1], OVAL)).max() < 1
    assert signed_area(canny_outline(pixels)) == pytest.approx(signed_area(OVAL), rel=0.03)
    assert canny_outline(np.zeros((50, 50), np.uint8)) is None


@pytest.mark.parametrize("folder", ["mpeg7", "plankton", "pollen"])
def test_real_pictures_give_sound_outlines(shared_data, folder):
    for group in sorted(path for path in (shared_data / folder).iterdir() if path.is_dir()):
        outlines = outline_objects(decode(min(group.iterdir()).read_bytes()).pixels)
        assert outlines, group.name
        for outline in outlines:
            validate_outline(outline)
