"""`frustule keys`: works on the store itself, so it is also the way back in when every key is lost."""

from typing import Annotated, Literal

import typer

from app.cli.options import Data, opened_store

cli = typer.Typer(help="Make, list and revoke API keys.", no_args_is_help=True)


@cli.command("create")
def create(
    name: Annotated[str, typer.Argument(help="Who or what uses the key; it is recorded with each naming.")],
    role: Annotated[Literal["read", "write", "admin"], typer.Option()] = "write",
    data: Data = None,
) -> None:
    """Make a key and print it, this once."""
    from app.services.keys import Role, create_key

    with opened_store(data) as store:
        typer.echo(create_key(store, name, Role(role)).key)


@cli.command("list")
def list_(data: Data = None) -> None:
    """Show each key's id, role and name."""
    from app.services.keys import list_keys

    with opened_store(data) as store:
        for key in list_keys(store):
            state = f"revoked {key.revoked_at:%Y-%m-%d}" if key.revoked_at else "in force"
            typer.echo(f"{key.id:>4}  {key.role:<5}  {state:<18}  {key.name}")


@cli.command("revoke")
def revoke(key_id: Annotated[int, typer.Argument(metavar="ID", min=1, max=2**53)], data: Data = None) -> None:
    """Stop a key from working, at once and on every server."""
    from app.services.keys import revoke_key

    with opened_store(data) as store:
        revoke_key(store, key_id)
