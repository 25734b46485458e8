"""Every error leaves as an RFC 9457 problem document."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import TypeAdapter
from starlette.exceptions import HTTPException

from app.errors import FrustuleError, StoreUnavailable, Unavailable
from app.services.names import storable

MEDIA_TYPE = "application/problem+json"
RETRY_AFTER_SECONDS = 2
FIELDS_NAMED = 5  # a list of a thousand bad points needs no thousand complaints

_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": str(RETRY_AFTER_SECONDS)}}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Problem:
    type: str
    title: str
    status: int
    detail: str


_DOCUMENTED = {MEDIA_TYPE: {"schema": TypeAdapter(Problem).json_schema()}}
PROBLEM_RESPONSES: dict[int | str, dict[str, Any]] = {
    "400": {
        "description": "Malformed. Plain text comes from the HTTP server, as for a URL of more than 64 KiB.",
        "content": _DOCUMENTED | {"text/plain": {}},
    },
    "4XX": {"description": "The request was refused; `detail` names the cause.", "content": _DOCUMENTED},
    "503": {"description": "Busy, or the database is away. See `Retry-After`.", "content": _DOCUMENTED},
}


def problem(status: int, detail: str) -> JSONResponse:
    body = Problem("about:blank", HTTPStatus(status).phrase, status, storable(detail))
    return JSONResponse(asdict(body), status, _HEADERS.get(status), MEDIA_TYPE)


@contextmanager
def keeping_the_cause_private() -> Iterator[None]:
    """For callers who have shown no valid key yet: the cause names the database's host and user."""
    try:
        yield
    except StoreUnavailable as error:
        log.warning("%s", error)
        raise Unavailable("The database cannot be used just now. The service's log has the cause.") from error


def answer_errors_as_problems(app: FastAPI) -> None:
    @app.exception_handler(FrustuleError)
    async def ours(_: Request, error: FrustuleError) -> JSONResponse:
        if isinstance(error, StoreUnavailable):
            log.warning("%s", error)
        return problem(error.status, str(error))

    @app.exception_handler(RequestValidationError)
    async def bad_fields(_: Request, error: RequestValidationError) -> JSONResponse:
        return problem(422, " ".join(_complaint(fault) for fault in error.errors()[:FIELDS_NAMED]))

    @app.exception_handler(HTTPException)
    async def framework(_: Request, error: HTTPException) -> JSONResponse:
        response = problem(error.status_code, error.detail)
        response.headers.update(error.headers or {})
        return response


def _complaint(fault: dict[str, Any]) -> str:
    place, *path = fault["loc"]
    if fault["type"] == "json_invalid":
        return f"The body is not valid JSON, at character {path[0]}."
    field = ".".join(map(str, path)) or place
    return f"{field}: {fault['msg'].removeprefix('Value error, ')}."
