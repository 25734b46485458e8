"""Named scales, such as "100× oil", that save typing µm per pixel."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field
from sqlalchemy import delete, insert, select

from app.errors import Conflict, InvalidInput, NotFound
from app.services.names import checked_name, name_key
from app.services.scale import MAX_UM_PER_PX, MIN_UM_PER_PX, Scale
from app.services.store import Store
from app.storage.tables import calibrations

UmPerPx = Annotated[float, Field(ge=MIN_UM_PER_PX, le=MAX_UM_PER_PX, allow_inf_nan=False)]


@dataclass(frozen=True)
class Calibration:
    id: int
    name: str
    um_per_px: float


def given_scale(store: Store, um_per_px: float | None, calibration: str | None = None) -> Scale | None:
    """The scale that a person gave, as a number or by name."""
    if calibration is None:
        return None if um_per_px is None else Scale(um_per_px, "typed")
    if um_per_px is not None:
        raise InvalidInput("Give either um_per_px or calibration, not both.")
    with store.database.connect() as connection:
        row = connection.execute(select(calibrations).filter_by(key=name_key(calibration))).first()
    if row is None:
        raise InvalidInput(f"There is no calibration named '{calibration}'.")
    return Scale(row.um_per_px, f"calibration: {row.name}")


def create_calibration(store: Store, name: str, um_per_px: float) -> Calibration:
    name = checked_name(name, "A calibration's name")
    with store.database.write() as write:
        if write.connection.scalar(select(calibrations.c.id).filter_by(key=name_key(name))):
            raise Conflict(f"A calibration named '{name}' exists already.")
        added = insert(calibrations).values(name=name, key=name_key(name), um_per_px=um_per_px)
        return Calibration(
            write.connection.execute(added.returning(calibrations.c.id)).scalar_one(), name, um_per_px
        )


def list_calibrations(store: Store) -> list[Calibration]:
    with store.database.connect() as connection:
        rows = connection.execute(select(calibrations).order_by(calibrations.c.key))
        return [Calibration(row.id, row.name, row.um_per_px) for row in rows]


def delete_calibration(store: Store, calibration_id: int) -> None:
    """Images keep the scale that they were given."""
    with store.database.write() as write:
        if not write.connection.execute(delete(calibrations).filter_by(id=calibration_id)).rowcount:
            raise NotFound(f"There is no calibration {calibration_id}.")
