"""Frustule's stores: prepared ones that are kept in the cache, and scratch ones."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from app.services.background import settle
from app.services.store import Store
from app.settings import Settings
from app.vision.specimens import PIPELINE_VERSION
from benchmarks.datasets import CACHE, diatom_library
from benchmarks.service import COMMAND, Service, running_service
from benchmarks.speed import library
from benchmarks.speed.calls import require
from benchmarks.speed.machine import pinned
from benchmarks.speed.postgres import Postgres, running_postgres

DATABASES = POSTGRESQL, SQLITE = "PostgreSQL", "SQLite"
SMALL, LARGE, MILLION = 5000, 100_000, 1_000_000
LOG = CACHE / "speed.log"  # of the services of the latest run


@dataclass(frozen=True)
class Place:
    """Where a store is. Without a URL it is SQLite, in the folder."""

    folder: Path
    url: str = ""

    def serving(self) -> AbstractContextManager[Service]:
        return running_service(self.folder, log_file=LOG, FRUSTULE_DATABASE_URL=self.url)

    def opened(self) -> AbstractContextManager[Store]:
        return closing(Store.open(Settings(data=self.folder, database_url=self.url or None)))

    def run(self, *arguments: str | Path, **variables: str) -> str:
        """What a `frustule` command printed."""
        own = {"FRUSTULE_DATA": str(self.folder), "FRUSTULE_DATABASE_URL": self.url} | variables
        done = subprocess.run([*COMMAND, *arguments], env=os.environ | own, capture_output=True, text=True)
        require(done.returncode == 0, f"`frustule {arguments[0]}` to succeed: {done.stderr[-250:]}")
        return done.stdout

    def import_files(self, source: Path, count: int) -> None:
        said = self.run("import", source)
        require(f"{count} accepted" in said, f"{count} files accepted, not: {said}")


@dataclass(frozen=True)
class Plan:
    """What the command line asked for."""

    database: str = SQLITE
    quick: bool = False
    library: Path | None = None
    million: Path | None = None

    def count(self, full: int) -> int:
        return max(2, full // 10) if self.quick else full

    @contextmanager
    def on_cores(self, count: int) -> Iterator["Stores"]:
        with pinned(count) as cores, TemporaryDirectory() as scratch, ExitStack() as stack:
            yield Stores(self, f"{cores} core{'s' * (cores > 1)}", Path(scratch), stack)


@dataclass(frozen=True)
class Stores:
    """All that it starts shares the same cores, and ends with `stack`."""

    plan: Plan
    cores: str
    scratch: Path
    stack: ExitStack

    @cached_property
    def postgres(self) -> Postgres:
        return self.stack.enter_context(running_postgres())

    def empty(self, database: str) -> Place:
        url = self.stack.enter_context(self.postgres.scratch()) if database == POSTGRESQL else ""
        return Place(self._new_folder(), url)

    def kept(self, database: str, size: int) -> Place:
        """A library of that size, which must be left as it was found."""
        if database == POSTGRESQL:
            return Place(self._new_folder(), self.postgres.url(self._kept_database(size)))
        if size == MILLION and self.plan.million:
            return Place(self.plan.million)
        return Place(self._kept_folder(str(size), lambda folder: self._fill(Place(folder), size)))

    def copy(self, database: str, size: int) -> Place:
        if database == POSTGRESQL:
            copied = self.postgres.scratch(self._kept_database(size))
            return Place(self._new_folder(), self.stack.enter_context(copied))
        return Place(shutil.copytree(self.kept(SQLITE, size).folder, self._new_folder(), dirs_exist_ok=True))

    def _new_folder(self) -> Path:
        return Path(mkdtemp(dir=self.scratch))

    def _kept_database(self, size: int) -> str:
        return self.postgres.kept(
            f"frustule_{size}", self._key, lambda url: self._fill(Place(self._new_folder(), url), size)
        )

    def _kept_folder(self, name: str, fill: Callable[[Path], None]) -> Path:
        """It takes its name only once it is whole. One with another key is removed."""
        wanted = CACHE / "libraries" / f"{name}__{self._key}"
        if not wanted.exists():
            for stale in wanted.parent.glob(f"{name}__*"):
                shutil.rmtree(stale)
            (draft := wanted.with_name(f"{name}__draft")).mkdir(parents=True)
            fill(draft)
            draft.rename(wanted)
        return wanted

    def _fill(self, place: Place, size: int) -> None:
        print(f"Preparing a library of {size:,} specimens.", file=sys.stderr)
        place.run("restore", self._kept_folder("real", self._export_real) / "library.zip")
        with place.opened() as store:
            library.grow(store.database, size)
            settle(store)

    def _export_real(self, folder: Path) -> None:
        real = Place(self._new_folder())
        if self.plan.library:
            shutil.copytree(self.plan.library, real.folder, dirs_exist_ok=True)
        else:
            sources = self._new_folder()
            for each in diatom_library():
                (sources / each.path.parent.name).mkdir(exist_ok=True)
                shutil.copy(each.path, sources / each.path.parent.name)
            real.import_files(sources, len(diatom_library()))
        real.run("export", folder / "library.zip")

    @cached_property
    def _key(self) -> str:
        """Changes with anything that decides what a prepared store holds."""
        product = Path(str(files("app")))
        patterns = "vision/weights/*", "storage/migrations/versions/*.py", "storage/tables.py"
        sources = [source for pattern in patterns for source in product.glob(pattern)]
        given = self.plan.library and (self.plan.library / "frustule.db").stat().st_mtime_ns
        digest = hashlib.sha256(f"{PIPELINE_VERSION} {self.plan.library} {given}".encode())
        for source in [*sorted(sources), Path(library.__file__)]:
            digest.update(source.read_bytes())
        return digest.hexdigest()[:12]
