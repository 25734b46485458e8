"""The ASGI application."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from importlib.metadata import version

from fastapi import FastAPI
from fastapi.concurrency import run_in_threadpool
from fastapi_offline import FastAPIOffline

from app.api.gate import Gate
from app.api.page import add_page
from app.api.problems import answer_errors_as_problems
from app.api.routes import (
    calibrations,
    collections,
    counts,
    evaluations,
    exports,
    health,
    images,
    imports,
    jobs,
    keys,
    monitoring,
    outlines,
    samples,
    search,
    specimens,
    taxa,
    trees,
)
from app.api.watch import Watch
from app.services.logs import start_logging
from app.services.recompute import retry_failures
from app.services.search import warm_up
from app.services.store import Store
from app.services.supervisor import Supervisor
from app.settings import Settings, load_settings

DESCRIPTION = """Identify diatoms from microscope captures.

Press **Authorize** and paste your key. Add named images with `POST /v1/images`, then post a capture to
`POST /v1/search`. Coordinates are pixels of the upright original: x to the right, y down, and (0, 0) at the
centre of the first pixel. Errors are RFC 9457 problem documents."""

SLOW_AT_ONCE = 2

# Routes are matched in this order, so the busiest comes first.
ROUTERS = (
    search.reads,
    health.router,
    images.writes,
    images.reads,
    specimens.reads,
    specimens.writes,
    taxa.reads,
    taxa.writes,
    collections.reads,
    collections.writes,
    calibrations.reads,
    calibrations.writes,
    samples.reads,
    samples.writes,
    counts.reads,
    counts.writes,
    trees.reads,
    trees.writes,
    evaluations.reads,
    evaluations.writes,
    outlines.reads,
    outlines.writes,
    imports.reads,
    imports.writes,
    exports.reads,
    jobs.reads,
    jobs.writes,
    keys.admin,
    monitoring.reads,
)


def server_app() -> FastAPI:
    """What each server process runs."""
    settings = load_settings()
    start_logging(settings)
    return create_app(settings)


def create_app(settings: Settings, *, background: bool = True) -> FastAPI:
    """Without `background`, due work waits for `services.background.settle` or for another server."""

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with closing(await run_in_threadpool(Store.open, settings)) as store:
            await run_in_threadpool(retry_failures, store)
            await run_in_threadpool(warm_up, store)
            app.state.store = store
            app.state.gate = Gate(store.analysts.capacity, settings.max_waiting)
            app.state.slow_gate = Gate(SLOW_AT_ONCE, settings.max_waiting)
            supervisor = Supervisor(store)
            if background:
                supervisor.start()
            yield
            if background:
                await run_in_threadpool(supervisor.stop)

    app = FastAPIOffline(
        title="Frustule",
        version=version("frustule"),
        description=DESCRIPTION,
        lifespan=lifespan,
        redoc_url=None,
        static_url="/docs/assets",
        swagger_ui_parameters={"tryItOutEnabled": True, "validatorUrl": None},
        generate_unique_id_function=lambda route: route.name,
    )
    answer_errors_as_problems(app)
    app.add_middleware(Watch)
    for router in ROUTERS:
        app.include_router(router)
    add_page(app)
    return app
