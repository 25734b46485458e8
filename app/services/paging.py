"""Keyset paging: the last page of a listing costs what the first does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import Column, Connection, Row, Select

Item = TypeVar("Item")
RowId = Annotated[int, Field(ge=1, le=2**53)]


class Paging(BaseModel):
    model_config = ConfigDict(extra="forbid")

    after: RowId | None = Field(default=None, description="The `next` of the page before.")
    limit: int = Field(default=100, ge=1, le=1000)


@dataclass(frozen=True)
class Page(Generic[Item]):
    """Part of a listing. Pass `next` as `after` to go on; it is null on the last page."""

    items: list[Item]
    next: int | None


def fetch_page(
    connection: Connection,
    query: Select[Any],
    paging: Paging,
    present: Callable[[Sequence[Row[Any]]], list[Item]],
    order: Column[Any],
) -> Page[Item]:
    """One page of `query`, sorted by the unique column `order`. The cursor is always a row's id."""
    if paging.after is not None:
        table = order.table
        cursor = table.select().with_only_columns(order).where(table.c.id == paging.after).correlate(None)
        query = query.where(order > (paging.after if order.primary_key else cursor.scalar_subquery()))
    rows = connection.execute(query.order_by(order).limit(paging.limit + 1)).all()
    shown = rows[: paging.limit]
    return Page(present(shown), shown[-1].id if len(rows) > len(shown) else None)
