import os
import uuid
from contextlib import closing
from pathlib import Path

import pytest

ADMIN_KEY = "test-admin-key"
sqlite_only = pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
"""For a test in which the database plays no part that others do not cover."""

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # as the command does; tests fill the cores by themselves


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real images and outside references, which is not part of the repository."""
    folder = os.environ.get("FRUSTULE_TEST_DATA")
    if not folder:
        pytest.skip("needs real data: set FRUSTULE_TEST_DATA to its folder")
    return Path(folder)


@pytest.fixture(scope="session")
def postgres_server():
    """A connection to the server in FRUSTULE_TEST_POSTGRES, on which tests make databases of their own."""
    address = os.environ.get("FRUSTULE_TEST_POSTGRES")
    if not address:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs PostgreSQL: set FRUSTULE_TEST_POSTGRES")
    import psycopg

    with psycopg.connect(address, autocommit=True) as connection:
        yield connection


@pytest.fixture(autouse=True)
def _no_outside_store(monkeypatch):
    """No test may reach the store or the key of the person who runs it."""
    for name in list(os.environ):
        if name.startswith("FRUSTULE_") and not name.startswith("FRUSTULE_TEST_"):
            monkeypatch.delenv(name)


@pytest.fixture
def postgres_url(postgres_server):
    """The address of a new, empty database."""
    from sqlalchemy import make_url

    name = f"frustule_test_{uuid.uuid4().hex}"
    postgres_server.execute(f"CREATE DATABASE {name}")
    url = make_url(os.environ["FRUSTULE_TEST_POSTGRES"]).set(database=name)
    yield url.render_as_string(hide_password=False)
    postgres_server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="session")
def _networks():
    from app.vision.networks import Networks

    return Networks()


@pytest.fixture(params=["sqlite", "postgresql"])
def settings(request, tmp_path, monkeypatch, _networks):
    """Settings for a new, empty store; a test that uses them runs on both databases."""
    from app.settings import Settings

    monkeypatch.setattr("app.services.store.Networks", lambda: _networks)  # loading is half of a short test
    url = request.getfixturevalue("postgres_url") if request.param == "postgresql" else None
    return Settings(data=tmp_path / "store", admin_key=ADMIN_KEY, database_url=url)


@pytest.fixture
def store(settings):
    from app.services.store import Store

    with closing(Store.open(settings)) as opened:
        yield opened


@pytest.fixture
def client(settings):
    """A client with the admin key. Background work waits for `client.settle()`."""
    from tests.support import serving

    with serving(settings) as opened:
        yield opened
