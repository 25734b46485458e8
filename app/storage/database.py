"""The store's database: connections, transactions, and locks between processes."""

import hashlib
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import orjson
from filelock import FileLock, Timeout
from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, func, make_url, select, update
from sqlalchemy.engine.interfaces import DBAPIConnection

from app.errors import Busy, StartupError, StoreUnavailable
from app.settings import Settings
from app.storage.tables import state

SQLITE_FILE = "frustule.db"
WAIT_SECONDS = 30  # for a connection or for the writer's turn; past this the caller hears "busy"
KEPT_LOG_BYTES = 64 * 2**20  # or the write-ahead log stays as large as the largest upload ever made it
# Each end notices in half a minute that the other's machine has gone. Its locks would else last two hours.
KEEPALIVES = {"keepalives_idle": 10, "keepalives_interval": 5, "keepalives_count": 4}

_REVISION = select(state.c.revision)


class Write:
    """One write transaction. Writers take turns, so what one reads holds until it commits."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._revision: int | None = None

    @property
    def revision(self) -> int:
        """The number with which this transaction stamps the rows that processes hold in memory."""
        return self._revision or self.announce()

    def announce(self) -> int:
        """Count the revision up, which makes every process look for changes before its next search."""
        advance = update(state).values(revision=state.c.revision + 1).returning(state.c.revision)
        revision: int = self.connection.execute(advance).scalar_one()
        self._revision = revision
        return revision


class Database:
    def __init__(self, settings: Settings) -> None:
        self._folder = settings.data.expanduser()
        url = settings.database_url
        self.engine = _postgresql(url.get_secret_value()) if url else _sqlite(self._folder)
        self._is_sqlite = url is None
        self._turn = threading.Lock()  # waiting writers queue here, and leave the connections to readers

    @property
    def location(self) -> str:
        """Where the store is, without a password."""
        url = self.engine.url
        host = url.host or url.query.get("host", "this machine")
        return str(url.database) if self._is_sqlite else f"PostgreSQL {url.database} on {host}"

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        """A connection on which each statement stands alone: one round trip a query."""
        try:
            with self.engine.connect() as connection:
                yield connection
        except (exc.OperationalError, exc.InterfaceError) as error:
            cause = str(error.orig).partition("\n")[0]
            raise StoreUnavailable(f"The database cannot be used just now: {cause}") from error
        except exc.TimeoutError as error:
            raise StoreUnavailable("Every database connection is in use.") from error

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A connection that sees the store as it was at one moment."""
        begin = "BEGIN" if self._is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
        with self._transaction(begin) as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Write]:
        """The store's one writer, until the block commits. Do slow work before, not inside.

        Taking turns is what makes revisions follow commit order, which a sequence would not.
        """
        if not self._turn.acquire(timeout=WAIT_SECONDS):
            raise Busy("Too many writes are waiting for the database.")
        try:
            with self.transaction() as connection:
                connection.execute(_REVISION.with_for_update())
                yield Write(connection)
        finally:
            self._turn.release()

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """A bare transaction, for migrations: `write` needs the tables to exist."""
        begin = "BEGIN IMMEDIATE" if self._is_sqlite else f"BEGIN; SET LOCAL lock_timeout = '{WAIT_SECONDS}s'"
        with self._transaction(begin) as connection:
            yield connection

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        # Both drivers run in autocommit, so BEGIN is ours to word; their commit and rollback still apply.
        with self.connect() as connection:
            connection.exec_driver_sql(begin)
            yield connection
            connection.commit()

    def revision(self) -> int:
        with self.connect() as connection:
            return read_revision(connection)

    @contextmanager
    def exclusive(self, name: str, *, wait: bool = True) -> Iterator[bool]:
        """Hold a named lock against every process on this store; yields whether it was won.

        The lock goes with its process, so a crash leaves nothing to clean up.
        """
        if self._is_sqlite:
            lock = FileLock(self._folder / f"{name}.lock", blocking=wait, mode=0o600)
            try:
                lock.acquire()
            except Timeout:
                yield False
                return
            try:
                yield True
            finally:
                lock.release()
            return
        number = int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], signed=True)
        take = func.pg_advisory_lock(number) if wait else func.pg_try_advisory_lock(number)
        with self.connect() as connection:
            connection.detach()  # closing it then ends the session, and the lock with it
            yield connection.scalar(select(take)) is not False


def read_revision(connection: Connection) -> int:
    revision: int = connection.execute(_REVISION).scalar_one()
    return revision


def _engine(url: URL, **options: Any) -> Engine:
    return create_engine(
        url,
        isolation_level="AUTOCOMMIT",
        pool_size=10,
        pool_timeout=WAIT_SECONDS,
        pool_use_lifo=True,
        hide_parameters=True,
        json_serializer=lambda value: orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode(),
        json_deserializer=orjson.loads,
        **options,
    )


def _postgresql(address: str) -> Engine:
    try:
        url = make_url(address)
    except (exc.ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres"):
        raise StartupError(
            "FRUSTULE_DATABASE_URL must look like postgresql://user:password@host/name. "
            "Unset it to use a SQLite file."
        )
    options = {"connect_timeout": 10, **KEEPALIVES}
    engine = _engine(url.set(drivername="postgresql+psycopg"), connect_args=options)

    @event.listens_for(engine, "connect")
    def configure(connection: DBAPIConnection, _: object) -> None:
        settings = [f"SET tcp_{name} = {value}" for name, value in KEEPALIVES.items()]
        connection.cursor().execute("; ".join([*settings, "SET tcp_user_timeout = '60s'"]))

    return engine


def _sqlite(folder: Path) -> Engine:
    path = folder.absolute() / SQLITE_FILE
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():  # opening and closing a file in use would drop SQLite's locks on it
            path.touch(mode=0o600)  # SQLite gives its side files the same mode
    except OSError as error:
        raise StartupError(
            f"The store cannot be kept in {folder}: {error.strerror}. Choose another folder with --data."
        ) from error
    engine = _engine(URL.create("sqlite", database=str(path)), connect_args={"timeout": WAIT_SECONDS})

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        connection.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON; "
            f"PRAGMA journal_size_limit={KEPT_LOG_BYTES}"
        )

    return engine
