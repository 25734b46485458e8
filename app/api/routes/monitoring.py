"""Metrics for Prometheus."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from fastapi import Response
from prometheus_client import REGISTRY, CollectorRegistry, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector

from app.api.guard import TheStore, guarded_router
from app.errors import Unavailable
from app.services.keys import Role
from app.services.status import Status, read_status

MEDIA_TYPE = "text/plain; version=0.0.4; charset=utf-8"

reads = guarded_router(Role.READ, "service")
reads.prefix = ""  # Prometheus looks at the root


@reads.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def metrics(store: TheStore) -> Response:
    """Requests to this server, and the state of the store. Any key may read it."""
    try:
        status = read_status(store)
    except Unavailable:
        status = None
    registry = CollectorRegistry()
    registry.register(_StoreGauges(status))
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:  # set by `frustule serve` for several workers
        MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    else:
        registry.register(REGISTRY)
    return Response(generate_latest(registry), media_type=MEDIA_TYPE)


@dataclass(frozen=True, eq=False)
class _StoreGauges:
    status: Status | None

    def collect(self) -> Iterator[Metric]:
        yield GaugeMetricFamily("frustule_database_up", "Whether it answers.", self.status is not None)
        if self.status:
            yield _gauge(
                "library_specimens", "Specimens in the search index.", "subject", self.status.library
            )
            yield _gauge("unfinished_jobs", "Jobs that are queued or running.", "kind", self.status.jobs)
            yield _gauge(
                "work_due", "Whether this background work is due or running.", "work", self.status.due
            )


def _gauge(name: str, meaning: str, label: str, values: dict[str, int]) -> Metric:
    gauge = GaugeMetricFamily(f"frustule_{name}", meaning, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge
