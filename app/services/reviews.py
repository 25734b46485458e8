"""People's word on specimens: confirming, correcting and rejecting them, their history, and undo."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator
from sqlalchemy import Connection, Row, Select, func, insert, select, update

from app.errors import Conflict, InvalidInput, NotFound
from app.services.names import Name
from app.services.paging import RowId
from app.services.records import Action, Statement, record
from app.services.samples import STATUS, sample_row
from app.services.specimens import make_main_subject
from app.services.store import Store
from app.services.taxa import find_or_add_taxon, find_taxon
from app.services.views import Doubt, specimen_row
from app.storage.database import Write
from app.storage.tables import determinations, images, predictions, reviews, specimens, taxa

MAX_DECISIONS = 20_000


class Naming(BaseModel):
    """A taxon, or a rejection, or a null taxon to open the specimen again."""

    model_config = ConfigDict(extra="forbid")

    taxon: Name | None = Field(default=None, examples=["Navicula radiosa"])
    doubt: Doubt | None = Field(default=None, description="Keeps it out of the library.", examples=[None])
    rejected: bool = Field(default=False, description="It is no valve, or is not to be counted.")

    @model_validator(mode="after")
    def _says_one_thing(self) -> Self:
        if not self.rejected and "taxon" not in self.model_fields_set:
            raise ValueError("give a taxon, or rejected; a null taxon takes the name back")
        if self.rejected and self.taxon:
            raise ValueError("a rejected specimen has no taxon")
        if self.doubt and not self.taxon:
            raise ValueError("a doubt needs the taxon that is doubted")
        return self


class Decision(Naming):
    specimen_id: RowId


@dataclass(frozen=True)
class Review:
    """Decisions that were made together. `specimen_ids` are those that it changed."""

    id: int
    by: str
    at: datetime
    specimen_ids: list[int]


@dataclass(frozen=True)
class Determination:
    """What a person said of a specimen. `picked` took its image's unassigned name; `restored` is an undo."""

    action: Action
    taxon: str | None
    doubt: Doubt | None
    rejected: bool
    review_id: int | None
    by: str
    at: datetime


_STANDING: Select[Any] = select(
    *specimens.c["id", "taxon_id", "doubt", "rejected"],
    predictions.c.taxon_id.label("predicted_id"),
    images.c.unassigned_taxon_id,
).select_from(specimens.join(images).outerjoin(predictions))
# Specimens whose image has a name waiting, once for each taxon that has been merged into that name.
_AWAITED: Select[Any] = (
    select(*specimens.c["id", "image_id"], taxa.c.id.label("taxon_id"))
    .select_from(specimens.join(images))
    .join(taxa, images.c.unassigned_taxon_id.in_([taxa.c.id, taxa.c.merged_into_id]))
    .where(images.c.unassigned_taxon_id.is_not(None))
    .order_by(specimens.c.id)
)


def review(store: Store, decisions: Sequence[Decision], by: str) -> Review:
    """All of the decisions, or none."""
    ids = [decision.specimen_id for decision in decisions]
    if len(set(ids)) < len(ids):
        raise InvalidInput("A review can decide on each specimen once only.")
    with store.database.write() as write:
        standing = {row.id: row for row in write.connection.execute(_STANDING.where(specimens.c.id.in_(ids)))}
        if missing := set(ids) - standing.keys():
            raise NotFound(f"There is no specimen {min(missing)}.")
        id_of = cache(lambda name: find_or_add_taxon(write, name) if name else None)
        statements = []
        for decision in decisions:
            specimen, taxon_id = standing[decision.specimen_id], id_of(decision.taxon)
            said = (taxon_id, decision.doubt, decision.rejected)
            picks = taxon_id and taxon_id == specimen.unassigned_taxon_id
            if picks or said != (specimen.taxon_id, specimen.doubt, specimen.rejected):
                statements.append(Statement(specimen.id, _action(specimen, *said), *said))
        return _sign(write, statements, by)


def confirm_predictions(
    store: Store, sample_id: int, min_probability: float, taxon: str | None, by: str
) -> Review:
    """Accept the predictions of a sample's open specimens that are at least this sure."""
    query = _STANDING.where(
        images.c.sample_id == sample_id, STATUS == "open", predictions.c.probability >= min_probability
    )
    with store.database.write() as write:
        sample_row(write.connection, sample_id)
        if taxon:
            if (taxon_id := find_taxon(write.connection, taxon)) is None:
                raise InvalidInput(f"There is no taxon named '{taxon}'.")
            query = query.where(predictions.c.taxon_id == taxon_id)
        rows = write.connection.execute(query.order_by(specimens.c.id))
        return _sign(write, [Statement(row.id, "confirmed", row.predicted_id) for row in rows], by)


