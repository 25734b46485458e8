"""Routes for trees."""

from app.api.guard import guarded_router
from app.services.keys import Role

reads = guarded_router(Role.READ, "trees")
writes = guarded_router(Role.WRITE, "trees")
