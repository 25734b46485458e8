"""What the routes that answer with a picture share."""

from typing import Annotated, Any

from fastapi import Query, Response

from app.services.pictures import Drawn

Side = Annotated[int | None, Query(ge=16, le=8192, description="The longer side, at most, in pixels.")]

PICTURE_ROUTE: dict[str, Any] = {"response_class": Response, "responses": {200: {"content": {"image/*": {}}}}}


def picture_response(drawn: Drawn) -> Response:
    """`X-Um-Per-Px` is the picture's own scale, where known, so that two can be shown at the same size."""
    headers = {"X-Um-Per-Px": f"{drawn.um_per_px:.6g}"} if drawn.um_per_px else None
    return Response(drawn.data, headers=headers, media_type=drawn.media_type)
