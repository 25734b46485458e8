"""Samples of plain shapes, for the tests of reviewing and counting."""

from sqlalchemy import insert, select

from app.storage.tables import predictions, specimen_details, specimens
from tests.support import blobs, expect

EGG, ROD = (30, 42), (10, 60)


def stocked_sample(client):
    """The route of an empty sample whose library knows an Egg and a Rod."""
    client.general()
    for taxon, axes in (("Egg", EGG), ("Rod", ROD)):
        client.add(blobs(((150, 80), axes)), collection="shapes", taxon=taxon)
    sample = expect(client.post("/v1/samples", json={"name": "Slide", "collection": "shapes"}), 201)
    return f"/v1/samples/{sample['id']}"


def capture(client, route, *shapes):
    data = blobs(*(((55 + 95 * place, 80), axes) for place, axes in enumerate(shapes)))
    return expect(client.submit(f"{route}/captures", data), 201)


def valves(client, route, **filters):
    return client.read(f"{route}/specimens", limit=1000, **filters)["items"]


def decide(client, specimen_ids, **naming):
    decisions = [{"specimen_id": specimen_id, **naming} for specimen_id in specimen_ids]
    return expect(client.post("/v1/reviews", json={"decisions": decisions}), 201)


def multiply(store, specimen_id, copies):
    """The ids of new copies of a sample's specimen: far quicker than analysing as many."""
    with store.database.write() as write:
        execute = write.connection.execute
        row = execute(select(specimens).filter_by(id=specimen_id)).one()._asdict()
        del row["id"]
        ids = execute(insert(specimens).returning(specimens.c.id), [row] * copies).scalars().all()
        for table in (specimen_details, predictions):
            row = execute(select(table).filter_by(specimen_id=specimen_id)).one()._asdict()
            execute(insert(table), [row | {"specimen_id": new} for new in ids])
    return sorted(ids)
