import os
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
from typer.testing import CliRunner

from app.cli import cli
from tests.support import valve

FRUSTULE = [sys.executable, "-m", "app"]


@contextmanager
def running(tmp_path, *arguments, **environment):
    """A real server. Yields a client for it and what it has printed."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    log = tmp_path / "server.log"
    command = [*FRUSTULE, *arguments, "--data", tmp_path / "store", "--port", str(port)]
    with (
        log.open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=output, env=os.environ | environment) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as client,
    ):
        try:
            deadline = time.monotonic() + 180
            while True:
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                with suppress(httpx.ConnectError):
                    client.get("/health").raise_for_status()
                    break
                time.sleep(0.2)
            yield client, log.read_text()
        finally:
            server.terminate()


def test_the_first_start_prints_a_key_once_and_every_worker_honours_it(tmp_path):
    with running(tmp_path, "serve", "--workers", "2") as (client, printed):
        (key,) = re.findall(r"fru_\S+", printed)
        headers = {"Authorization": f"Bearer {key}"}
        assert client.post("/v1/images", files={"file": valve()}, headers=headers).status_code == 201
    with running(tmp_path, "serve") as (client, printed):
        assert "fru_" not in printed and f"{client.base_url}/#/sign-in/link_" in printed
        assert len(client.get("/v1/images", headers=headers).json()["items"]) == 1


def test_a_container_logs_no_secret_and_one_command_lets_its_owner_in(tmp_path):
    (variable,) = re.findall(
        r"(FRUSTULE_UNATTENDED)=1", (Path(__file__).parents[2] / "Dockerfile").read_text()
    )
    with running(tmp_path, "serve", **{variable: "1"}) as (client, printed):
        assert not re.search("fru_|link_", printed)
        asked = CliRunner().invoke(cli, ["link", "--data", str(tmp_path / "store")]).stdout
        key, link = re.findall(r"(?:fru|link)_\S+", asked)
        for secret in (key, link):
            signed_in = client.post("/session", headers={"Authorization": f"Bearer {secret}"})
            assert signed_in.json()["role"] == "admin"


def test_the_demo_prints_a_search_that_works_and_keeps_out_of_the_real_store(tmp_path):
    elsewhere = f"postgresql:///library?host={tmp_path}"
    with running(tmp_path, "demo", FRUSTULE_DATABASE_URL=elsewhere) as (client, printed):
        header, query, url = re.search(r'curl -H "(.+?)" -F "file=@(.+?)" -F k=3 (\S+)', printed).groups()
        answer = client.post(url, files={"file": Path(query).read_bytes()}, headers=[header.split(": ")])
    candidate = answer.json()["specimens"][0]["candidates"][0]
    assert candidate["taxon"] == "Synthetica clavata"
    assert candidate["description"].startswith("Synthetic.")
    assert [path.name for path in (tmp_path / "store").iterdir()] == ["demo"]


def test_start_up_problems_are_one_line(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = [*FRUSTULE, "serve", "--data", tmp_path, "--port", str(taken.getsockname()[1])]
        result = subprocess.run(command, capture_output=True, text=True)
    (line,) = result.stderr.splitlines()
    assert (result.returncode, "--port" in line, result.stdout) == (1, True, "")


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "app", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "sqlalchemy", "fastapi", "pydantic", "cv2", "rich"}


def test_keys_can_be_made_without_a_key(settings, client):
    def keys(*arguments):
        return CliRunner().invoke(cli, ["keys", *arguments], env=settings.as_environment()).stdout

    headers = {"Authorization": f"Bearer {keys('create', 'rescue', '--role', 'admin').strip()}"}
    assert client.get("/v1/keys", headers=headers).status_code == 200
    keys("revoke", "1")
    assert client.get("/v1/keys", headers=headers).status_code == 401
    assert re.search(r"admin +revoked .* rescue", keys("list"))
