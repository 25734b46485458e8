"""The tables of the job queue."""

from sqlalchemy import BigInteger, Column, ForeignKey, Index, Integer, LargeBinary, Table, Text

from app.storage.columns import Id, Moment, now
from app.storage.tables import Json, metadata

jobs = Table(
    "jobs",
    metadata,
    Column("id", Id, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("state", Text, nullable=False),
    Column("parameters", Json, nullable=False),
    Column("stage", Text),
    Column("done", Integer, nullable=False, default=0),
    Column("total", Integer),
    Column("result", Json),
    Column("error", Text),
    # Counts the starts. Only the latest may write, so one that has lost its lock can do no harm.
    Column("attempt", Integer, nullable=False, default=0),
    Column("attempts_without_progress", Integer, nullable=False, default=0),
    Column("created_at", Moment, nullable=False, default=now),
    Column("created_by", Text, nullable=False),
    Column("started_at", Moment),
    Column("finished_at", Moment),
    Index(None, "state", "kind"),
    sqlite_autoincrement=True,
)

# What a job was given, until it ends, and what it made. Any server can read them here.
job_files = Table(
    "job_files",
    metadata,
    Column("id", Id, primary_key=True),
    Column("job_id", Id, ForeignKey("jobs.id", ondelete="CASCADE"), nullable=False, index=True),
    Column("role", Text, nullable=False),
    Column("name", Text, nullable=False),
    Column("size", BigInteger, nullable=False),
    sqlite_autoincrement=True,
)

job_file_chunks = Table(
    "job_file_chunks",
    metadata,
    Column("file_id", Id, ForeignKey("job_files.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

# What became of each file of an import. The image may have been deleted since.
imported_files = Table(
    "imported_files",
    metadata,
    Column("id", Id, primary_key=True),
    Column("job_id", Id, ForeignKey("jobs.id", ondelete="CASCADE"), nullable=False),
    Column("file", Text, nullable=False),
    Column("row", Integer),
    Column("status", Text, nullable=False),
    Column("cause", Text),
    Column("image_id", Id),
    Index(None, "job_id", "id"),
    sqlite_autoincrement=True,
)
