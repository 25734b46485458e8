"""Reading a multipart form into a model.

FastAPI can do this itself, but inspects every field's annotation anew on each request, which costs more
than ranking a library of thousands.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, Generic, TypeVar

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ValidationError

from app.errors import InvalidInput

MEDIA_TYPE = "multipart/form-data"
MAX_FIELD_BYTES = 8 * 2**20  # room for the longest polygon
MAX_FIELDS = 1000

Form = TypeVar("Form", bound=BaseModel)


class Multipart(Generic[Form]):
    """`openapi` describes the form, for a route's `openapi_extra`."""

    def __init__(self, model: type[Form], max_files: int = 2) -> None:
        self._model, self._max_files = model, max_files
        schema = model.model_json_schema()
        required_first = sorted(schema["properties"], key=lambda name: name not in schema["required"])
        fields = schema["properties"] = {name: _plain(schema["properties"][name]) for name in required_first}
        self._repeatable = [name for name, field in fields.items() if field["type"] == "array"]
        body = {"schema": schema, "encoding": {name: {"explode": True} for name in self._repeatable}}
        self.openapi = {"requestBody": {"required": True, "content": {MEDIA_TYPE: body}}}

    @asynccontextmanager
    async def read(self, request: Request) -> AsyncIterator[Form]:
        """The form, whose file stays open within the block."""
        parsing = request.form(
            max_files=self._max_files, max_fields=MAX_FIELDS, max_part_size=MAX_FIELD_BYTES
        )
        async with parsing as sent:
            fields: dict[str, Any] = {}
            for name, value in sent.multi_items():
                # Browsers send the fields that were left empty, too.
                if not (value if isinstance(value, str) else value.filename or value.size):
                    continue
                if name in self._repeatable:
                    fields.setdefault(name, []).append(value)
                elif fields.setdefault(name, value) is not value:
                    raise InvalidInput(f"{name}: give it once only.")
            try:
                form = self._model.model_validate(fields)
            except ValidationError as error:
                faults = [{**fault, "loc": ("body", *fault["loc"])} for fault in error.errors()]
                raise RequestValidationError(faults) from None
            yield form


def _plain(field: dict[str, Any]) -> dict[str, Any]:
    """A form has no null. The empty example stops /docs from making up a value for an optional field."""
    if field.get("default", ...) is not None:
        return field
    kind: dict[str, Any] = field.get("anyOf", [{}])[0]
    rest = {name: value for name, value in field.items() if name not in ("anyOf", "default")}
    return rest | kind | {"example": ""}
