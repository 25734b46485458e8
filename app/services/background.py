"""Work that runs beside requests: jobs, and what the service does by itself, such as regrowing trees.

What is due is read from the database, so a restart resumes it. `supervisor` runs it.
To add a chore, write its two functions and list them in `CHORES`. To add a kind of job, list it in `QUEUES`.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from app.services import import_jobs, metrics, predictions, recompute
from app.services.experiments import report
from app.services.job_runs import Queue
from app.services.store import Store
from app.services.trees import active as trees


@dataclass(frozen=True)
class Chore:
    """`is_due` must be a cheap query. `step` does a bounded piece of the work, and commits it."""

    name: str
    is_due: Callable[[Connection], bool]
    step: Callable[[Store], None]
    waits_for_quiet: bool


# In order of precedence: there is no point in a tree on descriptors that are about to change.
CHORES = (
    Chore("recompute", recompute.is_due, recompute.step, waits_for_quiet=False),
    Chore("predictions", predictions.is_due, predictions.step, waits_for_quiet=False),
    Chore("metric", metrics.is_due, metrics.step, waits_for_quiet=True),
    Chore("tree", trees.is_due, trees.step, waits_for_quiet=True),
)

QUEUES = (
    Queue(import_jobs.KIND, import_jobs.run_import),
    Queue(report.KIND, report.run_evaluation),
)

# Lanes run side by side, so that an hour's evaluation holds up neither an import nor a tree.
LANES: dict[str, Sequence[Chore]] = {
    "upkeep": CHORES,
    **{queue.kind: [Chore(queue.kind, queue.is_due, queue.step, waits_for_quiet=False)] for queue in QUEUES},
}


def due_chores(store: Store, lane: str | None = None) -> list[Chore]:
    """Of one lane, or of all."""
    chores = LANES[lane] if lane else [chore for listed in LANES.values() for chore in listed]
    with store.database.connect() as connection:
        return [chore for chore in chores if chore.is_due(connection)]


def settle(store: Store) -> None:
    """Do all that is due, here and now."""
    while due := due_chores(store):
        due[0].step(store)
