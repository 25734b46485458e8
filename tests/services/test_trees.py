import time

from sqlalchemy import func, select

from app.services.trees.active import VERSIONS_KEPT
from app.storage.tables import trees
from tests.support import blob, expect, serving


def tree(client, width=30):
    return client.find(blob(200, width), collection="shapes")["tree"]


def settled(client):
    return client.read("/health")["settled"]


def test_a_tree_is_stale_from_a_change_until_it_regrows(client):
    rod = client.add(blob(200, 30), collection=client.general(), taxon="Rod")
    assert (tree(client), settled(client)) == (None, False)
    client.settle()
    assert (tree(client, 120)["taxon"], tree(client)["stale"], settled(client)) == ("Rod", False, True)

    client.add(blob(200, 70), collection="shapes")
    assert (tree(client)["stale"], settled(client)) == (False, True)  # unnamed, so not in the library
    egg = client.add(blob(200, 120), collection="shapes", taxon="Egg")
    assert (tree(client)["stale"], settled(client)) == (True, False)
    client.settle()
    assert (tree(client, 120)["taxon"], tree(client)["taxon"], tree(client)["stale"]) == ("Egg", "Rod", False)
    assert [likely["taxon"] for likely in tree(client)["likely"]] == ["Rod", "Egg"]

    for image in (rod, egg):
        expect(client.delete(f"/v1/images/{image['id']}"), 204)
        client.settle()
    assert (tree(client), settled(client)) == (None, True)
    with client.store.database.connect() as connection:
        assert connection.scalar(select(func.count()).select_from(trees)) == VERSIONS_KEPT


def test_a_restarted_server_regrows_the_tree_by_itself(settings):
    with serving(settings) as client:
        client.add(blob(200, 30), collection=client.general(), taxon="Rod")
    with serving(settings, background=True) as client:
        deadline = time.monotonic() + 180
        while not settled(client) and time.monotonic() < deadline:
            time.sleep(0.3)
        assert (tree(client)["taxon"], tree(client)["stale"]) == ("Rod", False)
