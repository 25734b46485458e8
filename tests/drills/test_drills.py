"""Brief versions of the drills in benchmarks/drills, which fail by raising."""

import os
import sys

import pytest
from sqlalchemy import event

from app.errors import StoreUnavailable
from benchmarks.drills import crashes, outages, replicas, schema
from benchmarks.drills.cluster import find_programs, scratch_cluster
from benchmarks.drills.fleet import find_nginx
from benchmarks.drills.rig import Rig, new_picture
from tests.conftest import sqlite_only
from tests.support import expect, refusal

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the drills read /proc")


def needs(found, what):
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


@pytest.fixture
def rig(settings, tmp_path):
    url = settings.database_url
    return Rig(settings.data, tmp_path / "service.log", url and url.get_secret_value())


def test_a_killed_service_loses_nothing_and_resumes_its_import(rig):
    figures = crashes.kill_repeatedly(rig, kills=1, files_an_import=24)
    assert figures["images, all whole"] >= 24 + figures["acknowledged uploads"]


def test_the_service_outlives_a_crash_of_postgresql(tmp_path):
    needs(find_programs(), "PostgreSQL's server programs")
    with scratch_cluster() as cluster:
        rig = Rig(tmp_path, tmp_path / "service.log", cluster.url)
        figures = outages.restart_database(rig, cluster, ["immediate"], seconds=0, files_an_import=24)
    assert all(cause.startswith("The database cannot be used just now") for cause in figures["causes given"])


@sqlite_only
def test_a_full_disk_is_a_clear_error_that_ends_with_its_cause(client):
    """SQLite answers a limit on pages as it does a full disk."""
    pages, collection = 10**6, client.general()

    @event.listens_for(client.store.database.engine, "checkout")
    def limit(connection, *_):
        connection.execute(f"PRAGMA max_page_count = {pages}")

    client.add(new_picture(), collection=collection, taxon="Egg")
    expect(client.submit("/v1/imports", new_picture(), collection=collection), 202)
    pages = 1
    assert "disk is full" in refusal(client.submit("/v1/images", new_picture(), collection=collection), 503)
    with pytest.raises(StoreUnavailable):
        client.settle()
    job = client.read("/v1/jobs/1")
    assert (job["state"], "disk is full" in job["error"]) == ("queued", True)
    assert client.find(new_picture(), collection=collection)["searched"] == 1

    pages = 10**6
    client.settle()
    assert (client.read("/v1/jobs/1")["result"]["accepted"], len(client.read("/v1/images")["items"])) == (
        1,
        2,
    )


@pytest.mark.parametrize("settings", ["postgresql"], indirect=True)
def test_replicas_behind_nginx_agree_and_outlive_the_one_that_runs_a_job(rig):
    needs(find_nginx(), "nginx")
    figures = replicas.try_replicas(rig, kills=1, seconds=0, files_an_import=24)
    assert figures["images, all whole"] >= figures["files in those"] + figures["acknowledged uploads"]


@sqlite_only
def test_answers_keep_to_the_schema(rig):
    assert "passed" in " ".join(schema.check_schema(rig, examples=2, phases="examples,fuzzing")["summary"])
