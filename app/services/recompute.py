"""After an upgrade, describe every image again from its original, keeping what people named or drew.

One image is one transaction, and each image records its version, so the work resumes wherever it stopped.
"""

import logging
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, select, update

from app.errors import FrustuleError, NotFound
from app.science.overlap import pair_outlines
from app.services.analysis import Columns, describe, describe_again
from app.services.images import Original, get_original
from app.services.outlining import unchanged
from app.services.records import add_specimen, remove_specimens, update_specimen
from app.services.store import Store
from app.storage.tables import determinations, images
from app.vision.specimens import PIPELINE_VERSION

IMAGES_PER_STEP = 50
UNMATCHED = "unmatched"

log = logging.getLogger(__name__)

# The order keeps the planner on the index, also when there is nothing to find.
_OUTDATED = (
    select(images.c.id)
    .where(images.c.pipeline_version < PIPELINE_VERSION)
    .order_by(images.c.pipeline_version)
)


@dataclass(frozen=True)
class Plan:
    kept: list[tuple[Row[Any], Columns]]
    added: list[Columns]
    dropped: list[Row[Any]]


def is_due(connection: Connection) -> bool:
    return connection.scalar(_OUTDATED.limit(1)) is not None


def retry_failures(store: Store) -> None:
    """Makes the images that failed due again. The cause, such as too little memory, may have gone."""
    failed = (images.c.problem.is_not(None), images.c.pipeline_version == PIPELINE_VERSION)
    with store.database.connect() as connection:
        image_ids = connection.scalars(select(images.c.id).where(*failed)).all()
    if image_ids:
        with store.database.write() as write:
            write.connection.execute(
                update(images).where(*failed).values(pipeline_version=PIPELINE_VERSION - 1)
            )


def step(store: Store) -> None:
    with store.database.connect() as connection:
        image_ids = connection.scalars(_OUTDATED.limit(IMAGES_PER_STEP)).all()
    for image_id in image_ids:
        try:
            recompute_image(store, get_original(store, image_id))
        except NotFound:
            continue  # deleted meanwhile


def recompute_image(store: Store, original: Original) -> None:
    image, problem = original.image, None
    determined = select(determinations.c.specimen_id).where(
        determinations.c.specimen_id.in_([row.id for row in original.specimens])
    )
    with store.database.connect() as connection:
        with_history = set(connection.scalars(determined))
    try:
        plan = _plan(store, original, with_history)
    except Exception as error:  # one bad image must not hold up the rest for ever
        log.exception("Image %d could not be recomputed.", image.id)
        cause = str(error) if isinstance(error, FrustuleError) else "The service's log has the cause."
        plan, problem = Plan([], [], []), f"Left out of searches: it could not be described again. {cause}"
    with store.database.write() as write:
        if not unchanged(write, original):
            return  # still outdated, so the next step takes it up again
        remove_specimens(write, plan.dropped)
        for row, columns in plan.kept:
            update_specimen(write, row, columns)
        first_free = max((row.position for row in original.specimens), default=-1) + 1
        for position, columns in enumerate(plan.added, first_free):
            add_specimen(write, image.id, image.collection_id, position, columns)
        done = {"pipeline_version": PIPELINE_VERSION, "problem": problem}
        write.connection.execute(update(images).filter_by(id=image.id), done)


def _plan(store: Store, original: Original, with_history: set[int]) -> Plan:
    image, pixels = original.image, original.pixels_to_describe()
    subject = image.subject
    found = describe(pixels, subject, image.um_per_px, image.hint, store.networks).specimens
    partners = pair_outlines([row.outline for row in original.specimens], [new["outline"] for new in found])
    kept, dropped = [], []
    for place, row in enumerate(original.specimens):
        if place in partners and not row.hint:
            kept.append((row, found[partners[place]]))
        elif row.hint or row.id in with_history:
            columns = describe_again(pixels, row, subject, image.um_per_px, store.networks)
            flags = columns["flags"] if row.hint else sorted({*columns["flags"], UNMATCHED})
            kept.append((row, {**columns, "flags": flags}))
        else:
            dropped.append(row)
    # With a hint, the one object found is the one that the kept outline stands for.
    spare = [] if image.hint and kept else found
    return Plan(kept, [new for place, new in enumerate(spare) if place not in partners.values()], dropped)
