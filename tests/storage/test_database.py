import os
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from alembic import command
from alembic.script import ScriptDirectory
from sqlalchemy import func, select, text

from app.errors import StartupError, StoreUnavailable
from app.services.store import Store
from app.services.taxa import find_or_add_taxon
from app.services.uploads import Upload, add_image
from app.settings import Settings
from app.storage import database, mirror
from app.storage.migrate import HEAD, alembic_config
from app.storage.tables import taxa
from tests.support import blob, serving, valve


def count_taxa(connection):
    return connection.scalar(select(func.count()).select_from(taxa))


def test_the_migrations_make_exactly_the_declared_schema(store):
    with store.database.transaction() as connection:
        command.check(alembic_config(connection))
        assert ScriptDirectory.from_config(alembic_config(connection)).get_heads() == [HEAD]


def test_servers_that_start_together_migrate_once(settings):
    with ThreadPoolExecutor() as pool:
        for store in pool.map(Store.open, [settings] * 3):
            with closing(store):
                assert list(store.mirror.current().collections) == ["default"]


def test_a_failed_write_leaves_nothing(store):
    with pytest.raises(ZeroDivisionError), store.database.write() as write:
        find_or_add_taxon(write, "Egg")
        raise ZeroDivisionError
    with store.database.connect() as connection:
        assert (count_taxa(connection), store.database.revision()) == (0, 0)


def test_a_read_sees_one_moment(store):
    with store.database.read() as connection:
        assert count_taxa(connection) == 0
        with store.database.write() as write:
            find_or_add_taxon(write, "Egg")
        assert count_taxa(connection) == 0


def test_writers_of_different_processes_take_turns(settings, store):
    def add_names(own):
        for number in range(20):
            with own.database.write() as write:
                find_or_add_taxon(write, f"Egg {number}")

    with closing(Store(settings)) as other, ThreadPoolExecutor() as pool:
        list(pool.map(add_names, [store, other, store, other]))
    with store.database.connect() as connection:
        assert connection.scalars(select(taxa.c.revision).order_by(taxa.c.id)).all() == list(range(1, 21))


def test_a_writer_waits_only_so_long_for_another_process(settings, store, monkeypatch):
    monkeypatch.setattr(database, "WAIT_SECONDS", 0.1)
    with (
        closing(Store(settings)) as other,
        store.database.write(),
        pytest.raises(StoreUnavailable, match="lock"),
        other.database.write(),
    ):
        pass


def test_the_same_file_sent_twice_at_once_is_one_image(store):
    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(add_image, [store] * 3, [Upload(valve(), "test", taxon="Club")] * 3))
    assert (len({image.id for image, _ in answers}), sum(is_new for _, is_new in answers)) == (1, 1)


def test_a_named_lock_has_one_holder(settings, store):
    with closing(Store(settings)) as other:
        with (
            store.database.exclusive("work") as first,
            other.database.exclusive("work", wait=False) as second,
        ):
            assert (first, second) == (True, False)
        with other.database.exclusive("work") as later:
            assert later


def test_a_first_load_in_batches_equals_a_mirror_that_followed_along(settings, monkeypatch):
    with serving(settings) as client:
        client.general()
        for width in (20, 40, 60, 80, 100):
            client.add(blob(200, width), collection="shapes", taxon=f"Egg {width}")
            followed = client.find(blob(), collection="shapes")
    monkeypatch.setattr(mirror, "BLOCK_ROWS", 2)
    with serving(settings) as client:
        assert client.find(blob(), collection="shapes")["matches"] == followed["matches"]


@pytest.mark.parametrize("missed", [0, 10], ids=["starting afresh", "clearing"])
def test_a_mirror_lets_go_of_deleted_rows(client, monkeypatch, missed):
    client.general()
    added = [client.add(blob(200, width), collection="shapes", taxon="Egg") for width in (20, 40, 60)]
    client.find(blob(), collection="shapes")
    monkeypatch.setattr(mirror, "MAX_MISSED_ROWS", missed)
    client.delete(f"/v1/images/{added[0]['id']}")
    kept = [image["id"] for image in added[1:]]
    assert client.store.mirror.current().indexes["general"]["image_id"].tolist() == kept


def test_taxa_count_their_specimens_of_every_subject_and_version(client):
    client.general()
    first = client.add(valve(), taxon="Egg")["specimens"][0]["id"]
    client.add(blob(), collection="shapes", taxon="Egg")

    def held(**filters):
        (taxon,) = client.get("/v1/taxa", params=filters).json()["items"]
        return taxon["specimens"], taxon["example_id"]

    assert (held(), held(collection="shapes")) == ((2, first), (1, first + 1))
    client.store.mirror = mirror.Mirror(client.store.database, pipeline_version=-1)
    assert held() == (2, first)
    client.patch(f"/v1/specimens/{first}", json={"taxon": "Egg", "doubt": "cf"})
    assert held() == (1, first + 1)


@pytest.mark.parametrize("settings", ["postgresql"], indirect=True)
def test_a_lost_connection_is_a_clear_error_and_then_mends(store, postgres_server):
    store.database.revision()
    ending = "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = %s"
    postgres_server.execute(ending, [store.database.engine.url.database])
    with pytest.raises(StoreUnavailable):
        store.database.revision()
    assert store.database.revision() == 0


def test_a_store_from_a_newer_release_is_left_alone(settings, store):
    with store.database.transaction() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = 'future'"))
    with pytest.raises(StartupError, match="newer"):
        Store.open(settings)


def test_unusable_stores_fail_in_one_line_without_the_password(tmp_path):
    (tmp_path / "frustule.db").write_text("not a database, but long enough to be read as one" * 9)
    for settings, cause in (
        (Settings(data=tmp_path), "not a database"),
        (Settings(data=tmp_path / "frustule.db"), "--data"),
        (Settings(database_url="mysql://user:secret@host/name"), "postgresql://"),
        (Settings(database_url=f"postgresql://user:secret@/name?host={tmp_path}"), "cannot be used"),
    ):
        with pytest.raises(StartupError, match=cause) as raised:
            Store.open(settings)
        assert "secret" not in str(raised.value)
        assert "\n" not in str(raised.value)


@pytest.mark.skipif(os.name == "nt", reason="Windows has no file modes")
@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_the_sqlite_store_is_durable_and_private(settings, store):
    with store.database.connect() as connection:
        assert connection.scalar(text("PRAGMA journal_mode")) == "wal"
        assert connection.scalar(text("PRAGMA synchronous")) == 2
    for path in (settings.data, *settings.data.iterdir()):
        assert stat.S_IMODE(path.stat().st_mode) & 0o077 == 0, path
