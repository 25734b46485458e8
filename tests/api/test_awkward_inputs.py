"""Inputs that are known to break tools of this kind, sent through the whole service."""

import cv2
import numpy as np
import pytest

from app.formats.images import decode, encode_jpeg, encode_png
from app.science.overlap import overlap
from app.settings import Settings
from app.vision.synthetic import FORMS, Valve, draw, draw_specimen
from tests.conftest import ADMIN_KEY
from tests.formats.test_images import LOSSLESS, LOSSY
from tests.formats.writers import tiff
from tests.support import blobs, expect, serving, valve

BOTH_SUBJECTS = pytest.mark.parametrize("collection", ["default", "shapes"])
CLUB = draw_specimen("club", seed=7).pixels


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """One valve of each form in `default`, and an empty general collection."""
    settings = Settings(data=tmp_path_factory.mktemp("store"), admin_key=ADMIN_KEY, database_url=None)
    with serving(settings) as opened:
        opened.general()
        for form in FORMS:
            opened.add(valve(form), taxon=form)
        yield opened


def specimens(client, pixels, **fields):
    return expect(client.submit("/v1/search", encode_png(pixels), **fields))["specimens"]


def ranking(result):
    return [match["taxon"] for match in result["matches"]]


@pytest.mark.parametrize("method", ["best", "shape", "efd"])
def test_a_club_turned_shifted_scaled_or_mirrored_is_still_itself(client, method):
    club = draw_specimen("club").pixels
    padded = cv2.copyMakeBorder(club, 60, 0, 0, 90, cv2.BORDER_CONSTANT, value=int(np.median(club[0])))
    enlarged = cv2.resize(club, None, fx=1.5, fy=1.5, interpolation=cv2.INTER_CUBIC)
    for changed in (np.rot90(club), np.rot90(club, 2), np.fliplr(club), padded, enlarged):
        itself, other, *_ = client.find(encode_png(np.ascontiguousarray(changed)), method=method)["matches"]
        assert (itself["taxon"], itself["distance"] < 0.3 * other["distance"]) == ("club", True)


@pytest.mark.parametrize("method", ["shape", "efd"])
def test_a_clubs_outline_started_elsewhere_or_traced_backwards_is_still_itself(client, method):
    outline = np.array(client.find(valve("club"))["outline"])
    for changed in (np.roll(outline, 37, axis=0), outline[::-1], outline[:, ::-1] * 3 + 500):
        answer = client.post("/v1/search/outline", json={"outline": changed.tolist(), "method": method})
        itself, other, *_ = expect(answer)["matches"]
        assert (itself["taxon"], itself["distance"] < 0.1 * other["distance"]) == ("club", True)


@BOTH_SUBJECTS
def test_the_outline_of_an_off_centre_ellipse_is_not_shifted(client, collection):
    outline = np.array(
        client.find(blobs(((90, 40), (60, 25)), size=(300, 100)), collection=collection)["outline"]
    )
    low, high = outline.min(axis=0), outline.max(axis=0)
    assert (low + high) / 2 == pytest.approx([90, 40], abs=0.6)
    assert (high - low) / 2 == pytest.approx([60.5, 25.5], abs=2)


@BOTH_SUBJECTS
def test_an_ellipse_that_the_edge_cuts_is_flagged(client, collection):
    cut = client.find(blobs(((270, 80), (90, 30))), collection=collection)
    assert "cut" in cut["flags"]
    assert np.array(cut["outline"])[:, 0].max() == pytest.approx(299.5, abs=1)


