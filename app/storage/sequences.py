"""The counters behind ids. They outlive deleted rows, so that an id never comes to mean something else."""

from sqlalchemy import Connection, Table, func, select, text


def last_id(connection: Connection, table: Table) -> int | None:
    """The highest id that the table has ever given, or None if it gives none."""
    if "id" not in table.c:
        return None
    if connection.dialect.name == "sqlite":
        query = text("SELECT seq FROM sqlite_sequence WHERE name = :name")
    else:
        query = text("SELECT pg_sequence_last_value(pg_get_serial_sequence(:name, 'id')::regclass)")
    last: int | None = connection.scalar(query, {"name": table.name})
    return last


def continue_after(connection: Connection, table: Table, last: int | None) -> None:
    if not last:
        return
    if connection.dialect.name == "sqlite":
        values = {"name": table.name, "last": last}
        connection.execute(text("DELETE FROM sqlite_sequence WHERE name = :name"), values)
        connection.execute(text("INSERT INTO sqlite_sequence (name, seq) VALUES (:name, :last)"), values)
    else:
        connection.execute(select(func.setval(func.pg_get_serial_sequence(table.name, "id"), last)))
