"""What the routes that answer with a picture share."""

from collections.abc import Callable
from typing import Annotated, Any

from fastapi import Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from app.api.gate import Gate
from app.services.pictures import Drawn

Side = Annotated[int | None, Query(ge=16, le=8192, description="The longer side, at most, in pixels.")]

PICTURE_ROUTE: dict[str, Any] = {"response_class": Response, "responses": {200: {"content": {"image/*": {}}}}}


def picture_response(drawn: Drawn) -> Response:
    """`X-Um-Per-Px` is the picture's own scale, where known, so that two can be shown at the same size."""
    headers = {"X-Um-Per-Px": f"{drawn.um_per_px:.6g}"} if drawn.um_per_px else None
    return Response(drawn.data, headers=headers, media_type=drawn.media_type)


async def revalidated_picture(
    request: Request, gate: Gate, fingerprint: Callable[[], str], draw: Callable[[], Drawn]
) -> Response:
    """Spares decoding a capture for a picture that the browser holds already."""
    tag = f'"{await run_in_threadpool(fingerprint)}"'
    is_held = request.headers.get("if-none-match") == tag
    response = Response(status_code=304) if is_held else picture_response(await gate.run(draw))
    response.headers.update({"ETag": tag, "Cache-Control": "private, no-cache"})
    return response
