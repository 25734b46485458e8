"""Text that people type: what is accepted, and when two spellings are the same name."""

import unicodedata
from typing import Annotated

from pydantic import AfterValidator, StringConstraints

from app.errors import InvalidInput
from app.formats.text import one_line

MAX_NAME_LENGTH = 250


def storable(text: str) -> str:
    """The text without what no database holds: NUL, and the bytes of a file name that are not UTF-8."""
    return text.encode(errors="replace").decode().replace("\0", "")


def tidy(text: str) -> str:
    return one_line(storable(text))


def name_key(name: str) -> str:
    """Equal for names that differ only in spacing or letter case."""
    return unicodedata.normalize("NFKC", tidy(name)).casefold()


def checked_name(text: str, what: str = "A name") -> str:
    name = tidy(text)
    if not name:
        raise InvalidInput(f"{what} cannot be blank.")
    if max(len(name), len(name_key(name))) > MAX_NAME_LENGTH:
        raise InvalidInput(f"{what} can have {MAX_NAME_LENGTH} characters at most.")
    return name


Name = Annotated[str, StringConstraints(min_length=1, max_length=MAX_NAME_LENGTH)]
Prose = Annotated[str, StringConstraints(max_length=20_000), AfterValidator(storable)]
