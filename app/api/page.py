"""The page, and signing in to it."""

import hashlib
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
FOREVER = "max-age=31536000, immutable"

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
    """The page asks for its files under their edition, so a browser keeps them until an upgrade."""
    paths = sorted(path for path in WEB.rglob("*") if path.suffix in MEDIA_TYPES)
    files = {path.relative_to(WEB).as_posix(): path.read_bytes() for path in paths}
    edition = hashlib.sha256(b"".join(files.values())).hexdigest()[:12]
    index = files.pop("index.html").replace(b"EDITION", edition.encode())

    async def page(_: Request) -> Response:
        return Response(index, headers=HEADERS | {"Cache-Control": "no-cache"}, media_type="text/html")

    async def page_file(request: Request) -> Response:
        asked, _, name = request.path_params["name"].partition("/")
        if name not in files:
            raise HTTPException(404)
        # While replicas are upgraded one by one, a file of one edition may be asked of another.
        caching = {"Cache-Control": FOREVER if asked == edition else "no-store"}
        return Response(files[name], headers=HEADERS | caching, media_type=MEDIA_TYPES[Path(name).suffix])

    app.include_router(reads)
    app.include_router(unguarded)
    app.add_route("/", page, include_in_schema=False)
    app.add_route("/page/{name:path}", page_file, include_in_schema=False)
