"""Routes that write specimens in the formats of other programs."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Annotated, Any, BinaryIO

from fastapi import Query, Response
from fastapi.responses import StreamingResponse

from app.api.gate import Gate, TheGate
from app.api.guard import TheStore, guarded_router
from app.formats.sheet_writer import CSV_MEDIA_TYPE
from app.services import exports
from app.services.exports import HarmonicSelection, Selection
from app.services.keys import Role

CHUNK_BYTES = 2**20
NEF_MEDIA_TYPE, ZIP_MEDIA_TYPE = "text/plain; charset=utf-8", "application/zip"

reads = guarded_router(Role.READ, "exports")

Specimens = Annotated[Selection, Query()]
Coefficients = Annotated[HarmonicSelection, Query()]


def _answers(media_type: str) -> dict[str, Any]:
    return {"response_class": Response, "responses": {200: {"content": {media_type: {}}}}}


@reads.get("/exports/features.csv", **_answers(CSV_MEDIA_TYPE))
async def export_features(wanted: Specimens, store: TheStore, gate: TheGate) -> Response:
    """A row for each specimen, with its measurements and features."""
    return await _download(
        gate, lambda file: exports.write_features(store, wanted, file), "features.csv", CSV_MEDIA_TYPE
    )


@reads.get("/exports/coefficients.csv", **_answers(CSV_MEDIA_TYPE))
async def export_coefficients(wanted: Coefficients, store: TheStore, gate: TheGate) -> Response:
    """A row for each specimen, with its normalised elliptic Fourier coefficients."""
    return await _download(
        gate, lambda file: exports.write_coefficients(store, wanted, file), "coefficients.csv", CSV_MEDIA_TYPE
    )


@reads.get("/exports/coefficients.nef", **_answers(NEF_MEDIA_TYPE))
async def export_nef(wanted: Coefficients, store: TheStore, gate: TheGate) -> Response:
    """The coefficients as SHAPE and Momocs read them."""
    return await _download(
        gate, lambda file: exports.write_nef(store, wanted, file), "coefficients.nef", NEF_MEDIA_TYPE
    )


@reads.get("/exports/ecotaxa.zip", **_answers(ZIP_MEDIA_TYPE))
async def export_ecotaxa(wanted: Specimens, store: TheStore, gate: TheGate) -> Response:
    """A crop of each specimen, with the table that EcoTaxa imports."""
    return await _download(
        gate, lambda file: exports.write_ecotaxa(store, wanted, file), "ecotaxa.zip", ZIP_MEDIA_TYPE
    )


async def _download(gate: Gate, write: Callable[[BinaryIO], None], name: str, media_type: str) -> Response:
    """The file is finished before the answer starts, so a failure is an error and never half a table."""
    with ExitStack() as unless_sent:
        file = unless_sent.enter_context(tempfile.TemporaryFile())
        await gate.run(lambda: write(file))
        headers = {
            "Content-Disposition": f'attachment; filename="{name}"',
            "Content-Length": str(file.tell()),
        }
        file.seek(0)
        unless_sent.pop_all()
    return StreamingResponse(_chunks(file), headers=headers, media_type=media_type)


def _chunks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        while chunk := file.read(CHUNK_BYTES):
            yield chunk
