import numpy as np
import pytest

from app.formats.images import encode_png
from app.science.elliptic import raw_efd
from app.vision.synthetic import Valve, draw
from tests.support import blob, blobs, expect, refusal, serving, valve

METHODS = ["best", "shape", "efd"]
WIDTHS = {
    "Rod thin": 16,
    "Rod stout": 30,
    "Bean a": 46,
    "Egg a": 64,
    "Plum a": 84,
    "Moon a": 110,
    "Sun a": 140,
}


@pytest.fixture
def library(client):
    """One ellipse for each taxon, 100 µm long."""
    client.general()
    return {
        taxon: client.add(blob(200, width), collection="shapes", taxon=taxon, um_per_px=0.5)["specimens"][0]
        for taxon, width in WIDTHS.items()
    }


def names(result):
    return [match["taxon"] for match in result["matches"]]


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_a_valve_cut_by_the_edge_gets_candidates_but_no_verdict(client):
    stub = encode_png(draw([Valve("naviculoid", 40, 9, 12, (90, 150), 10)], size=(500, 300)).pixels)
    client.add(valve("round", 1), taxon="Synthetica round")
    client.add(stub, taxon="Synthetica stub")
    assert client.find(valve("round", 1))["verdict"] == "species"
    result = client.find(stub)
    assert (result["candidates"][0]["taxon"], result["verdict"]) == ("Synthetica stub", "unknown")

    sample = expect(client.post("/v1/samples", json={"name": "Ditch"}), 201)["id"]
    capture = expect(client.submit(f"/v1/samples/{sample}/captures", stub), 201)
    assert capture["specimens"][0]["prediction"]["verdict"] == "unknown"


def test_an_unseen_valve_is_identified_and_nothing_is_stored(client):
    for form in ("club", "crescent", "round"):
        for seed in (1, 2):
            client.add(valve(form, seed), taxon=f"Synthetica {form}", um_per_px=0.1)
    client.settle()

    result = client.find(valve("crescent", 3), um_per_px=0.1)
    assert names(result)[0] == result["candidates"][0]["taxon"] == "Synthetica crescent"
    assert result["genera"][0]["genus"] == "Synthetica"
    assert result["tree"]["rule"][0].startswith("IF ")
    assert not any(word in line for line in result["tree"]["rule"] for word in ("Fourier", "Hu moment"))
    assert result["tree"]["rule"][-1] == f"THEN {result['tree']['taxon']}"
    schemas = client.read("/openapi.json")["components"]["schemas"]
    assert result.keys() == schemas["Result"]["properties"].keys()
    assert "id" not in result
    assert len(client.read("/v1/images")["items"]) == 6


def test_empty_images_and_empty_libraries_are_no_errors(client):
    assert expect(client.submit("/v1/search", blobs()))["specimens"] == []
    for method in METHODS:
        result = client.find(valve(), method=method, genus="Navicula", min_length_um=1)
        assert result["matches"] == result["candidates"] == result["genera"] == []
        assert (result["verdict"], result["tree"]) == ("unknown", None)


def test_each_method_ranks_and_its_similarity_belongs_to_the_pair(client, library):
    for method in METHODS:
        ask = {"collection": "shapes", "method": method}
        itself = client.find(blob(200, 64), **ask)["matches"][0]
        assert (itself["specimen_id"], itself["relative_similarity"]) == (library["Egg a"]["id"], 100)
        assert itself["similarity"] == pytest.approx(100, abs=1.5)

        query = blob(200, 68)
        everything, few = client.find(query, k=50, **ask), client.find(query, k=2, **ask)
        assert names(everything)[0] == few["candidates"][0]["taxon"] == "Egg a"
        assert (len(everything["matches"]), len(few["candidates"]), len(few["genera"])) == (7, 5, 5)
        assert min(match["relative_similarity"] for match in everything["matches"]) == pytest.approx(
            0, abs=1e-3
        )
        for field in ("similarity", "relative_similarity"):
            assert few["matches"][1][field] == pytest.approx(everything["matches"][1][field], abs=1e-3)
        (alone,) = client.find(query, taxon="sun A", **ask)["matches"]
        among = everything["matches"][names(everything).index("Sun a")]
        assert alone["similarity"] == pytest.approx(among["similarity"], abs=1e-3)
        assert alone["relative_similarity"] == 100


def test_efd_is_equation_2_over_the_chosen_harmonics(client, library):
    for harmonics in (3, 50):
        result = client.find(blob(200, 68), collection="shapes", method="efd", harmonics=harmonics)
        for match in result["matches"]:
            own, other = (np.abs(s["efd"]).sum(axis=1)[:harmonics] for s in (result, library[match["taxon"]]))
            assert match["distance"] == pytest.approx(np.abs(own - other).sum(), abs=1e-5)
    assert "efd only" in refusal(client.submit("/v1/search", blob(), harmonics=3), 422)


def test_similar_leaves_the_specimen_out(client, library):
    egg = library["Egg a"]
    for method in METHODS:
        result = client.read(f"/v1/specimens/{egg['id']}/similar", method=method)
        assert (result["id"], result["taxon"], result["outline"]) == (egg["id"], "Egg a", egg["outline"])
        assert sorted(names(result)) == sorted(WIDTHS.keys() - {"Egg a"})
        assert "Egg a" not in [candidate["taxon"] for candidate in result["candidates"]]
    assert len(client.read(f"/v1/specimens/{egg['id']}/similar", k=2, genus=["Rod", "Sun"])["matches"]) == 2
    for bad in ("k=0", "k=1001", "method=guess", "colour=red"):
        refusal(client.get(f"/v1/specimens/{egg['id']}/similar?{bad}"), 422)
    refusal(client.get("/v1/specimens/999/similar"), 404)


