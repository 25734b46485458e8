"""Routes for evaluations."""

from app.api.guard import guarded_router
from app.services.keys import Role

reads = guarded_router(Role.READ, "evaluations")
writes = guarded_router(Role.WRITE, "evaluations")
