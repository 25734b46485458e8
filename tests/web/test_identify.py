import hashlib
import math

import numpy as np
import pytest
from playwright.sync_api import expect

from app.formats.images import encode_png
from app.vision.synthetic import draw_field, draw_specimen
from tests.formats.writers import tiff
from tests.web.gestures import click, drag, hand_over, on_screen, press, sees


def stored(demo, data):
    return demo.read("/v1/images", sha256=hashlib.sha256(data).hexdigest())["items"]


def test_a_pasted_tiff_is_identified_at_true_scale_and_one_key_confirms_it(page, demo):
    drawing = draw_specimen("sigmoid", seed=7, um_per_px=0.15, angle_deg=30)
    data = tiff(drawing.pixels.astype(np.uint16) * 16)
    hand_over(page, "paste", "<b>slide</b> 3, Kütz.tif", data)
    sees(page, "Without a scale")
    click(page, "Set the scale")
    page.keyboard.type("0,15\n")
    sees(page, "0.15 µm/px")
    expect(page.locator(".candidate").first).to_contain_text("Synthetica sigmoidea")
    for evidence in ("S-shaped, with fine striae", "41.6–62.4"):
        sees(page, evidence)

    # Drawn at 0.15 µm a pixel against references at 0.1, it must stand as tall as its length in µm says.
    expect(page.locator(".plate .figure small")).to_have_count(0)
    own, reference = (page.locator(".plate canvas").nth(place).bounding_box()["height"] for place in (0, 1))
    reference_id = page.locator(".plate a").first.get_attribute("href").rpartition("/")[2]
    reference_um = demo.read(f"/v1/specimens/{reference_id}")["measurements"]["length_um"]
    assert own / reference == pytest.approx(drawing.valves[0].size_um[0] / reference_um, rel=0.06)

    assert stored(demo, data) == []
    press(page, "Enter")
    sees(page, "has joined the library")
    (image,) = stored(demo, data)
    assert (image["um_per_px"], image["specimens"][0]["taxon"]) == (0.15, "Synthetica sigmoidea")
    press(page, "u")
    sees(page, "Undone")
    assert stored(demo, data)[0]["specimens"][0]["taxon"] is None


def test_valves_are_clicked_redrawn_added_and_named(page, demo):
    field = draw_field(["oval", "club"], seed=5, um_per_px=0.15)
    data, (oval, club) = encode_png(field.pixels), field.outlines
    hand_over(page, "drop", "field.png", data)
    sees(page, "Valve 1 of 2")
    page.mouse.click(*on_screen(page, club.mean(axis=0)))
    sees(page, "Valve 2 of 2")

    def shown_width():
        return on_screen(page, (100, 0))[0] - on_screen(page, (0, 0))[0]

    fitted = shown_width()
    press(page, "+")
    assert shown_width() == pytest.approx(1.4 * fitted, rel=0.01)
    press(page, "0", "r")
    box = [club.min(axis=0) - 5, club.max(axis=0) + 5]
    with page.expect_response("**/v1/search"):
        drag(page, [on_screen(page, corner) for corner in box])
    press(page, "a")
    page.mouse.click(*on_screen(page, oval.mean(axis=0)))
    sees(page, "Valve 3 of 3")

    press(page, "n")
    page.keyboard.type("sova")
    page.get_by_label("fragment").check()
    press(page, "Enter")
    sees(page, "(fragment)")
    found, redrawn, added = stored(demo, data)[0]["specimens"]
    assert (found["hint"], found["taxon"], redrawn["taxon"]) == (None, None, None)
    assert redrawn["hint"]["box"] == pytest.approx(np.concatenate(box), abs=2)
    assert added["hint"]["point"] == pytest.approx(oval.mean(axis=0), abs=2)
    assert (added["taxon"], added["doubt"]) == ("Synthetica ovalis", "fragment")


def test_an_unassigned_name_is_given_to_its_valve_and_waits_again_after_undo(page, demo):
    one = draw_specimen("oval", seed=4, um_per_px=0.15).pixels
    twins = encode_png(np.hstack([one, one[:, ::-1]]))
    demo.api.post("/v1/images", files={"file": ("twins.png", twins)}, data={"taxon": "Gemella incerta"})
    page.goto("/#/library")
    click(page, "1 unassigned name")
    page.get_by_role("link", name="twins.png").click()
    sees(page, "Confirm Gemella incerta")
    press(page, "Enter")
    sees(page, "has joined the library")
    assert stored(demo, twins)[0]["unassigned_taxon"] is None
    press(page, "u")
    sees(page, "It is unclear which specimen is 'Gemella incerta'")


def test_a_file_that_is_no_image_is_refused_with_the_cause(page, demo):
    hand_over(page, "drop", "notes.png", b"only words")
    cause = demo.api.post("/v1/search", files={"file": b"only words"}).json()["detail"]
    expect(page.get_by_role("alert")).to_contain_text(cause)


def test_a_sketch_that_overshoots_its_start_still_finds_its_shape(page):
    page.get_by_role("link", name="Sketch").click()
    sees(page, "Sketch a valve")
    turns = [step * math.tau / 16 for step in range(19)]
    reaches = [103, *[100] * 15, 97, 104, 108]
    drag(page, [(230 + r * math.sin(t), 380 - r * math.cos(t)) for t, r in zip(turns, reaches, strict=True)])
    expect(page.locator(".card").first).to_contain_text("Synthetica rotunda")

    page.get_by_label("Mirror one side").check()
    drag(page, [(233 + 17 * math.sin(t), 380 - 220 * math.cos(t)) for t in turns[:9]])
    expect(page.locator(".card").first).to_contain_text("Synthetica acicularis")
