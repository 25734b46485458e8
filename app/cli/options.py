"""What several commands share."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from app.services.store import Store

Data = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The folder of the SQLite store. [default: ~/.frustule]"),
]


@contextmanager
def opened_store(data: Path | None) -> Iterator["Store"]:
    from app.services.store import Store
    from app.settings import load_settings

    with closing(Store.open(load_settings(data=data))) as store:
        yield store


def printable(text: str) -> str:
    """Names are users' text, and must not steer the terminal."""
    return "".join(character if character.isprintable() else "?" for character in text)
