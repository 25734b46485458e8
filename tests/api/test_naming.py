from datetime import UTC, datetime, timedelta

import pytest

from tests.support import blob, expect, refusal


def name(client, taxon, length=200):
    return client.add(blob(length), collection="shapes", taxon=taxon)["specimens"][0]


def test_spellings_of_a_name_are_one_taxon(client):
    client.general()
    spellings = ["Navicula Kützingii", "navicula  kützingii ", "NAVICULA\u00a0KU\u0308TZINGII\u200b"]
    named = [name(client, text, 100 + 20 * n) for n, text in enumerate(spellings)]
    assert {specimen["taxon"] for specimen in named} == {"Navicula Kützingii"}
    (taxon,) = client.read("/v1/taxa")["items"]
    assert (taxon["genus"], taxon["specimens"]) == ("Navicula", 3)


def test_any_label_stays_text(client):
    labels = ["Navicula <10 µm", "A/B complex", "=SUM(A1)", "50%_off", "bat", "'; DROP TABLE taxa; --"]
    for label in labels:
        assert expect(client.post("/v1/taxa", json={"name": label}), 201)["name"] == label
    for label in labels:
        assert [taxon["name"] for taxon in client.read("/v1/taxa", q=label)["items"]] == [label]
    assert len(client.read("/v1/taxa", q="%")["items"]) == 1

    first = client.read("/v1/taxa", limit=4)
    listed = first["items"] + client.read("/v1/taxa", after=first["next"])["items"]
    assert sorted(taxon["name"] for taxon in listed) == sorted(labels)


def test_codes_and_synonyms_find_their_taxon_and_no_other(client):
    client.general()
    new = {"name": "Ulnaria ulna", "code": "UULN", "synonyms": ["Synedra ulna"], "description": "Long."}
    taxon = expect(client.post("/v1/taxa", json=new), 201)
    assert name(client, "uuln")["taxon"] == name(client, "Synedra ulna", 120)["taxon"] == "Ulnaria ulna"
    assert "already" in refusal(client.post("/v1/taxa", json={"name": "synedra ulna"}), 409)
    assert "UULN" in refusal(client.post("/v1/taxa", json={"name": "Other", "code": "UULN"}), 409)
    assert len(client.read("/v1/taxa")["items"]) == 1

    route = f"/v1/taxa/{taxon['id']}"
    renamed = expect(client.patch(route, json={"name": "Fragilaria ulna", "code": None}))
    assert (renamed["genus"], renamed["code"], renamed["description"]) == ("Fragilaria", None, "Long.")
    expect(client.patch(route, json={"genus": "Araphid"}))
    assert expect(client.patch(route, json={"name": "Ulnaria ulna"}))["genus"] == "Araphid"
    assert "lower limit" in refusal(client.patch(route, json={"ranges": {"width_um": [9, 2]}}), 422)
    refusal(client.patch("/v1/taxa/99", json={}), 404)


def test_a_specimen_remembers_who_named_it_and_when(client):
    client.general()
    route = f"/v1/specimens/{name(client, 'Egg')['id']}"
    for naming in ({"taxon": "Plum", "doubt": "cf"}, {"taxon": "Plum", "doubt": "cf"}, {"taxon": None}):
        assert expect(client.patch(route, json=naming))["taxon"] == naming["taxon"]
    refusal(client.patch(route, json={}), 422)

    history = client.read(f"{route}/determinations")
    assert [(d["taxon"], d["doubt"]) for d in history] == [(None, None), ("Plum", "cf"), ("Egg", None)]
    assert history[0]["by"] == "admin"
    assert abs(datetime.now(UTC) - datetime.fromisoformat(history[0]["at"])) < timedelta(minutes=10)


def test_a_redrawn_specimen_keeps_its_id_and_name_and_is_searched_as_drawn(client):
    client.general()
    specimen = name(client, "Egg")
    route, drawn = f"/v1/specimens/{specimen['id']}", [[100, 60], [200, 60], [150, 100]]
    redrawn = expect(client.put(f"{route}/outline", json={"polygon": drawn}))
    assert (redrawn["id"], redrawn["taxon"], redrawn["outline"]) == (specimen["id"], "Egg", drawn)

    (match,) = client.find(blob(), collection="shapes", method="efd", polygon=str(drawn))["matches"]
    assert match["distance"] == pytest.approx(0, abs=1e-6)
    assert client.read(f"{route}/descriptors")["efd"] == redrawn["efd"]
    assert "give a point" in refusal(client.put(f"{route}/outline", json={}), 422)


def test_collections(client):
    assert client.read("/v1/collections") == [{"id": 1, "name": "default", "subject": "diatom"}]
    made = expect(client.post("/v1/collections", json={"name": "Pollen", "subject": "general"}), 201)
    refusal(client.post("/v1/collections", json={"name": " pollen"}), 409)
    assert "subject" in refusal(client.post("/v1/collections", json={"name": "x", "subject": "cat"}), 422)
    image = client.add(blob(), collection="POLLEN", taxon="Egg")
    client.settle()

    assert "images" in refusal(client.delete(f"/v1/collections/{made['id']}"), 409)
    expect(client.delete(f"/v1/images/{image['id']}"), 204)
    expect(client.delete(f"/v1/collections/{made['id']}"), 204)
    assert "Pollen" in refusal(client.submit("/v1/search", blob(), collection="Pollen"), 422)
    refusal(client.delete("/v1/collections/1"), 409)
