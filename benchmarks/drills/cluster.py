"""A PostgreSQL cluster that a drill may stop and starve. It listens on a socket in its own folder only."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path


def find_programs() -> Path | None:
    """Debian keeps them off the PATH."""
    found = shutil.which("pg_ctl") or max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None)
    return Path(found).parent if found else None


def _owner() -> str | None:
    return "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root


@dataclass(frozen=True)
class Cluster:
    folder: Path

    @property
    def url(self) -> str:
        return f"postgresql://postgres@/postgres?host={self.folder}"

    def create(self) -> None:
        if owner := _owner():
            shutil.chown(self.folder, owner)
        self.run(
            "initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"
        )

    def start(self) -> None:
        options = f"-c listen_addresses='' -c unix_socket_directories={self.folder}"
        self.run("pg_ctl", "start", "--wait", "--log", "log", "--options", options)

    def stop(self, mode: str) -> None:
        """`immediate` is a crash: the next start replays the write-ahead log."""
        self.run("pg_ctl", "stop", "--wait", "--mode", mode)

    def is_running(self) -> bool:
        return self.run("pg_ctl", "status", check=False) == 0

    def run(self, program: str, *arguments: str, check: bool = True) -> int:
        if (programs := find_programs()) is None:
            raise SystemExit("This drill needs PostgreSQL's server programs.")
        command = [programs / program, "--pgdata", "data", *arguments]
        quiet = subprocess.DEVNULL
        return subprocess.run(command, cwd=self.folder, user=_owner(), stdout=quiet, check=check).returncode


@contextmanager
def scratch_cluster(parent: Path | None = None) -> Iterator[Cluster]:
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        cluster = Cluster(Path(folder))
        cluster.create()
        cluster.start()
        try:
            yield cluster
        finally:
            if cluster.is_running():
                cluster.stop("immediate")
