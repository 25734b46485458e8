import csv
import io
import tempfile
import zipfile

import numpy as np
import pytest
from roifile import ImagejRoi

from app.science.chain import chain_from_outline
from app.services import exports
from tests.conftest import sqlite_only
from tests.formats.test_outlines import read_nef
from tests.formats.writers import zipped
from tests.support import blob, blobs, expect, refusal

NAMES = {"=SUM(A1)": 90, "Navicula <10 µm": 60, "A/B complex": 20}


def ellipse(a, b, centre=(0, 0)):
    angles = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    return np.c_[a * np.cos(angles), b * np.sin(angles)] + centre


def roi(points):
    return ImagejRoi.frompoints(points + 0.5).tobytes()


@pytest.fixture
def library(client):
    client.general()
    return [
        client.add(blob(200, width), collection="shapes", taxon=name, um_per_px=0.5)["specimens"][0]
        for name, width in NAMES.items()
    ]


def download(client, name, **params):
    response = client.get(f"/v1/exports/{name}", params={"collection": "shapes"} | params)
    assert response.status_code == 200, response.text
    return response.content


def table(data, delimiter=","):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig")), delimiter=delimiter))


@sqlite_only
def test_an_outline_in_any_units_is_a_query(client, library):
    client.settle()

    def ask(**fields):
        return client.post("/v1/search/outline", json={"collection": "shapes"} | fields)

    for method in ("shape", "efd"):
        for size in (1e-3, 100, 1e7):
            result = expect(ask(outline=(ellipse(0.3, 1) * size).tolist(), method=method))
            assert result["matches"][0]["taxon"] == result["candidates"][0]["taxon"] == "Navicula <10 µm"
    result = expect(ask(chain=chain_from_outline(ellipse(100, 10)), um_per_px=0.1, k=1))
    assert [match["taxon"] for match in result["matches"]] == ["A/B complex"]
    assert result["measurements"]["length_um"] == pytest.approx(20, abs=0.3)
    assert "cross" in refusal(ask(outline=[[0, 0], [9, 9], [9, 0], [0, 8]]), 422)
    assert "method" in refusal(ask(outline=ellipse(2, 1).tolist(), method="best"), 422)
    assert "either" in refusal(ask(), 422)


@sqlite_only
def test_each_outline_of_a_file_is_answered_or_refused(client, library):
    chc = f"thin 0 0 1 1 {' '.join(chain_from_outline(ellipse(100, 10)))} -1\nopen 0 0 1 1 0 0 6 -1\n"
    answer = expect(client.submit("/v1/search/outlines", chc.encode(), collection="shapes"))
    assert [(each["name"], each["matches"][0]["taxon"]) for each in answer["outlines"]] == [
        ("thin", "A/B complex")
    ]
    assert [(each["name"], each["row"]) for each in answer["refusals"]] == [("open", 2)]
    tps = "LM=60\n" + "".join(f"{x:.2f} {y:.2f}\n" for x, y in ellipse(45, 100)) + "ID=stout\n"
    answer = expect(client.submit("/v1/search/outlines", tps.encode(), collection="shapes", method="efd"))
    assert answer["outlines"][0]["matches"][0]["taxon"] == "=SUM(A1)"
    assert "more than 1,000" in refusal(client.submit("/v1/search/outlines", chc.encode() * 501), 413)


def test_rois_replace_the_outlines_under_them_and_add_the_rest(client):
    client.general()
    image = client.add(blobs(((80, 80), (60, 30))), collection="shapes", taxon="Egg")
    drawn = [ellipse(55, 28, (80, 80)), ellipse(30, 20, (230, 80))]
    outside, twice = ellipse(9, 5, (900, 80)), drawn[1] + 1
    rois = zipped({f"{number}.roi": roi(each) for number, each in enumerate([*drawn, outside, twice])})
    route = f"/v1/images/{image['id']}/outlines"

    report = expect(client.submit(route, rois))
    assert (report["added"], report["replaced"]) == (1, 1)
    assert [each["name"] for each in report["refusals"]] == ["2", "3"]
    kept, added = report["image"]["specimens"]
    assert (kept["id"], kept["taxon"], added["taxon"]) == (image["specimens"][0]["id"], "Egg", None)
    np.testing.assert_allclose(added["outline"], drawn[1], atol=1e-3)
    assert expect(client.submit(route, rois))["image"] == report["image"]
    assert "ImageJ" in refusal(client.submit(route, b"LM=0\n"), 422)


def test_tables_hold_the_stored_numbers_and_keep_names_as_text(client, library):
    rows = table(download(client, "features.csv"))
    assert [row["taxon"] for row in rows] == ["'=SUM(A1)", "Navicula <10 µm", "A/B complex"]
    for row, specimen in zip(rows, library, strict=True):
        assert {name: float(row[name]) if row[name] else None for name in specimen["features"]} == specimen[
            "features"
        ]
        assert float(row["measured_length_um"]) == specimen["measurements"]["length_um"]

    (row,) = table(download(client, "coefficients.csv", taxon="a/b complex", harmonics=3))
    assert ([float(row[f"{letter}3"]) for letter in "abcd"], "a4" in row) == (library[2]["efd"][2], False)
    written = read_nef(download(client, "coefficients.nef"))
    np.testing.assert_allclose(written["A/B_complex_3"] * [1, -1, -1, 1], library[2]["efd"], atol=1e-7)
    assert table(download(client, "features.csv", named=False)) == []
    refusal(client.get("/v1/exports/features.csv", params={"collection": "nowhere"}), 422)


@sqlite_only
def test_a_long_export_is_the_same_and_leaves_no_file_behind(client, library, monkeypatch, tmp_path):
    short = download(client, "features.csv")
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    monkeypatch.setattr(exports, "MAX_ROWS_IN_THE_SERVER", 2)
    monkeypatch.delattr(exports, "stream_csv")  # so only another process can write it
    assert download(client, "features.csv") == short
    refusal(client.get("/v1/exports/features.csv", params={"sample_id": 9}), 404)
    assert list(temporary.glob("frustule-*")) == []


def test_an_ecotaxa_export_imports_again_without_its_doubtful_names(client, library):
    expect(client.patch(f"/v1/specimens/{library[1]['id']}", json={"taxon": "Egg", "doubt": "cf"}))
    archive = download(client, "ecotaxa.zip")
    with zipfile.ZipFile(io.BytesIO(archive)) as opened:
        types, *rows = table(opened.read("ecotaxa_frustule.tsv"), "\t")
    assert (types["object_id"], types["object_length_um"]) == ("[t]", "[f]")
    assert [row["object_annotation_status"] for row in rows] == ["validated", "dubious", "validated"]
    assert rows[0]["object_annotation_person_name"] == "admin"

    expect(client.submit("/v1/imports", archive, "ecotaxa.zip", collection=client.general("copy")), 202)
    client.settle()
    images = client.read("/v1/images", collection="copy")["items"]
    assert [image["specimens"][0]["taxon"] for image in images] == ["=SUM(A1)", None, "A/B complex"]
    assert images[0]["specimens"][0]["measurements"]["length_um"] == pytest.approx(100, abs=2)
