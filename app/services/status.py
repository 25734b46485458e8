"""Figures about the store that are cheap enough to read every few seconds, at any size."""

from dataclasses import dataclass

import numpy as np
from sqlalchemy import func, select

from app.services.background import LANES, QUEUES, due_chores
from app.services.jobs import UNFINISHED
from app.services.store import Store
from app.storage.job_tables import jobs


@dataclass(frozen=True)
class Status:
    library: dict[str, int]  # by subject
    jobs: dict[str, int]  # unfinished, by kind
    due: dict[str, int]  # 0 or 1, by chore


def read_status(store: Store) -> Status:
    indexes, due = store.mirror.current().indexes, due_chores(store)
    with store.database.connect() as connection:
        waiting = connection.execute(
            select(jobs.c.kind, func.count()).where(UNFINISHED).group_by(jobs.c.kind)
        )
        by_kind = {queue.kind: 0 for queue in QUEUES} | dict(waiting.all())
    return Status(
        library={subject: int(np.count_nonzero(index.live)) for subject, index in indexes.items()},
        jobs=by_kind,
        due={chore.name: int(chore in due) for lane in LANES.values() for chore in lane},
    )
