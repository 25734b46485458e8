"""Self-contained documents, filled in from `templates/`. Users' text is escaped in HTML and SVG."""

from functools import cache
from typing import TYPE_CHECKING, Any

from app.formats.text import NOT_IN_XML

if TYPE_CHECKING:
    from jinja2 import Environment


def render(template: str, **values: Any) -> str:
    return NOT_IN_XML.sub("", _environment().get_template(template).render(values))


def percent(rate: float | None, digits: int = 0) -> str:
    return "–" if rate is None else f"{rate:.{digits}%}"


def counted(number: int, one: str, several: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else several or one + 's'}"


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

    environment = Environment(
        loader=PackageLoader("app.services"),
        autoescape=select_autoescape(["html", "svg"]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": percent, "counted": counted}
    return environment
