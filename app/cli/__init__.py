"""The `frustule` command. Each command imports what it needs when it runs, so that --help is instant."""

import os
import sys

import typer

from app.cli import backups, evaluating, importing, keys, searching, serving
from app.errors import FrustuleError

cli = typer.Typer(
    help="Identify diatoms from microscope captures.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
cli.command("serve")(serving.serve)
cli.command("demo")(serving.demo)
cli.command("link")(serving.link)
cli.command("import")(importing.import_images)
cli.command("import-taxa")(importing.import_taxa)
cli.command("search")(searching.search)
cli.command("export")(backups.export)
cli.command("restore")(backups.restore)
cli.command("evaluate")(evaluating.evaluate)
cli.add_typer(keys.cli, name="keys")


def main() -> None:
    # Requests and files are spread over the cores; thread pools inside NumPy would only fight them.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(variable, "1")
    try:
        cli(prog_name="frustule")
    except FrustuleError as error:
        sys.exit(f"frustule: {error}")
