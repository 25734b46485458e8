"""The page's session cookie, which counts only on requests that the page itself made."""

import re

from fastapi import Request, Response

from app.errors import Forbidden
from app.services.sessions import SESSION_LIFE


def session_secret(request: Request) -> str | None:
    secret = request.cookies.get(_name(request))
    if secret and not _is_from_the_page(request):
        raise Forbidden("The page's session does not count for a request from elsewhere. Send a key.")
    return secret


def set_session(request: Request, response: Response, secret: str | None) -> None:
    """None ends it."""
    response.set_cookie(
        _name(request),
        secret or "",
        max_age=int(SESSION_LIFE.total_seconds()) if secret else 0,
        httponly=True,
        samesite="strict",
        secure=request.url.scheme == "https",
    )


def _name(request: Request) -> str:
    # Browsers share cookies between ports, so two services on one PC would sign each other out.
    return "frustule_" + re.sub("[^a-z0-9]", "_", request.headers.get("host", "").lower())


def _is_from_the_page(request: Request) -> bool:
    """SameSite is not enough: another port on this host is the same site."""
    if site := request.headers.get("sec-fetch-site"):
        return site == "same-origin" or (site == "none" and request.method == "GET")
    # Over plain HTTP to another machine, browsers send only Origin, and that not with the page's own GETs.
    if origin := request.headers.get("origin"):
        return origin.partition("://")[2] == request.headers.get("host")
    return request.method == "GET"
