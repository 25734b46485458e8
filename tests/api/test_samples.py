import cv2
import numpy as np
from sqlalchemy import update

from app.formats.images import decode, encode_png
from app.services.uploads import Upload, add_image
from app.storage.tables import predictions
from tests.lab import EGG, ROD, capture, decide, stocked_sample, valves
from tests.support import blob, blobs, expect, refusal


def test_a_sample_has_a_site_a_date_and_one_name(client):
    new = {"name": " slide  3 ", "site": "Weir", "date": "2027-03-04", "notes": "Turbid."}
    sample = expect(client.post("/v1/samples", json=new), 201)
    route = f"/v1/samples/{sample['id']}"
    assert (sample["name"], sample["date"], sample["captures"]) == ("slide 3", "2027-03-04", 0)
    assert "exists" in refusal(client.post("/v1/samples", json={"name": "SLIDE 3"}), 409)
    edited = expect(client.patch(route, json={"name": "Slide 3", "site": None}))
    assert (edited["name"], edited["site"], edited["notes"]) == ("Slide 3", None, "Turbid.")
    assert "blank" in refusal(client.patch(route, json={"name": None}), 422)
    assert client.read("/v1/samples")["items"] == [edited]
    refusal(client.submit("/v1/samples/99/captures", blob()), 404)


def test_predictions_stay_out_of_the_library_until_confirmed_and_leave_it_on_undo(client):
    route = stocked_sample(client)
    image = capture(client, route, EGG, ROD)
    assert {specimen["prediction"]["taxon"] for specimen in image["specimens"]} == {"Egg", "Rod"}
    client.settle()
    assert [(valve["status"], valve["taxon"]) for valve in valves(client, route)] == [("open", None)] * 2
    assert client.find(blob(), collection="shapes")["searched"] == 2

    review = expect(client.post(f"{route}/confirm", json={"min_probability": 0, "taxon": "egg"}), 201)
    (egg,) = valves(client, route, status="confirmed")
    assert (review["specimen_ids"], egg["taxon"]) == ([egg["id"]], "Egg")
    assert client.find(blob(), collection="shapes")["searched"] == 3

    undone = expect(client.post(f"/v1/reviews/{review['id']}/undo"), 201)
    assert client.read(route)["open"] == 2
    assert client.find(blob(), collection="shapes")["searched"] == 2
    expect(client.post(f"/v1/reviews/{undone['id']}/undo"), 201)
    assert valves(client, route, status="confirmed") == [egg]


def test_bulk_confirmation_takes_only_what_is_open_and_sure_enough(client):
    route = stocked_sample(client)
    first, second, third = (specimen["id"] for specimen in capture(client, route, EGG, EGG, ROD)["specimens"])
    with client.store.database.write() as write:
        for specimen_id, probability in ((first, 0.9), (second, 0.89), (third, 1)):
            chosen = update(predictions).filter_by(specimen_id=specimen_id)
            write.connection.execute(chosen.values(probability=probability))
    decide(client, [third], rejected=True)
    review = expect(client.post(f"{route}/confirm", json={"min_probability": 0.9}), 201)
    assert review["specimen_ids"] == [first]
    sample = client.read(route)
    assert (sample["confirmed"], sample["open"], sample["rejected"]) == (1, 1, 1)


def test_history_tells_each_step_and_undo_never_overrules_a_later_one(client):
    route = stocked_sample(client)
    egg = capture(client, route, EGG)["specimens"][0]["id"]
    steps = [{"taxon": "Egg"}, {"taxon": "Plum", "doubt": "cf"}, {"rejected": True}]
    confirmed, corrected, rejected = (decide(client, [egg], **step)["id"] for step in steps)
    assert "'admin' has changed" in refusal(client.post(f"/v1/reviews/{confirmed}/undo"), 409)

    for review, expected in (
        (rejected, ("Plum", "cf")),
        (corrected, ("Egg", None)),
        (confirmed, (None, None)),
    ):
        expect(client.post(f"/v1/reviews/{review}/undo"), 201)
        specimen = client.read(f"/v1/specimens/{egg}")
        assert (specimen["taxon"], specimen["doubt"], specimen["rejected"]) == (*expected, False)
    history = client.read(f"/v1/specimens/{egg}/determinations")[::-1]
    assert [step["action"] for step in history] == ["confirmed", "corrected", "rejected", *["restored"] * 3]
    refusal(client.post("/v1/reviews/99/undo"), 404)


