import hashlib
from urllib.parse import unquote

import numpy as np
import pytest
from sqlalchemy import func, select

from app.formats.images import decode
from app.storage.tables import originals
from tests.conftest import sqlite_only
from tests.support import blob, blobs, expect, refusal, valve

TWINS = blobs(((75, 80), (50, 25)), ((225, 80), (50, 25)))
BLANK = blobs()


def test_an_upload_is_described_and_kept_byte_for_byte(client):
    data, name = valve("naviculoid"), "slide 3, Kütz.tif"
    image = client.add(data, filename=name, taxon="Navicula radiosa", um_per_px=0.1)

    assert image == client.read(f"/v1/images/{image['id']}")
    assert image["sha256"] == hashlib.sha256(data).hexdigest()
    assert (image["height"], image["width"]) == decode(data).pixels.shape
    assert (image["filename"], image["um_per_px"], image["scale_source"]) == (name, 0.1, "typed")
    specimen = image["specimens"][0]
    assert specimen["taxon"] == "Navicula radiosa"
    assert np.shape(specimen["efd"]) == (50, 4)
    assert specimen["measurements"]["length_um"] == pytest.approx(specimen["measurements"]["length_px"] / 10)
    original = client.get(f"/v1/images/{image['id']}/original")
    assert (original.content, original.headers["content-type"]) == (data, "image/png")
    assert unquote(original.headers["content-disposition"]).endswith(name)


def test_the_same_bytes_are_the_same_image_or_a_conflict(client):
    fields = {"collection": client.general(), "taxon": "Navicula radiosa", "um_per_px": 0.1}
    image = client.add(blob(), **fields)

    for same in ({}, {"taxon": " navicula\u00a0 RADIOSA "}, {"taxon": "", "um_per_px": ""}):
        assert expect(client.submit("/v1/images", blob(), **fields | same))["id"] == image["id"]
    for other, cause in (({"taxon": "Nitzschia"}, "taxon is"), ({"um_per_px": 2}, "scale is 0.1, not 2")):
        assert cause in refusal(client.submit("/v1/images", blob(), **fields | other), 409)
    assert "point" in refusal(client.submit("/v1/images", blob(), **fields, point="150,80"), 409)
    assert [taxon["name"] for taxon in client.read("/v1/taxa")["items"]] == ["Navicula radiosa"]


def test_a_name_for_an_unnamed_repeat_is_never_dropped_in_silence(client):
    client.add(blob(), collection=client.general())
    assert "no taxon" in refusal(client.submit("/v1/images", blob(), collection="shapes", taxon="Egg"), 409)


def test_bytes_are_stored_once_and_go_with_their_last_image(client):
    def files():
        with client.store.database.connect() as connection:
            return connection.scalar(select(func.count()).select_from(originals))

    first, second = (client.add(blob(), collection=client.general(name))["id"] for name in "ab")
    assert files() == 1
    expect(client.delete(f"/v1/images/{first}"), 204)
    assert client.get(f"/v1/images/{second}/original").content == blob()
    expect(client.delete(f"/v1/images/{second}"), 204)
    assert files() == 0
    refusal(client.get(f"/v1/images/{second}"), 404)
    refusal(client.delete(f"/v1/images/{second}"), 404)
    assert client.add(blob(), collection="a")["id"] > second


def test_bad_uploads_are_refused_with_the_cause_and_store_nothing(client):
    cases = [
        (b"just some words", {}, 415, "image"),
        (blob()[:200], {}, 422, "PNG"),
        *((blob(), {"um_per_px": bad}, 422, "um_per_px") for bad in ("0", "-1", "nan", "inf", "much")),
        (blob(), {"um_per_pixel": 1}, 422, "um_per_pixel"),
        (blob(), {"taxon": " \u00a0"}, 422, "blank"),
        (blob(), {"taxon": ["Egg", "Plum"]}, 422, "once"),
        (blob(), {"collection": "nowhere"}, 422, "nowhere"),
        (blob(), {"calibration": "oil"}, 422, "oil"),
        (blob(), {"point": "1,2,3"}, 422, "point"),
        (blob(), {"point": "here"}, 422, "commas"),
        (blob(), {"point": "900,80"}, 422, "outside"),
        (blob(), {"point": "1,2", "box": "0,0,9,9"}, 422, "only one"),
        (blob(), {"polygon": "[[0,0],[90,90],[90,0],[0,90]]"}, 422, "cross"),
    ]
    for data, fields, status, cause in cases:
        assert cause in refusal(client.submit("/v1/images", data, **{"taxon": "Egg"} | fields), status)
    assert "file" in refusal(client.post("/v1/images", data={"taxon": "Egg"}), 422)
    assert client.read("/v1/images")["items"] == client.read("/v1/taxa")["items"] == []


def test_an_unclear_name_waits_until_a_specimen_is_picked(client, monkeypatch):
    monkeypatch.setattr("app.services.analysis.has_clear_subject", lambda _: False)
    image = client.add(TWINS, collection=client.general(), taxon="Egg")
    assert [specimen["taxon"] for specimen in image["specimens"]] == [None, None]
    assert image["unassigned_taxon"] == "Egg"
    assert "pick" in image["notice"]
    assert client.find(blob(), collection="shapes")["matches"] == []
    assert len(client.read("/v1/images", unassigned=True)["items"]) == 1

    second = image["specimens"][1]["id"]
    picked = expect(client.post(f"/v1/images/{image['id']}/pick", json={"specimen_id": second}))
    assert (picked["specimens"][0]["id"], picked["specimens"][0]["taxon"]) == (second, "Egg")
    assert picked["unassigned_taxon"] is picked["notice"] is None
    assert [m["specimen_id"] for m in client.find(blob(), collection="shapes")["matches"]] == [second]
    expect(client.submit("/v1/images", TWINS, collection="shapes", taxon="Egg"))
    refusal(client.post(f"/v1/images/{image['id']}/pick", json={"specimen_id": second}), 409)


