"""`frustule evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.options import Data, opened_store
from app.errors import InvalidInput

if TYPE_CHECKING:
    from app.services.experiments.evaluation import Evaluation


def evaluate(
    collection: Annotated[str, typer.Option(metavar="NAME")] = "default",
    output: Annotated[
        Path, typer.Option(metavar="FILE", dir_okay=False, help="The HTML report. The JSON goes beside it.")
    ] = Path("evaluation.html"),
    queries: Annotated[
        int | None, typer.Option(help="Specimens to distort; a second or so each. [default: 50]")
    ] = None,
    seed: Annotated[int, typer.Option(help="Another seed draws other samples.")] = 0,
    data: Data = None,
) -> None:
    """Check a library, and run the papers' experiments on it."""
    from pydantic import ValidationError
    from rich.console import Console
    from rich.progress import Progress

    from app.services.experiments import evaluation, report

    try:
        given = {"collection": collection, "seed": seed} | ({} if queries is None else {"queries": queries})
        options = evaluation.EvaluationOptions.model_validate(given)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InvalidInput(f"--{fault['loc'][0]}: {fault['msg']}.") from None
    if output.suffix.lower() not in (".html", ".htm"):
        raise InvalidInput(f"--output names the HTML report, so it should end in .html: {output}")
    if not output.parent.is_dir():
        raise InvalidInput(f"There is no folder {output.parent} to write the report in.")
    with opened_store(data) as store, Progress(console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("Reading the library")
        results = evaluation.evaluate(
            store,
            options,
            lambda done, total, stage: bar.update(task, completed=done, total=total, description=stage),
        )
        files = {
            output: report.report_html(store, results),
            output.with_suffix(".json"): report.report_json(results),
        }
    _summarise(results)
    for path, content in files.items():
        try:
            path.write_bytes(content)
        except OSError as error:
            raise InvalidInput(f"{path} cannot be written: {error.strerror}.") from None
        typer.echo(f"Wrote {path}")


def _summarise(results: "Evaluation") -> None:
    from app.services.documents import render

    typer.echo(render("summary.txt", **vars(results)))