def test_undo_gives_an_image_back_the_name_that_waited_on_it(client, monkeypatch):
    monkeypatch.setattr("app.services.analysis.has_clear_subject", lambda _: False)
    image = client.add(blobs(((60, 80), EGG), ((200, 80), EGG)), collection=client.general(), taxon="Egg")
    ids = [specimen["id"] for specimen in image["specimens"]]

    def standing():
        now = client.read(f"/v1/images/{image['id']}")
        return now["unassigned_taxon"], [specimen["taxon"] for specimen in now["specimens"]]

    def undo(review):
        return expect(client.post(f"/v1/reviews/{review['id']}/undo"), 201)

    review = decide(client, ids, taxon="Egg")
    for _ in range(2):
        assert standing() == (None, ["Egg", "Egg"])
        undone = undo(review)
        assert standing() == ("Egg", [None, None])
        review = undo(undone)

    client.add(blob(), collection="shapes", taxon="Plum", point="150,80")
    egg_id, plum_id = (client.read("/v1/taxa", q=name)["items"][0]["id"] for name in ("Egg", "Plum"))
    expect(client.post(f"/v1/taxa/{egg_id}/merge", json={"into": plum_id}))
    undone = undo(review)
    assert standing() == ("Plum", [None, None])
    undo(undone)
    assert standing() == (None, ["Plum", "Plum"])


def test_a_review_with_one_bad_decision_changes_nothing(client):
    route = stocked_sample(client)
    good = {"specimen_id": capture(client, route, EGG)["specimens"][0]["id"], "taxon": "Plum"}
    for bad, status, cause in (
        ({"specimen_id": 99, "taxon": "Egg"}, 404, "specimen 99"),
        ({"specimen_id": 1, "taxon": " "}, 422, "blank"),
        ({"specimen_id": 1, "taxon": "Egg", "rejected": True}, 422, "no taxon"),
        ({"specimen_id": 1, "taxon": None, "doubt": "cf"}, 422, "doubt"),
        ({"specimen_id": 1}, 422, "give a taxon"),
        (good, 422, "once"),
    ):
        assert cause in refusal(client.post("/v1/reviews", json={"decisions": [good, bad]}), status)
    assert client.read(route)["open"] == 1
    assert client.read("/v1/taxa", q="Plum")["items"] == []


def test_no_capture_or_valve_is_counted_twice_but_two_samples_may_share_a_file(client):
    route = stocked_sample(client)
    image = capture(client, route, EGG)
    data = client.get(f"/v1/images/{image['id']}/original").content
    assert expect(client.submit(f"{route}/captures", data))["id"] == image["id"]
    again = {"polygon": image["specimens"][0]["outline"]}
    assert "already" in refusal(client.post(f"/v1/images/{image['id']}/specimens", json=again), 409)

    other = expect(client.post("/v1/samples", json={"name": "Other", "collection": "shapes"}), 201)
    copy = expect(client.submit(f"/v1/samples/{other['id']}/captures", data), 201)
    assert "with_captures" in refusal(client.delete(route), 409)
    expect(client.delete(route, params={"with_captures": True}), 204)
    refusal(client.get(f"/v1/images/{image['id']}"), 404)
    assert client.get(f"/v1/images/{copy['id']}/original").content == data


def test_a_sample_lists_its_own_captures_with_their_valves_counted(client):
    route = stocked_sample(client)
    ids = [capture(client, route, *shapes)["id"] for shapes in ((EGG, ROD), ())]
    listed = client.read(f"{route}/captures")["items"]
    assert [(each["id"], each["specimens"]) for each in listed] == [(ids[0], 2), (ids[1], 0)]
    refusal(client.get("/v1/samples/99/captures"), 404)


