"""The one route of the API that needs no key."""

import logging
from dataclasses import dataclass

from fastapi import APIRouter

from app.api.guard import TheStore
from app.api.problems import PROBLEM_RESPONSES
from app.errors import StoreUnavailable, Unavailable
from app.services.background import due_chores

log = logging.getLogger(__name__)
router = APIRouter(tags=["service"], responses={"503": PROBLEM_RESPONSES["503"]})


@dataclass(frozen=True)
class Health:
    """`settled` is true when no background work is due or running."""

    settled: bool


@router.get("/health")
def health(store: TheStore) -> Health:
    """Answers 200 once searches can be served."""
    try:
        return Health(settled=not due_chores(store))
    except StoreUnavailable as error:  # its cause names the database's host and user, and this route is open
        log.warning("%s", error)
        raise Unavailable("The database cannot be used just now. The service's log has the cause.") from error
