import numpy as np
from sqlalchemy import select

from app.science.fusion import FORM_WEIGHTS, fused_vector, under_metric
from app.science.metric import Metric
from app.storage.index import Index
from app.storage.projection import Projection, metric_to_bytes
from app.storage.tables import metrics
from tests.support import blobs


def ellipse(slenderness, size):
    return blobs(((150, 80), (size, round(size / slenderness))))


def test_a_general_library_gets_a_metric_and_new_specimens_count_before_the_next_fit(client):
    collection = client.general()
    for slenderness in (1.2, 2, 4):
        for size in range(48, 72, 3):
            client.add(ellipse(slenderness, size), taxon=f"one to {slenderness}", collection=collection)
    before = client.find(ellipse(2, 80), collection=collection)
    client.settle()
    with client.store.database.connect() as connection:
        assert connection.scalar(select(metrics.c.body)) is not None
    after = client.find(ellipse(2, 80), collection=collection)
    assert after["candidates"][0]["taxon"] == "one to 2"
    assert after["matches"][0]["distance"] != before["matches"][0]["distance"]

    added = client.add(ellipse(9, 120), taxon="needle", collection=collection)
    match = client.find(ellipse(9, 120), collection=collection)["matches"][0]
    assert (match["image_id"], round(match["similarity"])) == (added["id"], 100)
    assert client.read("/health")["settled"] is False


def test_a_projection_follows_its_index_through_growth_and_compaction():
    random, form = np.random.default_rng(0), dict.fromkeys(FORM_WEIGHTS, 1.0)
    metric = Metric(np.zeros(6, np.float32), random.normal(size=(6, 3)).astype(np.float32))
    vectors = np.array([fused_vector(random.normal(size=6), form) for _ in range(12)])
    projection, ids = Projection(1, metric_to_bytes(metric)), np.arange(12)
    first = Index().extended({"id": ids[:8], "embedding": vectors[:8]})
    grown = first.extended({"id": ids[8:], "embedding": vectors[8:]})
    for index in (first, grown, first, grown.without(ids[:6]).cleared()):
        embeddings, rows = index.vectors["embedding"], np.arange(len(index))
        assert (projection.of(embeddings)[rows] == under_metric(embeddings[rows], metric)).all()
        assert projection.of(embeddings).blocks[0] is projection.of(embeddings).blocks[0]