def test_an_empty_image_keeps_its_name_for_a_drawn_specimen(client):
    image = client.add(BLANK, collection=client.general(), taxon="Ghost")
    assert (image["specimens"], image["unassigned_taxon"]) == ([], "Ghost")
    route, drawn = f"/v1/images/{image['id']}", [[10, 10], [110, 10], [110, 40], [10, 40]]
    assert "Nothing was found" in refusal(client.post(f"{route}/specimens", json={"point": [50, 50]}), 422)

    specimen = expect(client.post(f"{route}/specimens", json={"polygon": drawn}), 201)
    assert (specimen["taxon"], specimen["outline"], specimen["hint"]) == ("Ghost", drawn, {"polygon": drawn})
    assert client.read(route)["unassigned_taxon"] is None


@pytest.mark.parametrize(
    "hint",
    [
        {"point": "225, 80"},
        {"box": "[165,45,285,115]"},
        {"polygon": "[[175,80],[225,55],[275,80],[225,105]]"},
    ],
)
@sqlite_only
def test_an_override_chooses_the_specimen_on_upload_and_on_search(client, hint):
    (specimen,) = client.add(TWINS, collection=client.general(), taxon="Egg", **hint)["specimens"]
    assert specimen["taxon"] == "Egg"
    assert np.mean(specimen["outline"], axis=0) == pytest.approx([225, 80], abs=2)
    assert client.find(TWINS, collection="shapes", **hint)["outline"] == specimen["outline"]
    expect(client.submit("/v1/images", TWINS, collection="shapes", taxon="Egg", **hint))


def test_a_calibration_gives_the_scale_and_a_scale_can_be_corrected(client):
    oil = expect(client.post("/v1/calibrations", json={"name": "100× oil", "um_per_px": 0.05}), 201)
    refusal(client.post("/v1/calibrations", json={"name": "100× OIL", "um_per_px": 1}), 409)
    image = client.add(blob(200), collection=client.general(), calibration="100×  Oil", taxon="Egg")
    assert image["specimens"][0]["measurements"]["length_um"] == pytest.approx(10, rel=0.03)
    assert "not both" in refusal(
        client.submit("/v1/search", blob(), calibration="100× oil", um_per_px=1), 422
    )
    expect(client.delete(f"/v1/calibrations/{oil['id']}"), 204)
    assert client.read("/v1/calibrations") == []

    (specimen,) = expect(client.patch(f"/v1/images/{image['id']}", json={"um_per_px": 0.5}))["specimens"]
    assert specimen["measurements"]["length_um"] == pytest.approx(100, rel=0.03)
    assert (specimen["taxon"], specimen["outline"]) == ("Egg", image["specimens"][0]["outline"])
    assert len(client.find(blob(), collection="shapes", min_length_um=90)["matches"]) == 1
    (specimen,) = expect(client.patch(f"/v1/images/{image['id']}", json={"um_per_px": None}))["specimens"]
    assert specimen["measurements"]["length_um"] is None


def test_listings_page_and_filter(client):
    client.general()
    names = ["Egg one", "Egg two", "Rod one", "Egg one", ""]
    ids = [client.add(blob(100 + 20 * n), collection="shapes", taxon=t)["id"] for n, t in enumerate(names)]

    first = client.read("/v1/images", limit=3)
    last = client.read("/v1/images", limit=3, after=first["next"])
    assert ([image["id"] for image in first["items"] + last["items"]], last["next"]) == (ids, None)
    assert [image["id"] for image in client.read("/v1/images", taxon="egg ONE")["items"]] == [ids[0], ids[3]]
    assert client.read("/v1/images", collection="default")["items"] == []
    assert [s["image_id"] for s in client.read("/v1/specimens", genus="rod")["items"]] == [ids[2]]
    assert [s["image_id"] for s in client.read("/v1/specimens", in_library=False)["items"]] == [ids[4]]
    assert client.read("/v1/specimens", taxon="Unheard of")["items"] == []


@sqlite_only
def test_pictures_are_drawn_on_request(client):
    image = client.add(
        blobs(((80, 150), (30, 100)), size=(160, 300)), collection=client.general(), um_per_px=1
    )
    of_image, of_specimen = f"/v1/images/{image['id']}", f"/v1/specimens/{image['specimens'][0]['id']}"

    def picture(route, **params):
        return decode(client.get(route, params=params).content).pixels

    thumbnail = client.get(f"{of_image}/thumbnail?size=150")
    assert (decode(thumbnail.content).pixels.shape, thumbnail.headers["x-um-per-px"]) == ((150, 80), "2")
    overlay = picture(f"{of_image}/overlay").astype(int)
    yellow = np.argwhere(overlay[..., 0] - overlay[..., 2] > 50)
    assert np.ptp(yellow, axis=0) == pytest.approx([200, 60], abs=6)
    assert picture(f"{of_image}/edges")[150, 48:53].max() == 255
    assert picture(f"{of_specimen}/thumbnail").shape == pytest.approx((234, 94), abs=6)
    height, width = picture(f"{of_specimen}/straightened").shape
    assert width > 2 * height
    assert "thumbnail" in refusal(client.get(f"{of_image}/portrait"), 422)
