"""Routes for counts."""

from app.api.guard import guarded_router
from app.services.keys import Role

reads = guarded_router(Role.READ, "counts")
writes = guarded_router(Role.WRITE, "counts")
