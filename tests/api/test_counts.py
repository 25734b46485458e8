import csv
import io
import math

import pytest
from openpyxl import load_workbook

from tests.lab import EGG, ROD, capture, decide, multiply, stocked_sample
from tests.support import blob, expect, refusal

COEFFICIENTS = "Taxon;Code;S;V\nNavicula alba;;5,0;1\n;NBRU;3;2\nGomphonema cana;GCAN;1;3\nBad row;;x;1\n"


def counted_sample(client, *namings):
    """A sample with so many valves for each naming, beside one Egg and one Rod that stay predicted."""
    route = stocked_sample(client)
    original = capture(client, route, EGG, ROD)["specimens"][0]["id"]
    for count, naming in namings:
        decide(client, multiply(client.store, original, count), **naming)
    return route


def taxon_route(client, name):
    return f"/v1/taxa/{client.read('/v1/taxa', q=name)['items'][0]['id']}"


def confirmed(client, route, **options):
    taxa = client.read(f"{route}/counts", **options)["taxa"]
    return {count["taxon"]: count["confirmed"] for count in taxa if count["confirmed"]}


def load_ips(client, sheet=COEFFICIENTS):
    return client.submit("/v1/indices", sheet.encode(), "ips.csv", name="IPS", scale="ips")


def test_shares_diversity_and_the_index_of_a_known_count(client):
    expect(client.post("/v1/taxa", json={"name": "Navicula brunnea", "code": "NBRU"}), 201)
    names = ((200, "Navicula alba"), (100, "nbru"), (100, "Gomphonema cana"), (100, "Unlisted one"))
    route = counted_sample(
        client, *((count, {"taxon": name}) for count, name in names), (7, {"rejected": True})
    )
    loaded = expect(load_ips(client), 201)
    assert (loaded["entries"], [refused["row"] for refused in loaded["refusals"]]) == (3, [5])

    counts = client.read(f"{route}/counts")
    summary, first = counts["confirmed"], counts["taxa"][0]
    assert (first["taxon"], first["share"], first["provisional_share"]) == ("Navicula alba", 0.4, 200 / 502)
    assert (summary["valves"], summary["richness"], counts["predicted"], counts["rejected"]) == (500, 4, 2, 7)
    assert (counts["provisional"]["valves"], counts["provisional"]["richness"]) == (502, 6)
    assert summary["shannon"] == pytest.approx(-0.4 * math.log(0.4) - 0.6 * math.log(0.2))
    (index,) = summary["indices"]
    assert (round(index["weighted_mean"], 3), round(index["value"], 2), index["coverage"]) == (
        2.714,
        9.14,
        0.8,
    )
    assert client.read("/v1/counts/summary", collection="shapes") == {
        "header": [
            *("sample", "site", "date", "confirmed", "unreviewed", "rejected", "richness", "shannon"),
            *("IPS", "IPS coverage %"),
        ],
        "rows": [["Slide", None, None, 500, 2, 7, 4, 1.332, 9.143, 80]],
    }


def test_nothing_confirmed_gives_no_figures_and_bad_tables_are_refused(client):
    route = counted_sample(client)
    assert "Row 2" in refusal(load_ips(client, "taxon,s,v\nEgg,7,1\n"), 422)
    assert "no usable row" in refusal(load_ips(client, "taxon,s,v\nEgg,,1\n"), 422)
    loaded = expect(load_ips(client), 201)
    refusal(load_ips(client), 409)
    nothing = {"name": "IPS", "weighted_mean": None, "value": None, "coverage": None}
    counts = client.read(f"{route}/counts")
    assert counts["confirmed"] == {"valves": 0, "richness": 0, "shannon": None, "indices": [nothing]}
    assert counts["provisional"]["indices"] == [nothing | {"coverage": 0}]
    expect(client.delete(f"/v1/indices/{loaded['id']}"), 204)
    assert client.read("/v1/indices") == []


