"""The database. Importing any part declares every table, so that `tables.metadata` is always whole."""

from app.storage import job_tables, tables

__all__ = ["job_tables", "tables"]