def undo(store: Store, review_id: int, by: str) -> Review:
    """Put back what held before a review. That is a review too, so undoing it redoes the first."""
    earlier = determinations.alias()
    previous = (
        select(func.max(earlier.c.id))
        .where(earlier.c.specimen_id == determinations.c.specimen_id, earlier.c.id < determinations.c.id)
        .correlate(determinations)
        .scalar_subquery()
    )
    before, said = determinations.alias(), func.coalesce(taxa.c.merged_into_id, taxa.c.id)
    query = (
        select(
            *specimens.c["id", "image_id"],
            *before.c["taxon_id", "doubt", "rejected"],
            determinations.c.action,
            said.label("said_id"),
            (
                specimens.c.taxon_id.is_distinct_from(said)
                | specimens.c.doubt.is_distinct_from(determinations.c.doubt)
                | (specimens.c.rejected != determinations.c.rejected)
            ).label("overtaken"),
        )
        .select_from(determinations.join(specimens))
        .outerjoin(taxa, taxa.c.id == determinations.c.taxon_id)
        .outerjoin(before, before.c.id == previous)
        .where(determinations.c.review_id == review_id)
        .order_by(determinations.c.id)
    )
    with store.database.write() as write:
        if not write.connection.scalar(select(reviews.c.id).filter_by(id=review_id)):
            raise NotFound(f"There is no review {review_id}.")
        rows = write.connection.execute(query).all()
        if overtaken := next((row for row in rows if row.overtaken), None):
            latest = _history(write.connection, overtaken.id)[0]
            raise Conflict(f"Nothing was undone: '{latest.by}' has changed specimen {overtaken.id} since.")
        restored = [
            Statement(row.id, "restored", row.taxon_id, row.doubt, bool(row.rejected)) for row in rows
        ]
        undone = _sign(write, restored, by)
        for row in rows:
            if row.action == "picked":
                waiting = update(images).filter_by(id=row.image_id).values(unassigned_taxon_id=row.said_id)
                write.connection.execute(waiting)
        return undone


def specimen_history(store: Store, specimen_id: int) -> list[Determination]:
    """Every determination, the one in force first."""
    with store.database.read() as connection:
        specimen_row(connection, specimen_id)
        return _history(connection, specimen_id)


def _history(connection: Connection, specimen_id: int) -> list[Determination]:
    said = determinations.c["doubt", "rejected", "review_id", "created_by", "created_at"]
    query = (
        select(determinations.c.action, taxa.c.name, *said)
        .select_from(determinations.outerjoin(taxa))
        .where(determinations.c.specimen_id == specimen_id)
        .order_by(determinations.c.id.desc())
    )
    return [Determination(*row) for row in connection.execute(query)]


def _action(specimen: Row[Any], taxon_id: int | None, doubt: Doubt | None, rejected: bool) -> Action:
    if taxon_id is None:
        return "rejected" if rejected else "reopened"
    held = specimen.taxon_id or specimen.predicted_id
    if held is None:
        return "named"
    return "confirmed" if taxon_id == held and not doubt else "corrected"


def _sign(write: Write, statements: Sequence[Statement], by: str) -> Review:
    signed = write.connection.execute(insert(reviews).values(created_by=by).returning(reviews)).one()
    record(write, _with_picks(write, statements), by, signed.id)
    return Review(signed.id, by, signed.created_at, [said.specimen_id for said in statements])


def _with_picks(write: Write, statements: Sequence[Statement]) -> list[Statement]:
    """The first specimen that is given the name that waits on its image becomes that image's subject."""
    by_id = {said.specimen_id: said for said in statements}
    settled = set()
    for row in write.connection.execute(_AWAITED.where(specimens.c.id.in_(by_id))).all():
        if by_id[row.id].taxon_id == row.taxon_id and row.image_id not in settled:
            settled.add(row.image_id)
            make_main_subject(write, row)
            by_id[row.id] = replace(by_id[row.id], action="picked")
    return list(by_id.values())
