"""What the routes that answer with a picture share."""

from typing import Annotated, Any

from fastapi import Query, Request, Response

from app.api.gate import Gate
from app.services.drawn import Drawn
from app.services.pictures import SpecimenPicture, draw_picture
from app.services.store import Store

Side = Annotated[int | None, Query(ge=16, le=8192, description="The longer side, at most, in pixels.")]

PICTURE_ROUTE: dict[str, Any] = {"response_class": Response, "responses": {200: {"content": {"image/*": {}}}}}


def picture_response(drawn: Drawn) -> Response:
    """`X-Um-Per-Px` is the picture's own scale, where known, so that two can be shown at the same size."""
    headers = {"X-Um-Per-Px": f"{drawn.um_per_px:.6g}"} if drawn.um_per_px else None
    return Response(drawn.data, headers=headers, media_type=drawn.media_type)


async def revalidated_picture(
    request: Request, store: Store, gate: Gate, wanted: SpecimenPicture
) -> Response:
    """A picture that the browser or this process holds already waits for no core."""
    tag = f'"{wanted.key}"'
    if request.headers.get("if-none-match") == tag:
        response = Response(status_code=304)
    else:
        drawn = store.pictures.get(wanted.key) or await gate.run(lambda: draw_picture(store, wanted))
        response = picture_response(drawn)
    response.headers.update({"ETag": tag, "Cache-Control": "private, no-cache"})
    return response
