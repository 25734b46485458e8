import numpy as np
import pytest
from sqlalchemy import update

from app.services import recompute
from app.storage.tables import collections, images, originals, specimen_details, specimens
from tests.support import blob, blobs, expect

ELSEWHERE = np.array([[5.0, 5], [40, 5], [40, 25], [5, 25]])


def change(client, statement):
    with client.store.database.write() as write:
        write.connection.execute(statement)


def age(client):
    """Make the store one that an older pipeline wrote, with vectors of another length."""
    with client.store.database.write() as write:
        old = {"pipeline_version": 0, "embedding": np.ones(3), "revision": write.revision}
        write.connection.execute(update(specimens).values(old))
        write.connection.execute(update(images).values(pipeline_version=0))
        write.connection.execute(update(collections).values(library_revision=write.revision))


def move(client, specimen, outline):
    change(client, update(specimen_details).filter_by(specimen_id=specimen["id"]).values(outline=outline))


def test_old_vectors_are_never_compared_and_the_recompute_resumes(client, monkeypatch):
    client.general()
    stored = [client.add(blob(200, w), collection="shapes", taxon=f"Egg {w}") for w in (30, 60, 90, 120)]
    before = client.find(blob(), collection="shapes")
    age(client)
    during = client.find(blob(), collection="shapes")
    assert (during["matches"], during["coverage"], client.read("/health")["settled"]) == ([], 0, False)

    monkeypatch.setattr(recompute, "IMAGES_PER_STEP", 1)
    recompute.step(client.store)
    during = client.read(f"/v1/specimens/{stored[3]['specimens'][0]['id']}/similar")
    assert (len(during["matches"]), during["coverage"]) == (1, 0.25)

    client.settle()
    after = client.find(blob(), collection="shapes")
    assert (after["matches"], after["coverage"], after["tree"]["stale"]) == (before["matches"], 1, False)
    assert client.read("/v1/images")["items"] == stored


def test_a_name_follows_its_object_or_keeps_its_outline(client):
    three = blobs(((150, 80), (45, 30)), ((50, 80), (35, 20)), ((250, 80), (35, 20)))
    image = client.add(three, collection=client.general())
    followed, lost, unnamed = image["specimens"]
    for specimen, taxon in ((followed, "Egg"), (lost, "Plum")):
        expect(client.patch(f"/v1/specimens/{specimen['id']}", json={"taxon": taxon}))
    move(client, followed, np.array(followed["outline"]) + 3)
    move(client, lost, ELSEWHERE)
    move(client, unnamed, ELSEWHERE + 120)
    age(client)
    client.settle()

    first, second, *new = client.read(f"/v1/images/{image['id']}")["specimens"]
    assert (first["id"], first["taxon"], first["outline"]) == (followed["id"], "Egg", followed["outline"])
    assert (second["id"], second["taxon"], second["outline"]) == (lost["id"], "Plum", ELSEWHERE.tolist())
    assert (first["flags"], second["flags"]) == ([], ["unmatched"])
    assert [(s["taxon"], s["outline"]) for s in new] == [(None, s["outline"]) for s in (lost, unnamed)]


@pytest.mark.parametrize("on_upload", [True, False])
def test_a_drawn_outline_stays_and_is_not_doubled(client, on_upload):
    drawn = [[50, 80], [100, 52], [200, 52], [250, 80], [200, 108], [100, 108]]
    image = client.add(blob(), collection=client.general(), polygon=str(drawn) if on_upload else "")
    if not on_upload:
        expect(client.put(f"/v1/specimens/{image['specimens'][0]['id']}/outline", json={"polygon": drawn}))
    before = client.read(f"/v1/images/{image['id']}")
    age(client)
    client.settle()
    assert client.read(f"/v1/images/{image['id']}") == before
    assert [specimen["outline"] for specimen in before["specimens"]] == [drawn]


def test_a_name_given_during_the_recompute_is_not_lost(client):
    image = client.add(blob(), collection=client.general())
    specimen = image["specimens"][0]
    move(client, specimen, ELSEWHERE)
    age(client)
    read_earlier = recompute.get_original(client.store, image["id"])
    expect(client.patch(f"/v1/specimens/{specimen['id']}", json={"taxon": "Egg"}))
    recompute.recompute_image(client.store, read_earlier)
    assert not client.read("/health")["settled"]
    client.settle()
    assert client.read(f"/v1/specimens/{specimen['id']}")["taxon"] == "Egg"


def test_an_image_that_cannot_be_recomputed_says_so_and_holds_up_nothing(client):
    bad = client.add(blob(200, 30), collection=client.general(), taxon="Rod")
    client.add(blob(200, 90), collection="shapes", taxon="Egg")
    change(client, update(originals).filter_by(sha256=bad["sha256"]).values(data=b"rotten"))
    age(client)
    client.settle()
    result, bad = client.find(blob(), collection="shapes"), client.read(f"/v1/images/{bad['id']}")
    assert ([match["taxon"] for match in result["matches"]], result["coverage"]) == (["Egg"], 0.5)
    assert "could not be described again" in bad["notice"]
    assert bad["specimens"][0]["taxon"] == "Rod"

    change(client, update(originals).filter_by(sha256=bad["sha256"]).values(data=blob(200, 30)))
    recompute.retry_failures(client.store)
    client.settle()
    assert client.find(blob(), collection="shapes")["coverage"] == 1
    assert client.read(f"/v1/images/{bad['id']}")["notice"] is None
