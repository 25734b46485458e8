import pytest
from sqlalchemy import event

from app.services import import_reports, importing
from tests.conftest import sqlite_only
from tests.formats.writers import xlsx, zipped
from tests.support import blob, expect, refusal

LIBRARY = {
    "Egg_plain/a.png": blob(200, 90),
    "Egg_plain/b.png": blob(200, 80),
    "Rod_thin/slide 3, Kütz.png": blob(200, 30),
    "Rod_thin/torn.png": blob()[:200],
    "notes.txt": b"Not an image.",
}
NOTHING = dict.fromkeys(["accepted", "already_there", "refused", "skipped", "unlisted", "unassigned"], 0)


def start(client, files, sheet=None, **fields):
    parts = [("file", part) for part in files.items()] + ([("sheet", ("labels", sheet))] if sheet else [])
    return client.post("/v1/imports", files=parts, data={"collection": "shapes"} | fields)


def finished(client, response):
    expect(response, 202)
    assert client.read("/health") == {"settled": False}
    client.settle()
    job = client.read(response.headers["location"])
    assert (job["state"], job["error"]) == ("done", None)
    return job["result"], client.read(f"/v1/imports/{job['id']}/files")["items"]


def taxa_by_file(client):
    return {image["filename"]: image["specimens"][0]["taxon"] for image in client.read("/v1/images")["items"]}


@pytest.fixture
def client(client):
    client.general()
    return client


def test_a_zip_and_its_loose_files_are_the_same_import(client):
    tally, lines = finished(client, start(client, {"upload": zipped(LIBRARY)}))
    assert tally == NOTHING | {"accepted": 3, "refused": 1, "skipped": 1}
    assert sorted(line["file"] for line in lines) == sorted(LIBRARY)
    assert taxa_by_file(client) == {
        "a.png": "Egg plain",
        "b.png": "Egg plain",
        "slide 3, Kütz.png": "Rod thin",
    }

    tally, again = finished(client, start(client, LIBRARY))
    assert tally == NOTHING | {"already_there": 3, "refused": 1, "skipped": 1}
    assert [line["image_id"] for line in again] == [line["image_id"] for line in lines]
    (torn,) = client.read("/v1/imports/1/files", status="refused")["items"]
    assert torn["file"] == "Rod_thin/torn.png" and "damaged" in torn["cause"]


def test_a_sheet_names_files_and_every_row_and_file_is_accounted_for(client):
    sheet = (
        "Lake survey\n\nFile;Taxon;µm/px;Site\nA.PNG;Egg;0,5;North\nb.png;Egg;-1;\ngone.png;Rod;;\n".encode()
    )
    tally, lines = finished(client, start(client, LIBRARY | {"../up.png": blob()}, sheet))
    assert tally == NOTHING | {"accepted": 1, "refused": 3, "skipped": 1, "unlisted": 2}
    refused = {line["file"]: line["row"] for line in lines if line["status"] == "refused"}
    assert refused == {"../up.png": None, "b.png": 5, "gone.png": 6}
    (image,) = client.read("/v1/images")["items"]
    assert (image["um_per_px"], image["metadata"]) == (0.5, {"Site": "North"})


def test_a_samples_folders_name_nothing(client):
    sample = expect(client.post("/v1/samples", json={"name": "Lake", "collection": "shapes"}), 201)["id"]
    files = {"slide_1/a.png": blob()}
    assert "belongs to" in refusal(start(client, files, sample_id=sample, collection="default"), 422)
    finished(client, start(client, files, sample_id=sample, collection="", um_per_px=0.25))
    (image,) = client.read("/v1/images", sample_id=sample)["items"]
    assert (image["sample_id"], image["um_per_px"], image["specimens"][0]["taxon"]) == (sample, 0.25, None)


@sqlite_only
def test_what_cannot_be_imported_at_all_is_refused_at_once(client):
    assert "zip" in refusal(start(client, {"a.zip": zipped(LIBRARY)[:-30]}), 422)
    assert "file" in refusal(start(client, LIBRARY, b"colour,size\nred,3\n"), 422)
    assert "nowhere" in refusal(start(client, LIBRARY, collection="nowhere"), 422)
    refusal(start(client, LIBRARY, sample_id=7), 404)
    assert client.read("/v1/jobs")["items"] == []


