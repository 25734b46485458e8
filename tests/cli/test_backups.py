import hashlib
import io
import json
import os
import random
import stat
import zipfile
from contextlib import closing, suppress

import pytest
from alembic import command
from sqlalchemy import LargeBinary, type_coerce
from typer.testing import CliRunner

from app.cli import cli
from app.errors import Conflict, InvalidInput
from app.services.store import Store
from app.settings import Settings
from app.storage import archive
from app.storage.columns import Array
from app.storage.database import Database
from app.storage.migrate import alembic_config
from app.storage.tables import metadata
from tests.conftest import ADMIN_KEY
from tests.formats.fuzz import damaged
from tests.formats.writers import zipped
from tests.support import blob, expect, serving


def run(settings, *arguments):
    result = CliRunner().invoke(
        cli, list(map(str, arguments)), env=settings.as_environment(), catch_exceptions=False
    )
    return result.stdout


def contents(settings):
    """Every row of every table, through the declared schema, which the archive does not use."""
    with closing(Database(settings)) as database, database.read() as connection:
        return {
            name: connection.execute(
                table.select()
                .with_only_columns(
                    *(type_coerce(c, LargeBinary) if isinstance(c.type, Array) else c for c in table.c)
                )
                .order_by(*table.primary_key)
            ).all()
            for name, table in metadata.tables.items()
            if name not in archive.LEFT_OUT
        }


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """A SQLite store with something of everything, and its archive."""
    folder = tmp_path_factory.mktemp("source")
    settings = Settings(data=folder / "store", admin_key=ADMIN_KEY, database_url=None)
    with serving(settings) as client:
        client.general()
        key = expect(client.post("/v1/keys", json={"name": "Kütz", "role": "read"}), 201)["key"]
        for width in (20, 40, 90):
            client.add(blob(200, width), collection="shapes", taxon=f"=Egg {width}", um_per_px=0.1)
        lake = {"name": "Lake", "collection": "shapes", "date": "2026-02-01"}
        sample = expect(client.post("/v1/samples", json=lake), 201)["id"]
        expect(client.submit("/v1/imports", blob(200, 20), sample_id=sample), 202)
        client.settle()
        last = client.add(blob(200, 50), collection="shapes", polygon="[[9,9],[99,9],[9,99]]")["id"]
        expect(client.delete(f"/v1/images/{last}"), 204)
        expect(client.submit("/v1/imports", blob(200, 70), collection="shapes"), 202)  # left unfinished
        matches = client.find(blob(), collection="shapes")["matches"]
        assert "4 images" in run(settings, "export", folder / "backup.zip")
    return {"settings": settings, "file": folder / "backup.zip", "key": key, "last": last, "matches": matches}


def test_a_store_goes_into_either_database_and_back_with_nothing_lost(
    exported, settings, tmp_path, monkeypatch
):
    monkeypatch.setattr(archive, "PART_BYTES", 500)
    run(settings, "restore", exported["file"])
    run(settings, "export", tmp_path / "again.zip")
    third = Settings(data=tmp_path / "third")
    run(third, "restore", tmp_path / "again.zip")
    assert contents(exported["settings"]) == contents(settings) == contents(third)

    for restored in (settings, third.model_copy(update={"admin_key": settings.admin_key})):
        with serving(restored) as client:
            assert client.find(blob(), collection="shapes")["matches"] == exported["matches"]
            assert client.get("/v1/taxa", headers={"Authorization": f"Bearer {exported['key']}"}).is_success
            client.settle()
            assert client.read("/v1/imports/2/files")["items"][0]["image_id"] == exported["last"] + 1


def test_originals_can_be_had_without_frustule(exported):
    with zipfile.ZipFile(exported["file"]) as opened:
        image = json.loads(opened.read("tables/images/000001.jsonl").splitlines()[0])
        assert opened.read(f"files/{image['sha256']}") == blob(200, 20)
    assert image["created_at"].endswith("+00:00")
    assert os.name == "nt" or stat.S_IMODE(exported["file"].stat().st_mode) == 0o600


def test_an_archive_of_an_older_schema_is_migrated(store, tmp_path):
    with closing(Database(Settings(data=tmp_path / "old"))) as old:
        with old.transaction() as connection:
            command.upgrade(alembic_config(connection), "0001")
            connection.exec_driver_sql(
                "INSERT INTO calibrations (name, key, um_per_px) VALUES ('Oil', 'oil', 0.1)"
            )
        file = io.BytesIO()
        assert "jobs" not in archive.write_archive(old, file).tables
    archive.restore_archive(store.database, file)
    held = contents(store.settings)
    assert (held["calibrations"], held["jobs"]) == ([(1, "Oil", "oil", 0.1)], [])


def test_a_bad_archive_changes_nothing(exported, store):
    whole, before = exported["file"].read_bytes(), contents(store.settings)
    with zipfile.ZipFile(exported["file"]) as opened:
        entries = {name: opened.read(name) for name in opened.namelist()}
    manifest, original = (
        json.loads(entries["manifest.json"]),
        f"files/{hashlib.sha256(blob(200, 20)).hexdigest()}",
    )
    at = whole.index(blob(200, 20)) + 99
    orphans = entries["tables/images/000001.jsonl"].replace(b'"collection_id":2', b'"collection_id":9')
    for data, cause in (
        (whole[:-50], "damaged"),
        (whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :], "CRC"),
        (zipped({"a.png": blob()}), "no Frustule export"),
        (zipped({name: data for name, data in entries.items() if name != original}), "damaged"),
        (zipped(entries | {"tables/determinations/000001.jsonl": b""}), "0 rows in place of 3"),
        (zipped(entries | {"tables/images/000001.jsonl": orphans}), "do not fit"),
        (zipped(entries | {"manifest.json": json.dumps(manifest | {"migration": "future"})}), "newer"),
        (zipped(entries | {"manifest.json": json.dumps(manifest | {"version": 2})}), "newer"),
    ):
        with pytest.raises(InvalidInput, match=cause):
            archive.restore_archive(store.database, io.BytesIO(data))
        assert contents(store.settings) == before


def test_a_damaged_archive_is_refused_or_restored_whole(exported, tmp_path):
    whole, expected = exported["file"].read_bytes(), contents(exported["settings"])
    for seed in range(12):
        with closing(Store.open(Settings(data=tmp_path / str(seed)))) as store, suppress(InvalidInput):
            archive.restore_archive(store.database, io.BytesIO(damaged(whole, random.Random(seed))))
            assert contents(store.settings) == expected


def test_nothing_is_overwritten_and_no_empty_store_passes_for_a_backup(exported, tmp_path):
    with pytest.raises(Conflict, match="in use"):
        run(exported["settings"], "restore", exported["file"])
    with pytest.raises(Conflict, match="--overwrite"):
        run(exported["settings"], "export", exported["file"])
    with pytest.raises(InvalidInput, match="empty"):
        run(Settings(data=tmp_path / "mistyped"), "export", exported["file"], "--overwrite")
    with pytest.raises(InvalidInput, match="cannot be written"):
        run(exported["settings"], "export", tmp_path / "nowhere" / "backup.zip")
