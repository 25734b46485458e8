"""`frustule import` and `frustule import-taxa`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from app.cli.options import Data, opened_store, printable
from app.errors import InvalidInput

if TYPE_CHECKING:
    from app.formats.import_plan import ImportPlan
    from app.services.collections import Collection
    from app.services.importing import Import
    from app.services.store import Store
    from app.vision.specimens import Subject


def import_images(
    path: Annotated[Path, typer.Argument(exists=True, help="A folder or a zip.")],
    labels: Annotated[
        Path | None,
        typer.Option(
            metavar="SHEET",
            exists=True,
            dir_okay=False,
            help="CSV, TSV or xlsx with columns file, taxon and um_per_px. Without it, folders name taxa.",
        ),
    ] = None,
    collection: Annotated[str, typer.Option(metavar="NAME", help="Made if it does not exist.")] = "default",
    subject: Annotated[
        Literal["diatom", "general"] | None, typer.Option(help="Of a new collection. [default: diatom]")
    ] = None,
    um_per_px: Annotated[float | None, typer.Option(help="The scale, where the sheet gives none.")] = None,
    calibration: Annotated[str | None, typer.Option(metavar="NAME", help="A named scale, likewise.")] = None,
    data: Data = None,
) -> None:
    """Add a folder or zip of images to the library. Exits with 1 if any file was refused."""
    from app.formats.import_plan import plan_import
    from app.formats.sources import open_source
    from app.services.calibrations import given_scale
    from app.services.importing import Import

    with open_source(path) as source, opened_store(data) as store:
        plan = plan_import(source, labels.read_bytes() if labels else None)
        scale = given_scale(store, um_per_px, calibration)
        tally = _run(Import(store, source, _collection(store, collection, subject), "import", scale), plan)
    typer.echo(
        f"{tally['accepted']} accepted, {tally['already_there']} already there, {tally['refused']} refused, "
        f"{len(plan.skipped)} skipped (not images)."
    )
    if plan.unlisted:
        example = printable(plan.unlisted[0])
        typer.echo(f"{len(plan.unlisted)} left out because the sheet does not list them, such as {example}.")
    if tally["unassigned"]:
        typer.echo(
            f"{tally['unassigned']} wait for you to pick the named specimen: GET /v1/images?unassigned=true"
        )
    raise typer.Exit(1 if tally["refused"] else 0)


def _collection(store: "Store", name: str, subject: "Subject | None") -> "Collection":
    from app.services.collections import collection_named, create_collection

    try:
        with store.database.connect() as connection:
            found = collection_named(connection, name)
    except InvalidInput:
        found = create_collection(store, name, subject or "diatom")
        typer.echo(f"Made the collection '{found.name}', with the subject '{found.subject}'.")
    if subject and subject != found.subject:
        raise InvalidInput(
            f"The collection '{found.name}' has the subject '{found.subject}', not '{subject}'."
        )
    return found


def _run(job: "Import", plan: "ImportPlan") -> Counter[str]:
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)

    def report(name: str, row: int | None, cause: str | None) -> None:
        console.out(_refusal(name, row, cause), highlight=False)

    if unnamed := [item.path for item in plan.items if item.taxon is None]:
        console.out(
            f"{len(unnamed)} of {len(plan.items)} images get no taxon, such as {printable(unnamed[0])}, so "
            "no search will match them. A folder of its name, or a column `taxon` in --labels, gives one.",
            highlight=False,
        )
    for refusal in plan.refusals:
        report(refusal.name, refusal.row, refusal.cause)
    tally = Counter(refused=len(plan.refusals))
    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=console) as progress:
        for outcome in progress.track(job.run(plan.items), len(plan.items), description="Importing"):
            tally[outcome.status] += 1
            if outcome.stored is None:
                report(outcome.item.path, outcome.item.row, outcome.cause)
            elif outcome.stored.is_unassigned:
                tally["unassigned"] += 1
    return tally


def import_taxa(
    sheet: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="CSV, TSV or xlsx.")],
    data: Data = None,
) -> None:
    """Add taxa from a sheet, or fill in known ones. Exits with 1 if any row was refused."""
    from app.services import taxon_import

    with opened_store(data) as store:
        report = taxon_import.import_taxa(store, sheet.read_bytes())
    for refusal in report.refusals:
        typer.echo(_refusal(refusal.name, refusal.row, refusal.cause), err=True)
    typer.echo(
        f"{report.created} created, {report.updated} updated, {report.unchanged} unchanged, "
        f"{len(report.refusals)} refused."
    )
    if report.ignored_columns:
        typer.echo(f"Columns that were not used: {printable(', '.join(report.ignored_columns))}.")
    raise typer.Exit(1 if report.refusals else 0)


def _refusal(name: str, row: int | None, cause: str | None) -> str:
    return printable(f"Refused {name} (row {row}): {cause}" if row else f"Refused {name}: {cause}")
