import shutil

import pytest
from typer.testing import CliRunner

from app.cli import cli
from app.services import importing
from tests.conftest import sqlite_only
from tests.support import blob

SHAPES = ["--collection", "shapes", "--subject", "general"]


@pytest.fixture
def run(settings):
    def run_import(*arguments):
        return CliRunner().invoke(
            cli, ["import", *map(str, arguments), *SHAPES], env=settings.as_environment()
        )

    return run_import


@pytest.fixture
def folder(tmp_path):
    root = tmp_path / "library"
    for number, name in enumerate(["Egg_plain/a.png", "Egg_plain/b.png", "Rod_thin/slide 3, Kütz.png"]):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(blob(200, 90 - 30 * number))
    (root / "notes.txt").write_text("Not an image.")
    return root


def test_folders_name_taxa_and_a_running_server_finds_them(run, folder, client):
    result = run(folder, "--um-per-px", 0.5)
    assert result.exit_code == 0, result.output
    assert "3 accepted, 0 already there, 0 refused, 1 skipped" in result.stdout
    matches = client.find(blob(200, 30), collection="shapes")["matches"]
    assert [match["taxon"] for match in matches] == ["Rod thin", "Egg plain", "Egg plain"]
    image = client.read(f"/v1/images/{matches[0]['image_id']}")
    assert (image["filename"], image["um_per_px"]) == ("slide 3, Kütz.png", 0.5)

    again = run(shutil.make_archive(folder, "zip", folder))
    assert (again.exit_code, "0 accepted, 3 already there" in again.stdout) == (0, True)


@sqlite_only
def test_every_row_of_a_sheet_is_accepted_or_refused_with_its_cause(run, tmp_path, client):
    folder = tmp_path / "images"
    folder.mkdir()
    for number in range(10):
        (folder / f"{number}.png").write_bytes(blob(100 + 10 * number))
    (folder / "3.png").write_bytes(blob()[:200])
    shutil.copy(folder / "0.png", folder / "8.png")
    rows = [f"{number}.png;Egg {number};{'-1' if number == 5 else '0,5'};Lake" for number in range(10)]
    (tmp_path / "labels.csv").write_text("\n".join(["file;taxon;um_per_px;site", *rows]))

    result = run(folder, "--labels", tmp_path / "labels.csv")
    assert result.exit_code == 1
    assert "7 accepted, 0 already there, 3 refused" in result.stdout
    for refusal in ("3.png (row 5): ", "5.png (row 7): ", "8.png (row 10): This file is already image 1"):
        assert refusal in result.stderr
    image = client.read("/v1/images")["items"][0]
    assert (image["um_per_px"], image["scale_source"], image["metadata"]) == (0.5, "sheet", {"site": "Lake"})


@sqlite_only
def test_images_without_a_taxon_are_pointed_out_and_names_cannot_steer_the_terminal(run, folder, tmp_path):
    (tmp_path / "labels.csv").write_text("file,Art\na.png,Egg\n\x1b[2Jgone.png,Egg\n")
    result = run(folder, "--labels", tmp_path / "labels.csv")
    assert "1 of 1 images get no taxon, such as Egg_plain/a.png" in result.stderr
    assert "Refused ?[2Jgone.png (row 3)" in result.stderr


@sqlite_only
def test_several_processes_give_the_same_library(run, folder, client, monkeypatch):
    monkeypatch.setattr(importing, "FILES_WORTH_A_PROCESS", 1)
    monkeypatch.setattr(importing, "usable_cores", lambda: 2)
    (folder / "Egg_plain" / "torn.png").write_bytes(blob()[:200])
    assert "3 accepted, 0 already there, 1 refused" in run(folder).stdout
    images = client.read("/v1/images")["items"]
    assert [image["filename"] for image in images] == ["a.png", "b.png", "slide 3, Kütz.png"]
    assert images[1]["specimens"][0]["efd"] == client.find(blob(200, 60), collection="shapes")["efd"]
