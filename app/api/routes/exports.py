"""Routes that write specimens in the formats of other programs."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import Depends, Query, Response
from fastapi.responses import FileResponse

from app.api.documents import document_route
from app.api.gate import TheSlowGate
from app.api.guard import TheStore, guarded_router
from app.formats.sheet_writer import CSV_MEDIA_TYPE
from app.services import exports
from app.services.exports import HarmonicSelection, Selection, Wanted, Writer
from app.services.keys import Role

NEF_MEDIA_TYPE, ZIP_MEDIA_TYPE = "text/plain; charset=utf-8", "application/zip"

reads = guarded_router(Role.READ, "exports")


def _folder() -> Iterator[Path]:
    """It goes once the answer has been sent."""
    with TemporaryDirectory(prefix="frustule-") as folder:
        yield Path(folder)


class _Download:
    """The file is finished before the answer starts, so a failure is an error and never half a table."""

    def __init__(self, store: TheStore, gate: TheSlowGate, folder: Annotated[Path, Depends(_folder)]) -> None:
        self._store, self._gate, self._folder = store, gate, folder

    async def __call__(self, write: Writer[Wanted], wanted: Wanted, name: str, media_type: str) -> Response:
        path = self._folder / name
        await self._gate.run(partial(exports.export, self._store, write, wanted, path))
        return FileResponse(path, media_type=media_type, filename=name)


Download = Annotated[_Download, Depends()]
Specimens = Annotated[Selection, Query()]
Coefficients = Annotated[HarmonicSelection, Query()]


@reads.get("/exports/features.csv", **document_route(CSV_MEDIA_TYPE))
async def export_features(wanted: Specimens, download: Download) -> Response:
    """A row for each specimen, with its measurements and features."""
    return await download(exports.write_features, wanted, "features.csv", CSV_MEDIA_TYPE)


@reads.get("/exports/coefficients.csv", **document_route(CSV_MEDIA_TYPE))
async def export_coefficients(wanted: Coefficients, download: Download) -> Response:
    """A row for each specimen, with its normalised elliptic Fourier coefficients."""
    return await download(exports.write_coefficients, wanted, "coefficients.csv", CSV_MEDIA_TYPE)


@reads.get("/exports/coefficients.nef", **document_route(NEF_MEDIA_TYPE))
async def export_nef(wanted: Coefficients, download: Download) -> Response:
    """The coefficients as SHAPE and Momocs read them."""
    return await download(exports.write_nef, wanted, "coefficients.nef", NEF_MEDIA_TYPE)


@reads.get("/exports/ecotaxa.zip", **document_route(ZIP_MEDIA_TYPE))
async def export_ecotaxa(wanted: Specimens, download: Download) -> Response:
    """A crop of each specimen, with the table that EcoTaxa imports."""
    return await download(exports.write_ecotaxa, wanted, "ecotaxa.zip", ZIP_MEDIA_TYPE)
