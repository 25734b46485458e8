import re
from xml.etree import ElementTree

import pytest

from app.services.trees import training, versions
from tests.conftest import sqlite_only
from tests.support import blob, expect, refusal

RATIO = "length_width_ratio"
# The widths of ellipses 200 long, so their ratios are about 9.5, 4.3 and 1.8.
LIBRARY = {"Acus longa": (20, 22), "Acus brevis": (44, 48), "Ovum <b>&": (104, 112, 120)}


@pytest.fixture
def tree(client):
    """Node 0 parts Ovum (1) from Acus (2), and that parts brevis (3) from longa (4)."""
    client.general()
    for taxon, widths in LIBRARY.items():
        for width in widths:
            client.add(blob(200, width), collection="shapes", taxon=taxon)
    return grow(client)


def grow(client, status=201, **options):
    body = {"collection": "shapes", "groups": ["geometry"]} | options
    return (expect if status < 300 else refusal)(client.post("/v1/trees", json=body), status)


def edit(client, tree, kind, node, status=201, **fields):
    response = client.post(f"/v1/trees/{tree['id']}/edits", json={"edit": kind, "node": node} | fields)
    return (expect if status < 300 else refusal)(response, status)


def answer(client, width, **fields):
    return client.find(blob(200, width), collection="shapes", **fields)["tree"]


def names(node):
    return [node["taxon"]] if "taxon" in node else names(node["low"]) + names(node["high"])


@sqlite_only
def test_a_tree_reads_as_json_rules_a_key_and_a_picture(client, tree):
    route = f"/v1/trees/{tree['id']}"
    assert client.read(route) == client.read("/v1/trees/active", collection="shapes") == tree
    assert (tree["nodes"], tree["depth"], tree["accuracy"]) == (5, 2, {"specimens": 7, "right": 7, "rate": 1})
    assert names(tree["root"]) == ["Ovum <b>&", "Acus brevis", "Acus longa"]
    assert tree["root"]["feature"] in {feature["name"] for feature in client.read("/v1/features")}

    assert client.read(f"{route}/rules")[0] == {
        "node": 3,
        "taxon": "Acus brevis",
        "specimens": 2,
        "right": 2,
        "rule": ["IF length-to-width ratio > 3", "AND length-to-width ratio ≤ 7", "THEN Acus brevis"],
    }
    assert "THEN Ovum <b>& (3 of 3 specimens)" in client.get(f"{route}/rules.txt").text

    first, second = client.read(f"{route}/key")["couplets"]
    assert [(lead["text"], lead["taxon"], lead["goes_to"]) for lead in first["leads"]] == [
        ("Stouter: length-to-width ratio ≤ 3", "Ovum <b>&", None),
        ("More elongate: length-to-width ratio > 3", None, 2),
    ]
    assert (second["number"], second["came_from"]) == (2, 1)
    assert "... Acus longa (2 specimens)" in client.get(f"{route}/key.txt").text
    page = client.get(f"{route}/key.html")
    assert "Ovum &lt;b&gt;&amp;" in page.text
    assert "default-src 'none'" in page.headers["content-security-policy"]

    def drawn(**params):
        picture = ElementTree.fromstring(client.get(f"{route}/picture.svg", params=params).content)
        return {
            int(box.get("data-node")): [t.text for t in box.findall("{*}text")]
            for box in picture.findall("{*}g")
        }

    assert drawn()[1] == ["Ovum <b>&", "3 specimens"]
    assert drawn(depth=1)[2] == ["on to couplet 2", "2 taxa, 4 specimens"]
    assert drawn(node=2).keys() == {2, 3, 4}
    assert "no node 5" in refusal(client.get(f"{route}/picture.svg?node=5"), 422)


