"""An import job's report. A file is stored together with its line, so none is counted twice."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

from sqlalchemy import insert

from app.formats.import_plan import ImportPlan
from app.services.importing import Outcome
from app.services.job_runs import Run
from app.services.names import storable
from app.storage.database import Write
from app.storage.job_tables import imported_files

Status = Literal["accepted", "already_there", "refused", "skipped", "unlisted"]


@dataclass
class Report:
    run: Run
    tally: dict[str, int]
    done: int

    @classmethod
    def resume(cls, run: Run, plan: ImportPlan) -> "Report":
        """From where the last attempt left it."""
        return cls(run, run.job.result or _begin(run, plan), run.job.done)

    def add(self, write: Write, outcomes: Sequence[Outcome]) -> None:
        lines, tally, done = [], self.tally.copy(), self.done + len(outcomes)
        for outcome in outcomes:
            item, stored = outcome.item, outcome.stored
            image_id = stored.image_id if stored else None
            lines.append(_line(self.run, item.path, outcome.status, item.row, outcome.cause, image_id))
            tally[outcome.status] += 1
            tally["unassigned"] += bool(stored and stored.is_unassigned)
        write.connection.execute(insert(imported_files), lines)
        self.run.record(write, done=done, result=tally)
        self.tally, self.done = tally, done


def _begin(run: Run, plan: ImportPlan) -> dict[str, int]:
    """Account for all that needs no decoding."""
    lines = [
        *(_line(run, refusal.name, "refused", refusal.row, refusal.cause) for refusal in plan.refusals),
        *(_line(run, path, "skipped") for path in plan.skipped),
        *(_line(run, path, "unlisted") for path in plan.unlisted),
    ]
    tally = dict.fromkeys([*get_args(Status), "unassigned"], 0)
    for line in lines:
        tally[line["status"]] += 1
    with run.store.database.write() as write:
        run.record(write, done=0, total=len(plan.items), result=tally)
        if lines:
            write.connection.execute(insert(imported_files), lines)
    return tally


def _line(
    run: Run,
    file: str,
    status: Status,
    row: int | None = None,
    cause: str | None = None,
    image_id: int | None = None,
) -> dict[str, Any]:
    text = {"file": storable(file), "cause": cause and storable(cause)}
    return {"job_id": run.job.id, "row": row, "status": status, "image_id": image_id, **text}