def test_a_doubted_name_has_its_own_line_and_a_doubted_view_does_not(client):
    doubts = [None, "fragment", "girdle_view", "cf", "genus_only"]
    namings = [(count, {"taxon": "Navicula alba", "doubt": doubt}) for count, doubt in enumerate(doubts, 1)]
    genus_too = [(6, {"taxon": "Navicula brunnea", "doubt": "genus_only"}), (7, {"taxon": "Navicula sp."})]
    route = counted_sample(client, *namings, *genus_too)
    expect(load_ips(client), 201)
    assert confirmed(client, route) == {"Navicula sp.": 18, "Navicula alba": 6, "Navicula cf. alba": 4}
    counts = client.read(f"{route}/counts")
    assert (counts["taxa"][1]["fragments"], counts["taxa"][1]["girdle_views"]) == (2, 3)
    assert counts["confirmed"]["indices"][0]["coverage"] == 6 / 28


def test_renaming_and_merging_lose_no_count_history_or_coefficient(client):
    route = counted_sample(client, (3, {"taxon": "Navicula alba"}), (1, {"taxon": "Gomphonema cana"}))
    expect(load_ips(client), 201)
    client.settle()
    alba, cana = taxon_route(client, "alba"), taxon_route(client, "cana")
    before = client.read(f"{route}/counts")["confirmed"]

    assert expect(client.patch(alba, json={"name": "Craticula alba"}))["synonyms"] == ["Navicula alba"]
    assert confirmed(client, route) == {"Craticula alba": 3, "Gomphonema cana": 1}
    assert client.read(f"{route}/counts")["confirmed"] == before

    (moved,) = client.read("/v1/specimens", taxon="Gomphonema cana")["items"]
    review = decide(client, [moved["id"]], rejected=True)
    expect(client.post(f"/v1/reviews/{review['id']}/undo"), 201)
    heir = expect(client.post(f"{cana}/merge", json={"into": client.read(alba)["id"]}))
    assert (heir["specimens"], heir["synonyms"]) == (4, ["Navicula alba", "Gomphonema cana"])
    assert confirmed(client, route) == {"Craticula alba": 4}
    assert client.read(f"{route}/counts", names="recorded")["confirmed"] == before
    assert client.read(f"/v1/specimens/{moved['id']}/determinations")[0]["taxon"] == "Gomphonema cana"
    assert "merged" in refusal(client.get(cana), 404)
    assert "itself" in refusal(client.post(f"{alba}/merge", json={"into": heir["id"]}), 422)

    review = decide(client, [moved["id"]], taxon="Egg")
    expect(client.post(f"/v1/reviews/{review['id']}/undo"), 201)
    assert confirmed(client, route) == {"Craticula alba": 4}
    expect(client.post(f"{taxon_route(client, 'Egg')}/merge", json={"into": heir["id"]}))
    assert "Egg" not in [count["taxon"] for count in client.read(f"{route}/counts")["taxa"]]
    found = client.find(blob(60, 84), collection="shapes")
    assert {each["taxon"] for each in found["matches"] + found["tree"]["likely"]} == {"Craticula alba", "Rod"}

    expect(client.patch(alba, json={"synonyms": []}))
    expect(client.post("/v1/taxa", json={"name": "Gomphonema cana"}), 201)


def test_the_table_has_a_column_for_each_sample_and_text_stays_text(client):
    expect(client.post("/v1/taxa", json={"name": "Navicula <10 µm", "code": "NSMA"}), 201)
    counted_sample(client, (3, {"taxon": "NSMA"}), (1, {"taxon": "=SUM(A1)"}))
    empty = expect(client.post("/v1/samples", json={"name": "=B2", "collection": "shapes"}), 201)

    def table(**options):
        return client.get("/v1/counts", params={"collection": "shapes", **options})

    rows = list(csv.reader(io.StringIO(table(format="csv").content.decode("utf-8-sig"))))
    assert rows == [
        ["taxon", "code", "Slide", "'=B2"],
        ["'=SUM(A1)", "", "1", "0"],
        ["Navicula <10 µm", "NSMA", "3", "0"],
    ]
    sheet = load_workbook(io.BytesIO(table(format="xlsx", values="percent").content)).active
    assert list(sheet.values)[1:] == [("=SUM(A1)", None, 25, None), ("Navicula <10 µm", "NSMA", 75, None)]
    assert sheet["A2"].data_type == "s"

    apart = expect(table(predicted=True, sample=1))
    assert apart["header"][2:] == ["Slide", "Slide (predicted)"]
    assert [row[2:] for row in apart["rows"]] == [[1, 0], [0, 1], [3, 0], [0, 1]]
    assert "no sample" in refusal(client.get("/v1/counts", params={"sample": empty["id"]}), 422)
