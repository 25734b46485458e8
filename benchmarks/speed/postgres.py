"""PostgreSQL with pgvector, from conda-forge, and the cluster that keeps the prepared databases."""

import os
import secrets
import shutil
import stat
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import psycopg
from filelock import FileLock

from benchmarks.datasets import CACHE
from benchmarks.drills.cluster import Cluster

# Room for the peer's whole index, both while it is built and while it is searched.
SETTINGS = {"shared_buffers": "1GB", "maintenance_work_mem": "1GB", "max_wal_size": "4GB"}
CACHE_FOR_ROOT = Path("/var/cache/frustule-benchmarks")


@dataclass(frozen=True)
class Postgres:
    cluster: Cluster

    def url(self, database: str) -> str:
        return self.cluster.url.replace("/postgres?", f"/{database}?")

    def execute(self, statement: str, database: str = "postgres") -> list[Any]:
        """The first column of the answer."""
        with psycopg.connect(self.url(database), autocommit=True) as connection:
            cursor = connection.execute(statement.encode())
            return [row[0] for row in cursor] if cursor.description else []

    def kept(self, name: str, key: str, fill: Callable[[str], None]) -> str:
        """The name of a database that `fill` has made, given its URL. One with another key is dropped."""
        wanted = f"{name}__{key}"
        if wanted not in self._databases():
            self.drop_all(f"{name}__")
            draft = f"{name}__draft"
            self.execute(f"CREATE DATABASE {draft}")
            fill(self.url(draft))
            self.execute("VACUUM (FREEZE, ANALYZE)", draft)
            self.execute(f"ALTER DATABASE {draft} RENAME TO {wanted}")
            self.execute("CHECKPOINT")
        return wanted

    @contextmanager
    def scratch(self, template: str = "template1") -> Iterator[str]:
        """The URL of a copy that may be changed. It is empty by default."""
        name = f"scratch_{secrets.token_hex(4)}"
        self.execute(f"CREATE DATABASE {name} TEMPLATE {template} STRATEGY FILE_COPY")
        try:
            yield self.url(name)
        finally:
            self.drop_all(name)

    def drop_all(self, prefix: str) -> None:
        for name in self._databases():
            if name.startswith(prefix):
                self.execute(f"DROP DATABASE {name} WITH (FORCE)")

    def _databases(self) -> list[str]:
        return self.execute("SELECT datname FROM pg_database")


@contextmanager
def running_postgres() -> Iterator[Postgres]:
    """It inherits the caller's cores, so it shares them with the service that uses it."""
    _install()
    postgres = Postgres(cluster := Cluster(_home() / "cluster"))
    with FileLock(_home() / "cluster.lock", timeout=0):
        if not cluster.folder.exists():
            cluster.folder.mkdir()
            cluster.create()
        elif cluster.is_running():  # left by a run that was killed
            cluster.stop("fast")
        lines = (f"{name} = '{value}'\n" for name, value in SETTINGS.items())
        (cluster.folder / "data" / "postgresql.auto.conf").write_text("".join(lines))
        cluster.start()
        try:
            postgres.drop_all("scratch_")
            yield postgres
        finally:
            cluster.stop("fast")


def _home() -> Path:
    """Under root the server runs as the user postgres, who cannot enter root's home folder."""
    is_open = all(folder.stat().st_mode & stat.S_IXOTH for folder in CACHE.parents if folder.exists())
    return CACHE if os.geteuid() or is_open else CACHE_FOR_ROOT


@cache
def _install() -> None:
    programs = _home() / "postgresql" / "bin"
    if not (programs / "pg_ctl").exists():
        if not shutil.which("micromamba"):
            raise SystemExit("Install micromamba, which fetches PostgreSQL and pgvector from conda-forge.")
        create = ["micromamba", "create", "--yes", "--quiet", "--prefix", programs.parent]
        channel = ["--override-channels", "--channel", "conda-forge"]
        subprocess.run([*create, *channel, "postgresql", "pgvector"], check=True)
    os.environ["PATH"] = f"{programs}{os.pathsep}{os.environ['PATH']}"  # where Cluster looks first
