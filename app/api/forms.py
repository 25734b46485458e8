"""The fields of the routes that take an image, and the JSON bodies that share them."""

from typing import Annotated, Any, Self

from fastapi import UploadFile
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema, model_validator
from pydantic_core import from_json

from app.api.multipart import Multipart
from app.science.arrays import Outline
from app.science.chain import outline_from_chain
from app.science.outline import validate_outline
from app.services.analysis import HintJson
from app.services.calibrations import UmPerPx, given_scale
from app.services.collections import DEFAULT
from app.services.names import Name
from app.services.scale import Scale
from app.services.search import SearchOptions
from app.services.store import Store

Coordinate = Annotated[float, Field(ge=-1e9, le=1e9, allow_inf_nan=False)]
Point = tuple[Coordinate, Coordinate]
Box = tuple[Coordinate, Coordinate, Coordinate, Coordinate]


class Body(BaseModel):
    """A misspelt field is refused, never ignored."""

    model_config = ConfigDict(extra="forbid")


class ScaleFields(Body):
    um_per_px: UmPerPx | None = Field(default=None, description="Overrules the scale in the file.")
    calibration: Name | None = Field(default=None, description="A named scale, in place of `um_per_px`.")

    def scale(self, store: Store) -> Scale | None:
        return given_scale(store, self.um_per_px, self.calibration)


class Contour(Body):
    outline: list[tuple[float, float]] | None = Field(default=None, description="It is closed for you.")
    chain: str | None = Field(default=None, description="Freeman digits, in place of `outline`.")

    @model_validator(mode="after")
    def _one_of_them(self) -> Self:
        if (self.outline is None) == (self.chain is None):
            raise ValueError("give either an outline or a chain")
        return self

    def points(self) -> Outline:
        return validate_outline(self.outline or []) if self.chain is None else outline_from_chain(self.chain)


class HintFields(Body):
    """Where the specimen is, in pixels of the upright original. One of the three at most."""

    point: Point | None = Field(default=None, description="x, y on the specimen.")
    box: Box | None = Field(default=None, description="Left, top, right, bottom round the specimen.")
    polygon: list[Point] | None = Field(default=None, description="[[x, y], …]: the outline itself.")

    @model_validator(mode="after")
    def _one_at_most(self) -> Self:
        if len(self.hint or ()) > 1:
            raise ValueError("give only one of point, box and polygon")
        return self

    @property
    def hint(self) -> HintJson | None:
        return self.model_dump(mode="json", include={"point", "box", "polygon"}, exclude_none=True) or None


class RequiredHint(HintFields):
    model_config = ConfigDict(json_schema_extra={"examples": [{"box": [120, 40, 310, 620]}]})

    @property
    def given_hint(self) -> HintJson:
        return self.hint or {}

    @model_validator(mode="after")
    def _one_at_least(self) -> Self:
        if self.hint is None:
            raise ValueError("give a point, a box or a polygon")
        return self


def _numbers(sent: Any) -> Any:
    """A form holds text: JSON, whose outer brackets may be left out."""
    try:
        parsed = from_json(f"[{sent}]")
    except ValueError:
        raise ValueError("should be numbers with commas between them, or a JSON list") from None
    return parsed[0] if len(parsed) == 1 else parsed


_AS_TEXT = BeforeValidator(_numbers)
_TEXT_SCHEMA = WithJsonSchema({"type": "string"})


File = Annotated[UploadFile, WithJsonSchema({"type": "string", "format": "binary"})]


class PictureForm(Body):
    file: File = Field(description="The image. Its content decides its format.")


class CaptureForm(ScaleFields, PictureForm):
    pass


class ImageFields(CaptureForm, HintFields):
    collection: Name = Field(default=DEFAULT, description="Its subject decides how the image is read.")
    point: Annotated[Point | None, _AS_TEXT, _TEXT_SCHEMA] = Field(None, description="`x,y` on the specimen.")
    box: Annotated[Box | None, _AS_TEXT, _TEXT_SCHEMA] = Field(None, description="`left,top,right,bottom`.")
    polygon: Annotated[list[Point] | None, _AS_TEXT, _TEXT_SCHEMA] = Field(
        None, description="`[[x,y],…]`: the outline itself."
    )


class UploadForm(ImageFields):
    taxon: Name | None = Field(default=None, description="Names the main subject, and only that.")


class SearchForm(SearchOptions, ImageFields):
    pass


PICTURE = Multipart(PictureForm)
CAPTURE = Multipart(CaptureForm)
UPLOAD = Multipart(UploadForm)
SEARCH = Multipart(SearchForm)