def test_a_prediction_is_kept_until_its_specimen_changes_or_a_new_one_is_asked_for(client):
    client.general()
    sample = expect(client.post("/v1/samples", json={"name": "A", "collection": "shapes"}), 201)
    route = f"/v1/samples/{sample['id']}"
    image = capture(client, route, EGG)
    client.add(blobs(((60, 80), EGG)), collection="shapes", taxon="Egg")
    client.settle()
    assert valves(client, route)[0]["prediction"] is None
    expect(client.post(f"{route}/predict"))
    assert valves(client, route)[0]["prediction"]["taxon"] == "Egg"

    wedge = {"polygon": [[200, 20], [280, 20], [240, 140]]}
    client.add(blobs(((20, 20), (5, 5))), collection="shapes", taxon="Wedge", polygon=str(wedge["polygon"]))
    marked = expect(client.post(f"/v1/images/{image['id']}/specimens", json=wedge), 201)
    redrawn = expect(client.put(f"/v1/specimens/{image['specimens'][0]['id']}/outline", json=wedge))
    assert marked["prediction"]["taxon"] == redrawn["prediction"]["taxon"] == "Wedge"

    add_image(client.store, Upload(blobs(((70, 80), EGG)), "importer", "shapes", sample_id=sample["id"]))
    assert client.read("/health") == {"settled": False}
    client.settle()
    assert valves(client, route)[-1]["prediction"]["taxon"] == "Egg"


def test_an_upright_valve_has_its_broad_pole_at_the_top_however_it_lay(client):
    client.general()
    for wedge in ([[40, 50], [40, 110], [260, 80]], [[260, 50], [260, 110], [40, 80]]):
        pixels = cv2.fillPoly(np.full((160, 300), 240, np.uint8), [np.array(wedge)], 30)
        (specimen,) = client.add(encode_png(pixels), collection="shapes", polygon=str(wedge))["specimens"]
        top, bottom = np.array_split(
            decode(client.get(f"/v1/specimens/{specimen['id']}/upright").content).pixels, 2
        )
        assert (top < 128).sum() > 2 * (bottom < 128).sum()


def test_the_tiles_of_a_capture_cost_one_decoding_and_follow_its_scale(client, monkeypatch):
    image = capture(client, stocked_sample(client), EGG, ROD, EGG)
    decoded = []
    monkeypatch.setattr("app.services.pictures.decode", lambda data: decoded.append(data) or decode(data))

    def tiles():
        return [client.get(f"/v1/specimens/{each['id']}/upright?size=64") for each in image["specimens"]]

    widths = sorted(decode(tile.content).pixels.shape[1] for tile in tiles())
    assert (len(decoded), widths[0] < 20, widths[1] > 40) == (1, True, True)
    expect(client.patch(f"/v1/images/{image['id']}", json={"um_per_px": 0.5}))
    assert all(float(tile.headers["x-um-per-px"]) > 0.5 for tile in tiles())


def test_pictures_for_the_page(client):
    client.general()
    specimen = client.add(blob(200, 60), collection="shapes")["specimens"][0]
    route = f"/v1/specimens/{specimen['id']}"
    symmetry = client.read(f"{route}/symmetry")
    assert sorted(round(axis / 5) * 5 % 180 for axis in symmetry["axes"]) == [0, 90]
    assert [round(value) for value in symmetry["centre"]] == [150, 80]

    held = {"If-None-Match": client.get(f"{route}/upright").headers["etag"]}
    assert client.get(f"{route}/upright", headers=held).status_code == 304
    expect(client.put(f"{route}/outline", json={"polygon": [[60, 60], [240, 60], [150, 100]]}))
    assert client.get(f"{route}/upright", headers=held).status_code == 200

    assert client.submit("/v1/preview", blob()).headers["content-type"] == "image/jpeg"
    refusal(client.submit("/v1/preview", b"words"), 415)
