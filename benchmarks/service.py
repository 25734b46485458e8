"""A running Frustule on a scratch store, driven as a user would: by its command and over HTTP."""

import csv
import os
import secrets
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx

from benchmarks.datasets import Labelled

COMMAND = [sys.executable, "-m", "app"]
PATIENCE_SECONDS = 600


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


@dataclass(frozen=True)
class Service:
    client: httpx.Client
    environment: dict[str, str]
    folder: Path
    process: subprocess.Popen[bytes]

    def run(self, *arguments: str | Path) -> None:
        subprocess.run([*COMMAND, *arguments], env=self.environment, check=True)

    def load(self, library: Sequence[Labelled], collection: str = "default", subject: str = "diatom") -> None:
        root, sheet = (
            Path(os.path.commonpath([each.path.parent for each in library])),
            self.folder / "labels.csv",
        )
        with sheet.open("w", encoding="utf-8", newline="") as file:
            rows = [(each.path.relative_to(root).as_posix(), each.taxon) for each in library]
            csv.writer(file).writerows([("file", "taxon"), *rows])
        self.run("import", root, "--labels", sheet, "--collection", collection, "--subject", subject)

    def search(self, picture: bytes, **fields: Any) -> list[dict[str, Any]]:
        answer = self.client.post("/v1/search", files={"file": picture}, data=fields).raise_for_status()
        return list(answer.json()["specimens"])

    def wait(self, settled: bool = True) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline and self.process.poll() is None:
            with suppress(httpx.HTTPError):
                if self.client.get("/health").raise_for_status().json()["settled"] or not settled:
                    return
            time.sleep(0.5 if settled else 0.02)
        raise SystemExit("The service did not become ready.")


def running_service(
    folder: Path | None = None, workers: int | None = None, log_file: Path | None = None, **variables: str
) -> AbstractContextManager[Service]:
    """The store is SQLite in `folder`, or else in a temporary one, unless FRUSTULE_DATABASE_URL is set."""
    port = free_port()
    command = [*COMMAND, "serve", "--port", str(port), *(["--workers", str(workers)] if workers else [])]
    return running_command(command, port, folder, log_file, **variables)


@contextmanager
def running_command(
    command: Sequence[str],
    port: int,
    folder: Path | None = None,
    log_file: Path | None = None,
    **variables: str,
) -> Iterator[Service]:
    """Any server that answers /health on that port."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, key = folder or Path(scratch), secrets.token_urlsafe(24)
        environment = os.environ | {"FRUSTULE_ADMIN_KEY": key, "FRUSTULE_DATA": str(folder)} | variables
        with (
            (log_file or Path(scratch) / "service.log").open("ab") as log,
            subprocess.Popen(command, env=environment, stdout=log, stderr=log) as process,
            httpx.Client(
                base_url=f"http://127.0.0.1:{port}",
                headers={"Authorization": f"Bearer {key}"},
                timeout=120,
                trust_env=False,
            ) as client,
        ):
            try:
                service = Service(client, environment, folder, process)
                service.wait(settled=False)
                yield service
            finally:
                process.terminate()
