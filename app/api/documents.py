"""What the routes that answer with a self-contained document share."""

from typing import Any

from fastapi import Response

HTML, SVG, TEXT = "text/html", "image/svg+xml", "text/plain"

# A document may style itself and show the pictures that it holds, and nothing else.
_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def document_route(media_type: str) -> dict[str, Any]:
    return {"response_class": Response, "responses": {200: {"content": {media_type: {}}}}}


def document_response(content: str | bytes, media_type: str) -> Response:
    return Response(content, headers={"Content-Security-Policy": _POLICY}, media_type=media_type)
