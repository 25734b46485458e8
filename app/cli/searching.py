"""`frustule search`: a client of a running service."""

import json
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from app.cli.options import printable
from app.errors import InvalidInput, StartupError

if TYPE_CHECKING:
    import httpx

OUTLINE_SUFFIXES = {".chc", ".tps", ".roi", ".zip"}
LOOPBACK = {"127.0.0.1", "localhost", "::1"}
TIMEOUT_SECONDS = 300
TRIES = 5
COLUMNS = ("file", "specimen", "taxon", "probability", "verdict", "length", "runner-up")

Answer = dict[str, Any]


def search(
    files: Annotated[
        list[Path],
        typer.Argument(
            exists=True, dir_okay=False, help="Images, or outlines: .chc, .tps, .roi, RoiSet.zip."
        ),
    ],
    url: Annotated[str, typer.Option(envvar="FRUSTULE_URL", help="The service.")] = "http://127.0.0.1:8000",
    collection: Annotated[str | None, typer.Option(metavar="NAME")] = None,
    method: Annotated[Literal["best", "shape", "efd"] | None, typer.Option()] = None,
    k: Annotated[int | None, typer.Option("-k", help="How many matches the JSON lists.")] = None,
    um_per_px: Annotated[float | None, typer.Option(help="Overrules the scale in the files.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the service's whole answers.")] = False,
) -> None:
    """Ask a running service, with the key in FRUSTULE_KEY. Exits with 1 if any file was refused."""
    given = {"collection": collection, "method": method, "k": k, "um_per_px": um_per_px}
    fields = {name: value for name, value in given.items() if value is not None}
    with _connect(url) as client:
        answers = [{"file": str(path), **_ask(client, path, fields)} for path in files]
    if as_json:
        typer.echo(json.dumps(answers))
    else:
        _print_table(answers)
    complaints = [complaint for answer in answers for complaint in _complaints(answer)]
    for complaint in complaints:
        typer.echo(printable(complaint), err=True)
    raise typer.Exit(1 if complaints else 0)


def _connect(url: str) -> "httpx.Client":
    import httpx

    # No option takes the key: other users of a machine can read a command's arguments.
    key = (os.environ.get("FRUSTULE_KEY") or os.environ.get("FRUSTULE_ADMIN_KEY") or "").strip()
    if not (key and key.isascii() and key.isprintable()):
        raise StartupError("Set FRUSTULE_KEY to a key. `frustule keys create NAME --role read` makes one.")
    try:
        address = httpx.URL(url)
    except httpx.InvalidURL as error:
        raise InvalidInput(f"--url: {error}.") from None
    return httpx.Client(
        base_url=address,
        headers={"Authorization": f"Bearer {key}"},
        timeout=TIMEOUT_SECONDS,
        trust_env=address.host not in LOOPBACK,  # a proxy has no business with a local key
    )


def _ask(client: "httpx.Client", path: Path, fields: dict[str, Any]) -> Answer:
    import httpx

    route = "/v1/search/outlines" if path.suffix.lower() in OUTLINE_SUFFIXES else "/v1/search"
    try:
        for remaining in reversed(range(TRIES)):
            with path.open("rb") as file:
                response = client.post(route, files={"file": ("query", file)}, data=fields)
            if response.status_code != 503 or not remaining:
                break
            time.sleep(int(response.headers.get("retry-after", 1)))
        answer: Answer = response.json()
    except httpx.TransportError as error:
        raise StartupError(
            f"No answer from {client.base_url} ({error}). Start the service or give --url."
        ) from None
    except ValueError:
        return {"error": f"{client.base_url} did not answer as Frustule does (HTTP {response.status_code})."}
    except OSError as error:
        return {"error": f"It cannot be read: {error.strerror}."}
    if response.status_code == 401:
        raise StartupError(f"FRUSTULE_KEY: {answer.get('detail')}")
    return answer if response.is_success else {"error": answer.get("detail", response.reason_phrase)}


def _complaints(answer: Answer) -> Iterator[str]:
    if "error" in answer:
        yield f"Refused {answer['file']}: {answer['error']}"
    for refusal in answer.get("refusals", ()):
        yield f"Refused {refusal['name']} in {answer['file']}: {refusal['cause']}"


def _print_table(answers: list[Answer]) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    table = Table(*(Column(name, overflow="fold") for name in COLUMNS), box=None, pad_edge=False)
    for answer in answers:
        for row in _rows(answer):
            table.add_row(*(Text(printable(cell)) for cell in (answer["file"], *row)))
    console = Console()
    if not console.is_terminal:
        console.width = 10_000  # a line for each specimen, for grep
    console.print(table)


def _rows(answer: Answer) -> Iterator[tuple[str, ...]]:
    results = answer.get("specimens", answer.get("outlines"))
    if results == []:
        yield "", "(nothing found)"
    for number, result in enumerate(results or (), 1):
        name, sizes = result.get("name", str(number)), result["measurements"]
        length = f"{sizes['length_um']:.1f} µm" if sizes["length_um"] else f"{sizes['length_px']:.0f} px"
        if not result["candidates"]:
            yield name, "(empty library)", "", result["verdict"], length
            continue
        first, *others = result["candidates"]
        runner_up = f"{others[0]['taxon']} ({others[0]['probability']:.0%})" if others else ""
        yield name, first["taxon"], f"{first['probability']:.0%}", result["verdict"], length, runner_up
