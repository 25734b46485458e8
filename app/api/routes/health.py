"""The one route of the API that needs no key."""

from dataclasses import dataclass

from fastapi import APIRouter

from app.api.guard import TheStore
from app.api.problems import PROBLEM_RESPONSES, keeping_the_cause_private
from app.services.background import due_chores

router = APIRouter(tags=["service"], responses={"503": PROBLEM_RESPONSES["503"]})


@dataclass(frozen=True)
class Health:
    """`settled` is true when no background work is due or running."""

    settled: bool


@router.get("/health")
def health(store: TheStore) -> Health:
    """Answers 200 once searches can be served."""
    with keeping_the_cause_private():
        return Health(settled=not due_chores(store))
