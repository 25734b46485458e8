import json
import re

import cv2
import pytest
from typer.testing import CliRunner

from app.cli import cli
from app.errors import InvalidInput
from app.formats.images import encode_jpeg
from app.services.experiments import library as libraries
from app.services.experiments import retrieval
from app.settings import Settings
from app.vision.synthetic import draw_specimen
from tests.conftest import sqlite_only
from tests.support import blob, expect, refusal, serving, valve

TAXA = {"club": "Clava <script>", "needle": "Acus longa", "crescent": "Luna curva"}


def stock(client, each):
    return {
        (form, seed): client.add(valve(form, seed), taxon=taxon)["specimens"][0]["id"]
        for form, taxon in TAXA.items()
        for seed in range(each)
    }


@pytest.fixture
def few_distortions(monkeypatch):
    monkeypatch.setattr(retrieval, "LEVELS", {"stretch": (0, 10, 50), "random": (10,)})


@sqlite_only
def test_the_check_finds_a_planted_mislabel_and_duplicate(client):
    ids = stock(client, 4)
    clean = client.read("/v1/library/check")
    assert (clean["top_1"], clean["testable"], clean["sampled"]) == (1, 12, False)
    assert clean["mislabels"] == clean["duplicates"] == clean["confusions"] == []

    expect(client.patch(f"/v1/specimens/{ids['needle', 0]}", json={"taxon": "Luna curva"}))
    again = encode_jpeg(cv2.rotate(draw_specimen("club", 1).pixels, cv2.ROTATE_90_CLOCKWISE), 80)
    copy = client.add(again, taxon=TAXA["club"])["specimens"][0]["id"]
    client.add(valve("round"), taxon="Discus solus")
    check = client.read("/v1/library/check")
    assert (check["specimens"], check["taxa"], check["testable"]) == (14, 4, 13)
    assert [(each["specimen_id"], each["suggested"]) for each in check["mislabels"]] == [
        (ids["needle", 0], "Acus longa")
    ]
    assert [
        (pair["first"]["specimen_id"], pair["second"]["specimen_id"]) for pair in check["duplicates"]
    ] == [(ids["club", 1], copy)]
    assert check["mislabels"][0]["nearest_kin"]["taxon"] == "Luna curva"
    assert {check["confusions"][0][side] for side in ("taxon", "other")} == {"Luna curva", "Acus longa"}

    # It is the product's own ranking: the same answers as one search after another.
    similar = [client.read(f"/v1/specimens/{each}/similar") for each in [*ids.values(), copy]]
    assert check["top_1"] == sum(each["candidates"][0]["taxon"] == each["taxon"] for each in similar) / 13 < 1

    sampled = client.read("/v1/library/check", limit=5, seed=3)
    assert (sampled["checked"], sampled["sampled"]) == (5, True)
    assert sampled == client.read("/v1/library/check", limit=5, seed=3)


@sqlite_only
def test_libraries_too_small_to_check(client):
    assert client.read("/v1/library/check")["specimens"] == 0
    client.add(valve(), taxon="Only one")
    check = client.read("/v1/library/check")
    assert (check["specimens"], check["testable"], check["top_1"]) == (1, 0, None)
    assert "has 1" in refusal(client.post("/v1/evaluations", json={}), 422)
    assert "no collection" in refusal(client.get("/v1/library/check?collection=nowhere"), 422)


@sqlite_only
def test_a_fitted_metric_never_sees_the_specimen_that_is_checked(client, monkeypatch):
    client.general()
    for width in range(20, 44, 4):
        client.add(blob(200, width), collection="shapes", taxon=f"Kind {width % 8}")
    library, fitted_on = libraries.Library(client.store, "shapes"), []
    library.scope.snapshot.projections[library.collection.id] = "one that has seen them all"
    monkeypatch.setattr(libraries, "fit_metric", lambda vectors, labels: fitted_on.append(vectors))
    for row, _, scope in library.as_strangers(library.rows):
        own = libraries.appearance_of(library.index.vectors["embedding"][row])
        assert not (fitted_on[-1] == own).all(axis=1).any()
        assert scope.snapshot.projections == {}
    assert len(fitted_on) == libraries.METRIC_FOLDS


@sqlite_only
def test_the_job_reports_every_experiment(client, few_distortions):
    stock(client, 3)
    response = client.post("/v1/evaluations", json={"queries": 2})
    route = f"/v1/evaluations/{expect(response, 202)['id']}"
    assert "queued" in refusal(client.get(f"{route}/report.html"), 409)
    client.settle()
    job = client.read(response.headers["location"])
    assert (job["state"], job["result"]["top_1"], job["error"]) == ("done", 1, None)

    report = client.read(f"{route}/report.json")
    trees, found = report["trees"], report["retrieval"]
    rows = {" ".join(row["groups"]): row for row in trees["table_2"]}
    assert (len(rows), sum(row["paper_nodes"] is not None for row in rows.values())) == (35, 15)
    assert (rows["fourier"]["errors"], rows["fourier"]["paper_errors"]) == (0, 7)
    assert (trees["drawn_taxa"]["method"], trees["drawn_taxa"]["default_tree"]["right"]) == (
        "leave-one-out",
        9,
    )
    assert [(point["level"], point["least_samples"]) for point in trees["by_samples"]] == [
        ("species", 3),
        ("genus", 3),
    ]
    turned = [each for each in found["distorted"] if (each["kind"], each["percent"]) == ("stretch", 0)]
    assert {each["method"]: each["its_taxon"]["right"] for each in turned} == {
        "best": 2,
        "shape": 2,
        "efd": 2,
    }
    medians = {(each["method"], each["queries"]): each["median"] for each in found["nearest"]}
    assert all(medians[method, "new_taxon"] > medians[method, "new_specimen"] for method in retrieval.METHODS)
    assert found["harmonics"][-1]["its_taxon"] == {"specimens": 9, "right": 9, "rate": 1}

    page = client.get(f"{route}/report.html").text
    assert page.count('src="data:image/svg+xml') == 5
    assert re.findall(r'(?:src|href)="(?!data:|#)|<script', page) == []
    assert "Clava &lt;script&gt;" in page


def test_the_command_writes_both_files_even_for_two_lone_specimens(tmp_path, few_distortions):
    with serving(Settings(data=tmp_path, admin_key="test-admin-key")) as client:
        client.general()
        for width in (30, 90):
            client.add(blob(200, width), collection="shapes", taxon=f"Kind {width}")

    def run(*options):
        return CliRunner().invoke(
            cli, ["evaluate", "--data", str(tmp_path), "--collection", "shapes", *options]
        )

    result = run("--output", str(tmp_path / "out.html"))
    assert result.exit_code == 0, result.exception
    report = json.loads((tmp_path / "out.json").read_bytes())
    assert (report["trees"]["drawn_taxa"], report["retrieval"]["mild"][0]["itself"]["right"]) == (None, 2)
    assert "needs two taxa" in (tmp_path / "out.html").read_text(encoding="utf-8")
    for options, cause in (
        (("--queries", "0"), "--queries"),
        (("--output", str(tmp_path / "out.json")), ".html"),
    ):
        assert isinstance(error := run(*options).exception, InvalidInput)
        assert cause in str(error)
