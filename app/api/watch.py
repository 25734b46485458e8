"""What surrounds every request: its id, its line in the log, its metrics, and the last resort for errors."""

import errno
import logging
import re
import secrets
import time
from urllib.parse import quote

from prometheus_client import Counter, Histogram
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.api.problems import problem
from app.services.logs import request_id

MAX_OPEN_REQUESTS = 512  # in one process; those that need no core wait for a thread, outside the gate
CLIENT_LEFT = 499  # as nginx logs it
_GIVEN_ID = re.compile(rb"[A-Za-z0-9-]{8,64}")
_METHODS = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"}
_QUIET_ROUTES = {"/health", "/metrics"}
_OUT_OF_ROOM = {errno.ENOSPC, errno.EDQUOT, errno.EMFILE, errno.ENFILE}

REQUESTS = Counter("frustule_requests", "Answered requests.", ["method", "route", "status"])
SECONDS = Histogram("frustule_request_seconds", "Time to the end of the answer.", ["method", "route"])

log = logging.getLogger(__name__)


class Watch:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._open = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        given = dict(scope["headers"]).get(b"x-request-id", b"")
        own_id = given.decode() if _GIVEN_ID.fullmatch(given) else secrets.token_hex(8)
        token, started, status = request_id.set(own_id), time.perf_counter(), None

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (b"x-request-id", own_id.encode())]
            await send(message)

        self._open += 1
        try:
            full = self._open > MAX_OPEN_REQUESTS
            answer = (
                problem(503, "Too many requests are open. Send this one again shortly.")
                if full
                else self._app
            )
            await answer(scope, receive, send_with_id)
        except ClientDisconnect:
            pass
        except Exception as error:
            if status is not None:
                raise
            await _last_resort(error)(scope, receive, send_with_id)
        finally:
            self._open -= 1
            _record(scope, status or CLIENT_LEFT, time.perf_counter() - started)
            request_id.reset(token)


def _last_resort(error: Exception) -> ASGIApp:
    if isinstance(error, OSError) and error.errno in _OUT_OF_ROOM:
        log.error("%s.", error.strerror)
        return problem(503, f"The server cannot keep a temporary file just now: {error.strerror}.")
    log.error("The request failed.", exc_info=error)
    return problem(500, f"The service failed. Its log has the cause, under the id {request_id.get()}.")


def _record(scope: Scope, status: int, seconds: float) -> None:
    # Labels come from short, fixed lists, or a client could make series without end.
    route = getattr(scope.get("route"), "path", "other")
    method = scope["method"] if scope["method"] in _METHODS else "other"
    REQUESTS.labels(method, route, str(status)).inc()
    SECONDS.labels(method, route).observe(seconds)
    level = logging.DEBUG if route in _QUIET_ROUTES and status == 200 else logging.INFO
    caller = scope.get("state", {}).get("caller")
    by = f" by {caller.name!r}" if caller else ""
    log.log(level, "%s %s %d %.0f ms%s", method, quote(scope["path"]), status, seconds * 1000, by)
