"""Routes for samples."""

from app.api.guard import guarded_router
from app.services.keys import Role

reads = guarded_router(Role.READ, "samples")
writes = guarded_router(Role.WRITE, "samples")