def test_filters(client, library):
    client.add(blob(180, 50), collection="shapes", taxon="Unscaled a")
    client.add(blob(180, 70), collection=client.general("more"), taxon="Other a")

    def found(**filters):
        return set(names(client.find(blob(), collection="shapes", **filters)))

    assert found() == {*WIDTHS, "Unscaled a"}
    assert found(genus="rod") == {"Rod thin", "Rod stout"}
    assert found(genus=["Rod", "Egg"], taxon=["Egg a", "Sun a"]) == {"Egg a"}
    assert found(min_width_um=20, max_width_um=45) == {"Bean a", "Egg a", "Plum a"}
    exactly = library["Egg a"]["measurements"]["width_um"]
    assert found(min_width_um=exactly, max_width_um=exactly) == {"Egg a"}
    assert found(taxon="Unheard of") == set()
    assert found(collections="more") == {"Other a"}
    assert len(found(collections=["more", "shapes"])) == 9
    assert "subject" in refusal(client.submit("/v1/search", blob(), collections="shapes"), 422)
    assert "above" in refusal(client.submit("/v1/search", blob(), min_length_um=5, max_length_um=4), 422)


def test_a_candidate_shows_what_is_needed_to_judge_it(client, library):
    egg = library["Egg a"]
    edit = {"description": "Smooth <b>and</b> oval.", "ranges": {"length_um": [None, 60]}}
    expect(client.patch(f"/v1/taxa/{egg['taxon_id']}", json=edit))

    result = client.find(blob(200, 64), collection="shapes", um_per_px=0.5)
    candidate, measured = result["candidates"][0], egg["measurements"]
    assert candidate["description"] == result["matches"][0]["description"] == edit["description"]
    assert candidate["references"] == [{"specimen_id": egg["id"], "image_id": egg["image_id"]}]
    length, width = measured["length_um"], measured["width_um"]
    assert candidate["ranges"] == {
        "length_um": {"value": length, "low": None, "high": 60, "within": False, "source": "taxon"},
        "width_um": {"value": width, "low": width, "high": width, "within": True, "source": "library"},
        "striae_per_10um": None,
    }
    assert result["matches"][0]["parts"] == pytest.approx(
        {"shape": 100, "appearance": 100, "size": 100}, abs=1
    )
    unscaled = client.find(blob(200, 64), collection="shapes")
    assert unscaled["matches"][0]["parts"]["size"] is None
    assert unscaled["candidates"][0]["ranges"]["length_um"]["within"] is None


def test_every_write_is_seen_by_the_next_search_on_another_server(settings, client):
    client.general()
    with serving(settings) as other:

        def seen():
            return names(other.find(blob(), collection="shapes"))

        assert seen() == []
        image = client.add(blob(), collection="shapes", taxon="Egg")
        route = f"/v1/specimens/{image['specimens'][0]['id']}"
        assert seen() == ["Egg"]
        renamed = expect(client.patch(route, json={"taxon": "Plum"}))
        assert seen() == ["Plum"]
        expect(client.patch(f"/v1/taxa/{renamed['taxon_id']}", json={"name": "Prune"}))
        assert seen() == ["Prune"]
        expect(client.patch(route, json={"taxon": "Prune", "doubt": "cf"}))
        assert seen() == []
        expect(client.patch(route, json={"taxon": "Prune"}))
        assert seen() == ["Prune"]
        expect(client.delete(f"/v1/images/{image['id']}"), 204)
        assert seen() == []


def test_descriptors_of_an_outline_and_of_a_chain(client):
    triangle = [[0, 0], [40, 0], [30, 15]]
    answer = expect(client.post("/v1/descriptors", json={"outline": triangle}))
    assert np.allclose(answer["raw_efd"], raw_efd(np.array(triangle, float)))
    assert answer["efd"][0][:3] == pytest.approx([1, 0, 0], abs=1e-9)
    assert np.max(answer["reconstruction"], axis=0) == pytest.approx([40, 15], abs=0.5)
    assert answer["table"][0]["semimajor_axis"] == pytest.approx(1)

    chain = "0007766766544334444321111"
    assert expect(client.post("/v1/descriptors", json={"chain": chain}))["chain"] == chain
    for bad, cause in (
        ({"chain": "0007"}, "close"),
        ({"outline": [[0, 0], [9, 9], [9, 0], [0, 9]]}, "cross"),
        ({"outline": [[0, 0], [1, 1]]}, "points"),
        ({}, "either"),
        ({"chain": chain, "outline": triangle}, "either"),
    ):
        assert cause in refusal(client.post("/v1/descriptors", json=bad), 422)
    as_json = {"content-type": "application/json"}
    for text, cause in (('{"outline": [[0,0],[9,0],[NaN,9]]}', "NaN"), ('{"outline": ', "not valid JSON")):
        assert cause in refusal(client.post("/v1/descriptors", content=text, headers=as_json), 422)
