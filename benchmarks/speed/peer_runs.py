"""Starting the peer's service and its import."""

import subprocess
import sys
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

import psycopg

from benchmarks.service import Service, free_port, running_command
from benchmarks.speed.calls import require, timed
from benchmarks.speed.postgres import Postgres


@dataclass(frozen=True)
class Layout:
    workers: int
    threads: int

    def __str__(self) -> str:
        return f"peer, {self.workers} × {self.threads} threads"

    def serving(self, url: str) -> AbstractContextManager[Service]:
        port = free_port()
        return running_command(self._command("serve", url, port), port)

    def import_seconds(self, postgres: Postgres, folder: Path) -> float:
        with postgres.scratch() as url:
            seconds = timed(lambda: subprocess.run(self._command("import", url, folder), check=True))
            with psycopg.connect(url) as connection:
                ((rows,),) = connection.execute("SELECT count(*) FROM specimens")
        require(rows == len(list(folder.glob("*/*"))), "the peer to import every file")
        return seconds

    def _command(self, name: str, url: str, where: object) -> list[str]:
        arguments = name, url, self.workers, self.threads, where
        return [sys.executable, "-m", "benchmarks.speed.peer_service", *map(str, arguments)]


ONE_CORE = Layout(1, 1)
TWO_CORES = Layout(2, 1), Layout(1, 2)
