"""Column types that read and write the same on PostgreSQL and SQLite."""

from datetime import UTC, datetime

import numpy as np
from sqlalchemy import BigInteger, DateTime, Dialect, Integer, LargeBinary, TypeDecorator

from app.science.arrays import Floats

# SQLite numbers rows itself only in a column declared INTEGER, which has 64 bits there.
Id = BigInteger().with_variant(Integer(), "sqlite")


def now() -> datetime:
    return datetime.now(UTC)


class Moment(TypeDecorator[datetime]):
    """A time in UTC. SQLite forgets the zone and PostgreSQL answers in the session's."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        if value is None:
            return None
        return value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)


class Array(TypeDecorator[Floats]):
    """Little-endian floats, row by row: a vector, or a table with a known number of columns."""

    impl = LargeBinary
    cache_ok = True

    def __init__(self, dtype: str = "<f4", columns: int | None = None) -> None:
        super().__init__()
        self.dtype = dtype
        self.columns = columns

    def process_bind_param(self, value: Floats | None, dialect: Dialect) -> bytes | None:
        return None if value is None else np.asarray(value, self.dtype).tobytes()

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> Floats | None:
        if value is None:
            return None
        numbers: Floats = np.frombuffer(value, self.dtype)
        return numbers.reshape(-1, self.columns) if self.columns else numbers