def test_growing_on_chosen_taxa_levels_and_limits(client, tree):
    assert names(grow(client, genus=["acus"])["root"]) == ["Acus brevis", "Acus longa"]
    assert names(grow(client, taxon=["Acus longa", "ovum <b>&"])["root"]) == ["Ovum <b>&", "Acus longa"]
    for limit in ({"max_depth": 1}, {"max_leaves": 2}, {"min_leaf": 3}):
        assert grow(client, **limit)["accuracy"]["right"] == 5
    assert grow(client, folds=2, prune=True)["cross_validated"] == {"specimens": 7, "right": 7, "rate": 1}
    genera = grow(client, level="genus")
    assert (names(genera["root"]), answer(client, 21)["taxon"]) == (["Ovum", "Acus"], "Acus")
    assert names(edit(client, genera, "rename_leaf", 1, taxon="ACUS")["tree"]["root"]) == ["Acus", "Acus"]

    assert "genus 'Nulla'" in grow(client, 422, genus=["Nulla"])
    assert "no taxon named 'Nulla'" in grow(client, 422, taxon=["Nulla"])
    assert "have 0" in grow(client, 422, collection="default")
    assert "subject" in grow(client, 422, collections=["default"])
    assert "groups" in grow(client, 422, groups=["colour"])


def test_a_tree_on_other_collections_is_stale_when_those_change(client, tree):
    grown = grow(client, collection=client.general("survey"), collections=["shapes"])
    assert (grown["specimens"], client.find(blob(200, 21), collection="survey")["tree"]["stale"]) == (
        7,
        False,
    )
    client.add(blob(200, 70), collection="shapes", taxon="Acus brevis")
    assert client.find(blob(200, 21), collection="survey")["tree"]["stale"] is True


def test_each_edit_makes_a_version_and_reports_its_effect(client, tree):
    changed = edit(client, tree, "change_test", 2, feature=RATIO, threshold=4.3)
    assert (changed["before"]["right"], changed["after"]["right"]) == (7, 6)
    assert changed["changes"] == [{"taxon": "Acus brevis", "before": 2, "after": 1}]
    assert (changed["tree"]["parent_id"], answer(client, 40)["taxon"]) == (tree["id"], "Acus longa")
    assert client.read(f"/v1/trees/{tree['id']}")["root"] == tree["root"]
    assert client.read(f"/v1/trees/{changed['tree']['id']}")["root"] == changed["tree"]["root"]

    pruned = edit(client, changed["tree"], "prune", 2)
    assert (pruned["tree"]["leaves"], pruned["warnings"]) == (2, ["The tree no longer names Acus brevis."])
    split = edit(client, pruned["tree"], "split_leaf", 2, feature=RATIO, threshold=6)
    assert (names(split["tree"]["root"]), split["after"]["right"]) == (names(tree["root"]), 7)
    renamed = edit(client, split["tree"], "rename_leaf", 4, taxon="acus  brevis")
    assert (renamed["after"]["right"], answer(client, 21)["taxon"]) == (5, "Acus brevis")
    regrown = edit(client, renamed["tree"], "regrow", 2)
    assert regrown["tree"]["root"] == tree["root"]

    versions = client.read("/v1/trees", collection="shapes")["items"]
    assert [(each["origin"], each["active"]) for each in versions] == [
        ("grown", False),
        *[("edited", False)] * 4,
        ("edited", True),
    ]
    assert versions[-2]["note"] == "Renamed a leaf from Acus longa to Acus brevis."


@sqlite_only
def test_edits_are_validated(client, tree):
    def refused(kind, node, **fields):
        return edit(client, tree, kind, node, 422, **fields)

    assert "no node 9" in refused("prune", 9)
    assert "is a leaf" in refused("prune", 1)
    assert "is a test" in refused("rename_leaf", 0, taxon="Acus longa")
    assert "no taxon named" in refused("rename_leaf", 1, taxon="Acus nova")
    assert "no feature 'girth'" in refused("change_test", 0, feature="girth", threshold=1)
    assert "whole number" in refused("change_test", 0, feature="symmetry_class", threshold=1.5)
    assert "every specimen has length-to-width ratio > 3" in refused(
        "change_test", 2, feature=RATIO, threshold=2
    )
    assert "unknown for every" in refused("change_test", 0, feature="length_um", threshold=20)
    assert "Both sides" in refused("split_leaf", 1, feature=RATIO, threshold=1.8)
    assert "needs a low_taxon" in refused("split_leaf", 1, feature=RATIO, threshold=1.2)

    expect(client.post("/v1/taxa", json={"name": "Discus novus"}), 201)
    extension = {"feature": RATIO, "threshold": 1.2, "low_taxon": "Discus novus", "preview": True}
    preview = edit(client, tree, "split_leaf", 1, 200, **extension)
    assert preview["tree"]["id"] is None
    assert preview["warnings"] == ["No specimen of the library reaches a leaf of Discus novus."]
    shadowed = edit(client, tree, "change_test", 0, 200, feature=RATIO, threshold=8, preview=True)
    assert names(shadowed["tree"]["root"]) == ["Ovum <b>&", "Acus longa"]
    assert len(client.read("/v1/trees")["items"]) == 1


