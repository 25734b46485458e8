"""What the library suggests for the specimens of samples.

A prediction is made once and kept, so that a sample does not shift under the person who reviews it. It is
made again when the specimen changes, or on request. Requests make their own; the rest is a background chore.
"""

from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, bindparam, exists, select, true, update

from app.services.filters import find_scope
from app.services.records import NO_PREDICTION
from app.services.samples import STATUS, sample_row
from app.services.search import SearchOptions, identify
from app.services.specimens import get_specimen
from app.services.store import Store
from app.services.views import Specimen
from app.storage.tables import collections, images, predictions, specimen_details, specimens, taxa
from app.vision.specimens import PIPELINE_VERSION

SPECIMENS_PER_STEP = 200

_OPTIONS = SearchOptions(k=1)
_DUE = (
    select(
        specimens, *specimen_details.c["features", "quality", "flags"], collections.c.name.label("collection")
    )
    .select_from(predictions.join(specimens).join(specimen_details).join(collections))
    .where(predictions.c.due == true())
    .limit(SPECIMENS_PER_STEP)
)
# Ranking happens outside the write, so a specimen that changed meanwhile stays due.
_KEEP = update(predictions).where(
    predictions.c.specimen_id == bindparam("ranked"),
    exists().where(specimens.c.id == predictions.c.specimen_id, specimens.c.revision == bindparam("seen")),
)


def is_due(connection: Connection) -> bool:
    return connection.scalar(_DUE.with_only_columns(predictions.c.specimen_id).limit(1)) is not None


def step(store: Store) -> None:
    _predict_some(store, true())


def predict_image(store: Store, image_id: int) -> None:
    """Make the predictions that are due in one image. Outside a sample there are none."""
    while _predict_some(store, specimens.c.image_id == image_id):
        pass


def with_prediction(store: Store, changed: Specimen) -> Specimen:
    predict_image(store, changed.image_id)
    return get_specimen(store, changed.id)


def predict_again(store: Store, sample_id: int) -> None:
    """Rank a sample's open specimens against the library as it is now."""
    own = specimens.c.image_id.in_(select(images.c.id).filter_by(sample_id=sample_id))
    with store.database.write() as write:
        sample_row(write.connection, sample_id)
        still_open = select(specimens.c.id).where(own, STATUS == "open")
        write.connection.execute(
            update(predictions).where(predictions.c.specimen_id.in_(still_open)).values(due=True)
        )
    while _predict_some(store, own):
        pass


def _predict_some(store: Store, among: ColumnElement[bool]) -> bool:
    """Whether more may be due."""
    with store.database.connect() as connection:
        rows = connection.execute(_DUE.where(among)).all()
    if not rows:
        return False
    made = [_predict(store, row) | {"due": False, "ranked": row.id, "seen": row.revision} for row in rows]
    with store.database.write() as write:
        merged_meanwhile = select(taxa.c.id, taxa.c.merged_into_id).where(
            taxa.c.id.in_({each["taxon_id"] for each in made} - {None}), taxa.c.merged_into_id.is_not(None)
        )
        heirs = dict(write.connection.execute(merged_meanwhile).all())
        write.connection.execute(
            _KEEP, [each | {"taxon_id": heirs.get(each["taxon_id"], each["taxon_id"])} for each in made]
        )
    return len(rows) == SPECIMENS_PER_STEP


def _predict(store: Store, specimen: Row[Any]) -> dict[str, Any]:
    if specimen.pipeline_version != PIPELINE_VERSION:  # recomputing it will make it due again
        return NO_PREDICTION
    scope = find_scope(store, specimen.collection, _OPTIONS, without=specimen.id)
    answer = identify(dict(specimen._mapping), scope, _OPTIONS)
    if not answer.candidates:
        return NO_PREDICTION
    best = answer.candidates[0]
    return {
        "taxon_id": best.taxon_id,
        "probability": best.probability,
        "verdict": answer.verdict,
        "library_revision": scope.collection.library_revision,
    }
