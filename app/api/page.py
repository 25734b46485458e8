"""The page, and signing in to it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, FastAPI, Request, Response, Security
from fastapi.security import HTTPAuthorizationCredentials
from starlette.exceptions import HTTPException

from app.api.cookies import session_secret, set_session
from app.api.guard import TheCaller, TheStore, bearer, guarded_router
from app.api.problems import PROBLEM_RESPONSES
from app.services import sessions
from app.services.keys import Role

WEB = Path(__file__).parents[1] / "web"
# Stated here because Windows takes media types from its registry, where .js is often text/plain.
MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' blob:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}
# Scripts must change together at an upgrade. The icon is asked for again at every change of address.
CACHING = {".svg": "max-age=86400"}

unguarded = APIRouter(tags=["page"], responses=PROBLEM_RESPONSES)
reads = guarded_router(Role.READ, "page")


@dataclass(frozen=True)
class Identity:
    name: str
    role: Role


@unguarded.post("/session", status_code=201)
def sign_in(
    request: Request,
    response: Response,
    store: TheStore,
    sent: Annotated[HTTPAuthorizationCredentials | None, Security(bearer)],
) -> Identity:
    """Exchange a key, or the secret of a sign-in link, for the page's cookie."""
    secret, caller = sessions.sign_in(store, sent.credentials if sent else "")
    set_session(request, response, secret)
    return Identity(caller.name, caller.role)


@unguarded.delete("/session", status_code=204)
def sign_out(request: Request, response: Response, store: TheStore) -> None:
    if secret := session_secret(request):
        sessions.sign_out(store, secret)
        set_session(request, response, None)


@reads.get("/me")
async def whoami(caller: TheCaller) -> Identity:
    """The name under which this key's work is recorded, and its role."""
    return Identity(caller.name, caller.role)


def add_page(app: FastAPI) -> None:
    files = {path.relative_to(WEB).as_posix(): path for path in WEB.rglob("*") if path.suffix in MEDIA_TYPES}

    def page_file(request: Request) -> Response:
        path = files.get(request.path_params.get("name", "index.html"))
        if path is None:
            raise HTTPException(404)
        headers = HEADERS | {"Cache-Control": CACHING.get(path.suffix, "no-cache")}
        return Response(path.read_bytes(), headers=headers, media_type=MEDIA_TYPES[path.suffix])

    app.include_router(reads)
    app.include_router(unguarded)
    app.add_route("/", page_file, include_in_schema=False)
    app.add_route("/page/{name:path}", page_file, include_in_schema=False)
