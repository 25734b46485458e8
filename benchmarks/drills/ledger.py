"""A load of uploads and imports, a ledger of what the service acknowledged, and the audit of that ledger."""

import hashlib
import threading
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import Any

import httpx
from sqlalchemy import func, select

from app.storage import tables
from app.storage.database import Database
from benchmarks.drills.rig import COLLECTION, Rig, listing, new_picture, require
from benchmarks.service import Service

UPLOADERS = 2
PAUSE_SECONDS = 0.02
FILES_AN_IMPORT = 40  # enough for the import to spread over two processes
TAXON = "Egg"


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


@dataclass
class Ledger:
    files_an_import: int = FILES_AN_IMPORT
    uploads: dict[int, str] = field(default_factory=dict)  # image id: digest
    imports: dict[int, dict[str, str]] = field(default_factory=dict)  # job id: path: digest
    answers: Counter[str] = field(default_factory=Counter)
    causes: set[str] = field(default_factory=set)

    def upload(self, service: Service) -> None:
        picture = new_picture()
        if answer := self._send(service, "/v1/images", [("file", picture)], taxon=TAXON):
            self.uploads[answer["id"]] = _digest(picture)

    def start_import(self, service: Service, files: int | None = None) -> None:
        sent = {f"{TAXON}/{number}.png": new_picture() for number in range(files or self.files_an_import)}
        if job := self._send(service, "/v1/imports", [("file", part) for part in sent.items()]):
            self.imports[job["id"]] = {path: _digest(data) for path, data in sent.items()}

    def keep_importing(self, service: Service) -> int:
        """Make sure that an import has work left, and say how many files all imports have stored."""
        jobs = list(listing(service, "/v1/jobs"))
        stored = sum(job["done"] for job in jobs)
        if len(jobs) * self.files_an_import - stored < self.files_an_import / 2:
            self.start_import(service)
        return stored

    @contextmanager
    def uploading(self, service: Service) -> Iterator[None]:
        stop = threading.Event()

        def go_on() -> None:
            while not stop.wait(PAUSE_SECONDS):
                self.upload(service)

        with ThreadPoolExecutor() as pool:
            running = [pool.submit(go_on) for _ in range(UPLOADERS)]
            try:
                yield
            finally:
                stop.set()
            for each in running:
                each.result()

    def audit(self, rig: Rig, service: Service) -> dict[str, Any]:
        service.wait()
        held = {image["id"]: image for image in listing(service, "/v1/images")}
        for image_id, digest in self.uploads.items():
            require(held.get(image_id, {}).get("sha256") == digest, f"Upload {image_id} was lost.")
        for job_id, sent in self.imports.items():
            lines = list(listing(service, f"/v1/imports/{job_id}/files"))
            job = service.client.get(f"/v1/jobs/{job_id}").json()
            counted = job["state"] == "done" and job["result"]["accepted"] == len(lines) == len(sent)
            require(counted, f"An import did not end with each file accepted once: {job}")
            stored = {line["file"]: held.get(line["image_id"], {}).get("sha256") for line in lines}
            require(stored == sent, f"Import {job_id} lost a file.")
        for image_id, image in held.items():
            original = service.client.get(f"/v1/images/{image_id}/original").content
            named = [specimen["taxon"] for specimen in image["specimens"]] == [TAXON]
            require(named and _digest(original) == image["sha256"], f"Image {image_id} is not whole.")
        (found,) = service.search(new_picture(), collection=COLLECTION)
        require(found["searched"] == len(held), "The search index and the store differ.")
        _require_no_strays(rig, len(held))
        return {
            "acknowledged uploads": len(self.uploads),
            "acknowledged imports": len(self.imports),
            "files in those": sum(map(len, self.imports.values())),
            "images, all whole": len(held),
            "answers": dict(self.answers),
        }

    def _send(self, service: Service, route: str, files: list[Any], **fields: str) -> dict[str, Any] | None:
        try:
            response = service.client.post(route, files=files, data={"collection": COLLECTION, **fields})
        except httpx.TransportError:
            self.answers["none"] += 1
            return None
        self.answers[str(response.status_code)] += 1
        if response.status_code == 503 and "retry-after" in response.headers:
            self.causes.add(response.json()["detail"])
            return None
        require(response.status_code in (201, 202), f"{route} answered {response.text}")
        return dict(response.json())


def _require_no_strays(rig: Rig, images: int) -> None:
    """The API cannot show a row that belongs to nothing."""
    with closing(Database(rig.settings)) as database, database.read() as connection:
        for table in (tables.originals, tables.specimens, tables.specimen_details, tables.determinations):
            count = connection.scalar(select(func.count()).select_from(table))
            require(count == images, f"{count} rows of {table.name} stand for {images} images.")
        if rig.database_url is None:
            verdict = connection.exec_driver_sql("PRAGMA integrity_check").scalar()
            require(verdict == "ok", f"SQLite says: {verdict}")