@BOTH_SUBJECTS
def test_a_crescent_beside_a_speck_is_found_the_same_each_time(client, collection):
    shape = np.zeros((240, 240), np.uint8)
    cv2.circle(shape, (120, 120), 90, 255, -1)
    cv2.circle(shape, (150, 120), 85, 0, -1)
    (traced,), _ = cv2.findContours(shape, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    pixels = np.where(shape, 30, 240).astype(np.uint8)
    cv2.circle(pixels, (125, 120), 2, 30, -1)
    first, second = (specimens(client, pixels, collection=collection)[0]["outline"] for _ in range(2))
    assert first == second
    assert overlap(np.array(first), traced[:, 0].astype(float)) > 0.8


@BOTH_SUBJECTS
def test_pictures_of_nothing_are_answered(client, collection):
    line = np.full((200, 200), 255, np.uint8)
    line[100] = 0
    for blank in (np.full((90, 90), 255), np.zeros((90, 90)), np.zeros((1, 1)), np.zeros((1, 300))):
        assert specimens(client, blank.astype(np.uint8), collection=collection) == []
    for odd in (line, (np.indices((200, 200)).sum(axis=0) % 2 * 255).astype(np.uint8)):
        assert len(specimens(client, odd, collection=collection)) <= 1


@BOTH_SUBJECTS
def test_a_white_frame_is_never_the_specimen(client, collection):
    drawing = draw([Valve("oval")], size=(420, 420))
    found = specimens(client, np.pad(drawing.pixels, 25, constant_values=255), collection=collection)
    assert overlap(np.array(found[0]["outline"]), drawing.outlines[0] + 25) > 0.8


def test_long_valves_that_differ_only_at_the_tips_do_not_look_the_same(client):
    drawing = draw_specimen("needle")
    (outline,), tipped = drawing.outlines, drawing.pixels.copy()
    inside = cv2.fillPoly(np.zeros_like(tipped), [np.rint(outline).astype(np.int32)], 1).astype(bool)
    along = np.abs(np.arange(len(tipped)) - outline[:, 1].mean()) / np.ptp(outline[:, 1])
    tipped[inside & (along > 0.38)[:, None]] = 60
    drawn = {"polygon": str(outline.tolist()), "collection": "tips"}
    expect(client.post("/v1/collections", json={"name": "tips", "subject": "diatom"}), 201)
    client.add(encode_png(drawing.pixels), taxon="needle", **drawn)
    same, other = (specimens(client, each, **drawn)[0]["matches"][0] for each in (drawing.pixels, tipped))
    assert other["parts"]["appearance"] < same["parts"]["appearance"] - 1


def test_a_burnt_in_scale_bar_and_lettering_leave_the_ranking(client):
    plain = draw([Valve("club")], size=(420, 560), seed=3).pixels
    marked = cv2.rectangle(plain.copy(), (300, 520), (400, 528), 0, -1)
    cv2.putText(marked, "10 um", (305, 510), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 0, 2)
    cv2.putText(marked, "Slide 3", (10, 30), cv2.FONT_HERSHEY_SIMPLEX, 0.8, 255, 2)
    before, after = (specimens(client, pixels)[0] for pixels in (plain, marked))
    assert ranking(after)[:3] == ranking(before)[:3]
    assert after["matches"][0]["similarity"] == pytest.approx(before["matches"][0]["similarity"], abs=3)


def test_a_valve_at_any_depth_has_the_same_top_hit_and_a_visible_thumbnail(client):
    deep = CLUB.astype(np.uint16)
    for data in (
        tiff(CLUB),
        tiff(deep * 16),
        tiff(deep * 257),
        tiff(CLUB / np.float32(255)),
        tiff(CLUB, compression="lzw"),
    ):
        assert ranking(client.find(data))[0] == "club"
        thumbnail = client.get(f"/v1/images/{client.add(data)['id']}/thumbnail").content
        assert decode(thumbnail).pixels.std() > 0.5 * CLUB.std()


def test_a_grey_stack_reports_its_sharp_plane(client):
    blurred = cv2.GaussianBlur(CLUB, (0, 0), 3)
    image = client.add(tiff(np.stack([blurred, CLUB, blurred]), photometric="minisblack"))
    assert (image["plane"], image["planes"], image["height"], image["width"]) == (2, 3, *CLUB.shape)


def test_only_a_real_calibration_is_a_scale_and_a_typed_one_wins(client):
    pixels = draw([Valve("naviculoid", length_um=30)], um_per_px=0.1).pixels
    for dpi in (72, 96, 300):
        measured = client.find(tiff(pixels, resolution=(dpi, dpi), resolutionunit="inch"))["measurements"]
        assert (measured["length_um"], measured["width_um"], measured["striae_per_10um"]) == (
            None,
            None,
            None,
        )
    calibrated = tiff(pixels, imagej=True, resolution=(10, 10), metadata={"unit": "um", "spacing": 0.5})
    assert client.find(calibrated)["measurements"]["length_um"] == pytest.approx(30, rel=0.03)
    assert client.find(calibrated, um_per_px=0.2)["measurements"]["length_um"] == pytest.approx(60, rel=0.03)


def test_odd_names_stay_text_in_headers_and_answers(client):
    image = client.add(
        encode_jpeg(CLUB), filename="slide 3, Kütz.tif", taxon="<b>A/B</b>", collection="shapes"
    )
    assert (image["filename"], image["specimens"][0]["taxon"]) == ("slide 3, Kütz.tif", "<b>A/B</b>")
    headers = client.get(f"/v1/images/{image['id']}/original").headers
    assert headers["content-disposition"] == "attachment; filename*=UTF-8''slide%203%2C%20K%C3%BCtz.tif"
    assert headers["content-type"] == "image/jpeg"


def test_a_truncated_copy_of_every_format_is_refused_and_stores_nothing(client):
    before = client.read("/v1/images")["items"]
    for name, (data, _) in (LOSSLESS | LOSSY).items():
        response = client.submit("/v1/images", data[: len(data) // 2])
        assert response.status_code == 422, name
    assert client.read("/v1/images")["items"] == before
