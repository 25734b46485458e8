"""`frustule serve`, `frustule demo` and `frustule link`."""

import gc
import os
import socket
from contextlib import ExitStack, closing
from importlib import import_module
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from app.cli.options import Data, opened_store
from app.errors import StartupError

if TYPE_CHECKING:
    from app.services.store import Store
    from app.settings import Settings

Host = Annotated[str, typer.Option(help="The address to listen on; 0.0.0.0 opens it to the network.")]
Port = Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")]
Workers = Annotated[int, typer.Option(min=1, help="Server processes. Each holds the search index.")]
Unattended = Annotated[
    bool,
    typer.Option("--unattended", envvar="FRUSTULE_UNATTENDED", help="Print no key or link, as for a log."),
]
Url = Annotated[str, typer.Option(envvar="FRUSTULE_URL", help="The service, as a browser reaches it.")]

APPLICATION = "app.api.application"
LOOPBACK = "127.0.0.1"
SHUTDOWN_SECONDS = 20


def serve(
    data: Data = None,
    host: Host = LOOPBACK,
    port: Port = 8000,
    workers: Workers = 1,
    unattended: Unattended = False,
) -> None:
    """Run the service."""
    _check_free(host, port)
    _load_application()
    with opened_store(data) as store:
        typer.echo(f"Store:   {store.database.location}")
        if unattended:
            typer.echo("Open:    `frustule link` prints a link that signs you in.")
        else:
            _print_link(store, _address(host, port), "`frustule link` prints another.")
    _run(store.settings, host, port, workers)


def demo(data: Data = None, host: Host = LOOPBACK, port: Port = 8000) -> None:
    """Run the service on a small synthetic library, in a store of its own."""
    from app.services.demo import demo_settings, fill_demo
    from app.services.store import Store
    from app.settings import load_settings

    _check_free(host, port)
    settings, key = demo_settings(load_settings(data=data))
    with closing(Store.open(settings)) as store:
        typer.echo(f"Store:   {store.database.location} (synthetic valves, apart from your own library)")
        query = fill_demo(store)
        _print_link(store, _address(host, port), "After that, sign in with the key.")
    typer.echo(f"Key:     {key}")
    search = f"{_address(host, port)}/v1/search"
    typer.echo(f'Try:     curl -H "Authorization: Bearer {key}" -F "file=@{query}" -F k=3 {search}')
    _run(settings, host, port, workers=1)


def link(data: Data = None, url: Url = f"http://{LOOPBACK}:8000") -> None:
    """Print a link that signs one browser in to the page, and an admin key if there was none."""
    with opened_store(data) as store:
        _print_link(store, url.rstrip("/"), "Run this again for another.")


def _print_link(store: "Store", address: str, afterwards: str) -> None:
    from app.services.keys import create_first_key
    from app.services.sessions import LINK_LIFE, create_link

    if first := create_first_key(store):
        typer.echo(f"Key:     {first.key}\n         This admin key is shown once. Keep it safe.")
    minutes = LINK_LIFE.seconds // 60
    reachable = address.replace("//0.0.0.0:", f"//{LOOPBACK}:").replace("//[::]:", "//[::1]:")
    # After the #, the secret is in no request line, and so in no access log.
    typer.echo(f"Open:    {reachable}/#/sign-in/{create_link(store)}")
    typer.echo(f"         It signs you in once, within {minutes} minutes. {afterwards}")


def _address(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _check_free(host: str, port: int) -> None:
    """Fail in one line, and before a key is printed for a server that never starts."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        raise StartupError(
            f"Cannot listen on {_address(host, port)}: {error.strerror}. Choose another --host or --port."
        ) from error


def _load_application() -> None:
    """What is imported stays for good, so the garbage collector need not walk it, now or during a request."""
    gc.disable()
    import_module(APPLICATION)
    gc.freeze()
    gc.enable()


def _run(settings: "Settings", host: str, port: int, workers: int) -> None:
    import uvicorn

    typer.echo(f"Address: {_address(host, port)}  (the API is described at /docs)")
    os.environ.update(settings.as_environment())  # how each worker process learns them
    with ExitStack() as stack:
        if workers > 1:  # they count in files there, so that any of them can report for all
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = stack.enter_context(
                TemporaryDirectory(prefix="frustule-")
            )
        uvicorn.run(
            f"{APPLICATION}:server_app",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            ws="none",
            server_header=False,
            forwarded_allow_ips="*",  # a proxy may be anywhere, and we take only the scheme from it
            timeout_graceful_shutdown=SHUTDOWN_SECONDS,
            timeout_worker_healthcheck=60,  # loading a large index keeps a worker from answering
        )
