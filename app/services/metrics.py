"""Each `general` collection's metric, fitted again when its library changes."""

import numpy as np
from sqlalchemy import Connection, delete, insert, or_, select

from app.science.fusion import appearance_of
from app.science.metric import fit_metric
from app.services.store import Store
from app.storage.projection import metric_to_bytes
from app.storage.tables import IN_LIBRARY, collections, metrics, specimens
from app.vision.specimens import PIPELINE_VERSION

# The newest specimens. More would cost time and barely change the fit.
MAX_FITTED_SPECIMENS = 20_000

_DUE = (
    select(collections.c.id, collections.c.library_revision)
    .outerjoin(metrics)
    .where(collections.c.subject == "general", collections.c.library_revision > 0)
    .where(
        or_(
            metrics.c.id.is_(None),
            metrics.c.library_revision < collections.c.library_revision,
            metrics.c.pipeline_version < PIPELINE_VERSION,
        )
    )
    .order_by(metrics.c.id.nulls_first())
    .limit(1)
)


def is_due(connection: Connection) -> bool:
    return connection.execute(_DUE).first() is not None


def step(store: Store) -> None:
    with store.database.read() as connection:
        if (collection := connection.execute(_DUE).first()) is None:
            return
        rows = connection.execute(
            select(specimens.c.embedding, specimens.c.taxon_id)
            .where(specimens.c.collection_id == collection.id, IN_LIBRARY)
            .where(specimens.c.pipeline_version == PIPELINE_VERSION)
            .order_by(specimens.c.id.desc())
            .limit(MAX_FITTED_SPECIMENS)
        ).all()
    vectors, labels = [appearance_of(row.embedding) for row in rows], [row.taxon_id for row in rows]
    metric = fit_metric(np.array(vectors, np.float32), np.array(labels))
    with store.database.write() as write:
        if not write.connection.execute(_DUE.where(collections.c.id == collection.id)).first():
            return  # the collection was deleted meanwhile
        write.connection.execute(delete(metrics).filter_by(collection_id=collection.id))
        write.connection.execute(
            insert(metrics).values(
                collection_id=collection.id,
                library_revision=collection.library_revision,
                pipeline_version=PIPELINE_VERSION,
                body=metric and metric_to_bytes(metric),
            )
        )
        write.announce()
