import json
import os
import re

import pytest
from prometheus_client.parser import text_string_to_metric_families
from typer.testing import CliRunner

from app.cli import cli
from app.errors import StartupError
from benchmarks.service import running_service
from tests.support import blob, expect

NAME = "[red]Egg\x1b[2J"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    """One real server with two workers, for the command and for what only a real server does."""
    folder = tmp_path_factory.mktemp("service")
    with running_service(folder / "store", 2, folder / "log", FRUSTULE_DATABASE_URL="") as running:
        expect(running.client.post("/v1/collections", json={"name": "shapes", "subject": "general"}), 201)
        fields = {"collection": "shapes", "taxon": NAME}
        expect(running.client.post("/v1/images", files={"file": blob()}, data=fields), 201)
        yield running


def search(service, *arguments, key=None):
    variables = {"FRUSTULE_URL": str(service.client.base_url), "FRUSTULE_KEY": key or admin_key(service)}
    words = ["search", *map(str, arguments), "--collection", "shapes"]
    return CliRunner().invoke(cli, words, env=variables, catch_exceptions=False)


def admin_key(service):
    return service.environment["FRUSTULE_ADMIN_KEY"]


def test_files_are_identified_as_a_table_or_as_json(service, tmp_path):
    files = {"egg.png": blob(), "torn.png": blob()[:200], "box.chc": b"box 5 7 0 2 0 0 6 4 4 2 -1"}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    result = search(service, *(tmp_path / name for name in files), "--um-per-px", 0.5)
    _, egg, box = result.stdout.splitlines()
    assert re.search(r"egg.png +1 +\[red\]Egg\?\[2J +\d+% +\w+ +10\d\.\d µm", egg)
    assert re.search(r"box.chc +box +\[red\]Egg", box)
    assert (result.exit_code, "torn.png: " in result.stderr) == (1, True)

    result = search(service, tmp_path / "egg.png", "--json", "--method", "efd")
    (answer,) = json.loads(result.stdout)
    assert (result.exit_code, answer["specimens"][0]["matches"][0]["taxon"]) == (0, NAME)
    with pytest.raises(StartupError, match="unknown or has been revoked"):
        search(service, tmp_path / "egg.png", key="wrong")


def test_the_log_has_request_ids_and_no_key_wherever_one_is_sent(service):
    client = service.client
    made = expect(client.post("/v1/keys", json={"name": "bench", "role": "read"}), 201)["key"]
    for key in (made, admin_key(service)):
        client.get("/v1/taxa", headers={"Authorization": f"Bearer {key}"})
        client.get("/v1/taxa", params={"key": key})
        client.get("/v1/taxa", headers={"X-Request-ID": key})
        client.delete(f"/v1/keys/{key}")
    answer = client.get("/v1/images/77")
    client.get("/health")  # on the same connection, so the line before has been written
    log = (service.folder.parent / "log").read_text()
    assert f"[{answer.headers['x-request-id']}] GET /v1/images/77 404" in log
    assert log.count("DELETE /v1/keys/[secret] 422") == 2
    assert made not in log and admin_key(service) not in log


def test_any_worker_reports_the_requests_of_all(service):
    for _ in range(12):
        service.client.get("/v1/calibrations", headers={"Connection": "close"})
    families = text_string_to_metric_families(service.client.get("/metrics").text)
    (requests,) = (family for family in families if family.name == "frustule_requests")
    assert [each.value for each in requests.samples if each.labels["route"] == "/v1/calibrations"] == [12]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no file modes")
def test_a_store_in_use_is_private_to_its_owner(service):
    files = [service.folder, *service.folder.iterdir()]
    assert len(files) > 3
    assert [path.name for path in files if path.stat().st_mode & 0o077] == []