def test_an_import_that_dies_between_two_writes_counts_each_file_once(client, monkeypatch):
    add = import_reports.Report.add

    def die_on_the_second(report, write, outcomes):
        add(report, write, outcomes)
        if report.run.attempt == 1 and report.done == 4:
            raise SystemExit

    monkeypatch.setattr(importing, "GROUP_FILES", 2)
    monkeypatch.setattr(import_reports.Report, "add", die_on_the_second)
    started = start(client, LIBRARY)
    with pytest.raises(SystemExit):
        client.settle()
    job = client.read("/v1/jobs/1")
    assert (job["done"], job["total"], job["result"]["accepted"], len(taxa_by_file(client))) == (2, 4, 2, 2)
    tally, lines = finished(client, started)
    assert (tally, len(lines)) == (NOTHING | {"accepted": 3, "refused": 1, "skipped": 1}, 5)


def test_nothing_is_stored_after_a_cancellation(client, monkeypatch):
    analyse = importing.analyse_in_helper

    def cancel_first(*arguments):
        client.post("/v1/jobs/1/cancel")
        return analyse(*arguments)

    monkeypatch.setattr(importing, "analyse_in_helper", cancel_first)
    start(client, LIBRARY)
    client.settle()
    assert (client.read("/v1/jobs/1")["state"], taxa_by_file(client)) == ("cancelled", {})


def test_a_taxa_sheet_adds_and_fills_in_but_never_erases(client):
    known = {"name": "Navicula radiosa", "description": "Lanceolate.", "synonyms": ["Pinnularia radiosa"]}
    expect(client.post("/v1/taxa", json=known), 201)
    sheet = xlsx(
        [
            ["Taxon", "Code", "Synonyms", "Description", "Length", "Author"],
            ["navicula  radiosa", "NRAD", "Navicula acuta", None, "40-120", "Kützing"],
            ["Nitzschia palea", "NPAL", None, "Linear.", None, None],
            ["Thief", "THIE", "Navicula radiosa", None, None, None],
            ["Pinnularia radiosa", "PRAD", None, None, None, None],
            ["Long", "L" * 300, None, None, None, None],
        ]
    )
    report = expect(client.submit("/v1/taxa/import", sheet))
    assert (report["created"], report["updated"], report["ignored_columns"]) == (1, 1, ["Author"])
    assert [each["row"] for each in report["refusals"]] == [4, 5, 6]
    first, second = client.read("/v1/taxa")["items"]
    assert first | known | {"synonyms": ["Pinnularia radiosa", "Navicula acuta"]} == first
    assert (first["code"], first["ranges"], second["code"]) == ("NRAD", {"length_um": [40, 120]}, "NPAL")
    assert expect(client.submit("/v1/taxa/import", sheet))["unchanged"] == 2

    expect(client.submit("/v1/taxa/import", b"taxon,length_min,length_max\nNavicula radiosa,50,\n"))
    assert client.read(f"/v1/taxa/{first['id']}")["ranges"] == {"length_um": [50, 120]}
    crossed = expect(client.submit("/v1/taxa/import", b"taxon,length_min\nNavicula radiosa,130\n"))
    assert [each["cause"] for each in crossed["refusals"]] == ["ranges: a range gives its lower limit first."]


def test_the_rows_of_a_taxa_sheet_see_each_other_and_are_saved_in_a_few_statements(client):
    expect(client.post("/v1/taxa", json={"name": "Old", "code": "ONE"}), 201)
    many = "".join(f"Taxon {number},T{number},Former {number}\n" for number in range(600))
    sheet = (
        f"taxon,code,synonyms\nOld,TWO,\nHeir,ONE,Shared\nRival,,shared\nHeir,ONE,Shared\n{many}Late,,T0\n"
    )
    statements = []
    event.listen(client.store.database.engine, "before_execute", lambda *said: statements.append(said))
    report = expect(client.submit("/v1/taxa/import", sheet.encode()))
    assert len(statements) < 30
    assert (report["created"], report["updated"], report["unchanged"]) == (601, 1, 1)
    assert [each["cause"] for each in report["refusals"]] == [
        "'shared' already names the taxon 'Heir'.",
        "'T0' already names the taxon 'Taxon 0'.",
    ]
    for text, name in {"one": "Heir", "two": "Old", "former 599": "Taxon 599"}.items():
        assert [taxon["name"] for taxon in client.read("/v1/taxa", q=text)["items"]] == [name]
