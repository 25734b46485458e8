"""The key and the size are checked before a request's body is read.

FastAPI parses a body before it runs dependencies, so the check lives in the route class. A route is
guarded by the router that it is declared on, and cannot be left open by forgetting an argument.
"""

from collections.abc import Callable, Coroutine
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response, Security
from fastapi.concurrency import run_in_threadpool
from fastapi.routing import APIRoute
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.types import Message

from app.api import multipart
from app.api.cookies import session_secret
from app.api.problems import PROBLEM_RESPONSES, keeping_the_cause_private
from app.errors import TooLarge
from app.services.keys import Caller, Role, authorise
from app.services.sessions import resume
from app.services.store import Store

MAX_JSON_BYTES = 8 * 2**20

bearer = HTTPBearer(auto_error=False, scheme_name="key", description="An API key.")


def guarded_router(role: Role, tag: str) -> APIRouter:
    """A router under /v1 whose every route needs a key with at least this role."""

    class GuardedRoute(APIRoute):
        def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
            handle = super().get_route_handler()
            body = (self.openapi_extra or {}).get("requestBody", {})
            takes_files = multipart.MEDIA_TYPE in body.get("content", ())

            async def guard(request: Request) -> Response:
                store = await _store(request)
                with keeping_the_cause_private():
                    request.state.caller = await _admit(request, store, role)
                limit = store.settings.max_upload_bytes if takes_files else MAX_JSON_BYTES
                return await handle(_limited(request, limit))

            return guard

    return APIRouter(
        prefix="/v1",
        tags=[tag],
        route_class=GuardedRoute,
        dependencies=[Security(bearer)],  # tells OpenAPI; the guard does the checking
        responses=PROBLEM_RESPONSES,
    )


async def _admit(request: Request, store: Store, role: Role) -> Caller:
    sent = await bearer(request)
    if sent is None and (secret := session_secret(request)):
        return await run_in_threadpool(resume, store, secret, role)
    return await run_in_threadpool(authorise, store, sent.credentials if sent else None, role)


def _limited(request: Request, limit: int) -> Request:
    refusal = f"The request is larger than the limit of {limit // 2**20} MB."
    if int(request.headers.get("content-length", 0)) > limit:
        raise TooLarge(refusal)
    received = 0

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise HTTPException(413, refusal)  # the only error that FastAPI's body parser lets through
        return message

    return Request(request.scope, receive)


async def _store(request: Request) -> Store:
    store: Store = request.app.state.store
    return store


async def _caller(request: Request) -> Caller:
    caller: Caller = request.state.caller
    return caller


TheStore = Annotated[Store, Depends(_store)]
TheCaller = Annotated[Caller, Depends(_caller)]
