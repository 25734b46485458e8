"""Routes for named scales."""

from pydantic import Field

from app.api.forms import Body
from app.api.guard import TheStore, guarded_router
from app.services import calibrations
from app.services.calibrations import Calibration, UmPerPx
from app.services.keys import Role
from app.services.names import Name
from app.services.paging import RowId

reads = guarded_router(Role.READ, "calibrations")
writes = guarded_router(Role.WRITE, "calibrations")


class NewCalibration(Body):
    name: Name = Field(examples=["100× oil"])
    um_per_px: UmPerPx = Field(examples=[0.0345])


@reads.get("/calibrations")
def list_calibrations(store: TheStore) -> list[Calibration]:
    return calibrations.list_calibrations(store)


@writes.post("/calibrations", status_code=201)
def create_calibration(new: NewCalibration, store: TheStore) -> Calibration:
    """Uploads and searches can then give its name as `calibration`."""
    return calibrations.create_calibration(store, new.name, new.um_per_px)


@writes.delete("/calibrations/{calibration_id}", status_code=204)
def delete_calibration(calibration_id: RowId, store: TheStore) -> None:
    """Images keep the scale that they were given."""
    calibrations.delete_calibration(store, calibration_id)