def test_an_edited_tree_goes_stale_and_stays_until_another_is_chosen(client, tree):
    expect(client.post("/v1/trees/automatic", json={"collection": "shapes"}), 204)
    assert "no tree yet" in refusal(client.get("/v1/trees/active?collection=shapes"), 404)
    client.settle()
    automatic = client.read("/v1/trees/active", collection="shapes")
    edited = edit(client, automatic, "prune", 0)["tree"]
    client.add(blob(200, 150), collection="shapes", taxon="Discus novus")
    client.settle()
    assert {key: answer(client, 150)[key] for key in ("taxon", "stale", "tree_id")} == {
        "taxon": "Ovum <b>&",
        "stale": True,
        "tree_id": edited["id"],
    }
    assert "active" in refusal(client.delete(f"/v1/trees/{edited['id']}"), 409)

    expect(client.put(f"/v1/trees/{automatic['id']}/active"))
    client.settle()
    assert (answer(client, 150)["taxon"], answer(client, 150)["stale"]) == ("Discus novus", False)
    expect(client.delete(f"/v1/trees/{edited['id']}"), 204)
    assert "no tree" in refusal(client.get(f"/v1/trees/{edited['id']}"), 404)


def test_leaves_follow_renamed_and_merged_taxa(client, tree):
    brevis, longa, _ = (taxon["id"] for taxon in client.read("/v1/taxa")["items"])
    expect(client.patch(f"/v1/taxa/{longa}", json={"name": "Acus vera"}))
    expect(client.post(f"/v1/taxa/{brevis}/merge", json={"into": longa}))
    now = client.read(f"/v1/trees/{tree['id']}")
    assert (names(now["root"])[1:], now["accuracy"]["right"]) == (["Acus vera"] * 2, 7)
    assert [each["taxon"] for each in answer(client, 46)["likely"]] == ["Acus vera", "Ovum <b>&"]


@sqlite_only
def test_an_unknown_scale_still_gets_an_answer(client):
    client.general()
    for taxon, scale, widths in (("Small", 0.1, (60, 70)), ("Large", 0.5, (62, 68, 72))):
        for width in widths:
            client.add(blob(200, width), collection="shapes", taxon=taxon, um_per_px=scale)
    grow(client)
    assert re.fullmatch(
        r"IF length ≤ \d+ µm \(this specimen: 20[.\d]* µm\)", answer(client, 64, um_per_px=0.1)["rule"][0]
    )
    unscaled = answer(client, 64)
    assert (unscaled["taxon"], "missing for this specimen" in unscaled["rule"][0]) == ("Large", True)


@sqlite_only
def test_a_large_tree_grows_in_another_process(client, tree, monkeypatch):
    monkeypatch.setattr(versions, "MAX_GROWN_IN_THE_SERVER", 10)
    monkeypatch.delattr(training, "grow_tree")  # so this process cannot
    apart = grow(client, folds=2)
    assert (apart["root"], apart["cross_validated"]["specimens"]) == (tree["root"], 7)


@sqlite_only
def test_an_automatic_tree_is_scored_again_only_once_the_library_has_changed(client, monkeypatch):
    client.general()
    egg, _ = (client.add(blob(200, width), collection="shapes", taxon=f"{width}") for width in (90, 20))
    client.settle()
    with monkeypatch.context() as patched:
        patched.delattr(versions, "training_set")
        assert client.read("/v1/trees/active", collection="shapes")["accuracy"]["right"] == 2
    expect(client.patch(f"/v1/specimens/{egg['specimens'][0]['id']}", json={"taxon": "20"}))
    assert client.read("/v1/trees/active", collection="shapes")["accuracy"]["right"] == 1
