from playwright.sync_api import expect

from app.formats.images import encode_png
from app.vision.synthetic import draw_specimen
from tests.support import valve
from tests.web.gestures import click, press, sees
from tests.web.stage import choose_files

MARKUP = "<img src=x onerror=alert(1)> & <b>bold</b>"


def test_an_empty_library_is_filled_described_and_merged(page, demo, tmp_path):
    for taxon, form in (("Alpha_prima", "oval"), ("Beta_altera", "club")):
        (tmp_path / "flora" / taxon).mkdir(parents=True)
        (tmp_path / "flora" / taxon / "1.png").write_bytes(valve(form, 3))
    page.get_by_role("link", name="Library").click()
    click(page, "New collection")
    page.keyboard.type("Fresh\n")
    sees(page, "The library is empty")
    page.get_by_role("link", name="Identify").click()
    page.get_by_role("link", name="Import named images").click()

    choose_files(page, "Choose a folder", tmp_path / "flora")
    sees(page, "Import 2 files")
    click(page, "Import")
    sees(page, "2 specimens of 2 taxa")
    press(page, "/")
    page.keyboard.type("alp pri")
    page.locator(".card").click()
    click(page, "Edit")
    page.get_by_label("Description").fill(MARKUP)
    page.get_by_label("Length from").fill("30,5")
    page.get_by_label("Length to").fill("12")
    click(page, "Save")
    sees(page, "lower limit first")
    page.get_by_label("Length to").fill("42")
    click(page, "Save")
    sees(page, "30.5–42 µm")
    expect(page.locator(".prose")).to_have_text(MARKUP)

    click(page, "Merge into")
    page.keyboard.type("beta\n")
    sees(page, "This cannot be undone")
    click(page, "Merge")
    expect(page.get_by_role("heading", name="Beta altera")).to_be_visible()
    expect(page.locator(".card")).to_have_count(2)


def test_a_specimen_is_rebuilt_from_its_harmonics(page, demo):
    specimen = demo.read("/v1/specimens", taxon="Synthetica capitata", limit=1)["items"][0]["id"]
    page.goto(f"/#/specimen/{specimen}")
    sees(page, "2 mirror axes")
    expect(page.locator(".scroller tbody tr")).to_have_count(50)
    for picture in page.locator("figure img").all():
        expect(picture).not_to_have_js_property("naturalWidth", 0)
    for harmonics in (1, 50):
        page.get_by_label("Harmonics").fill(str(harmonics))
        drawn = [point.split(",") for point in page.locator(".rebuilt").get_attribute("points").split()]
        expected = demo.read(f"/v1/specimens/{specimen}/descriptors", harmonics=harmonics)["reconstruction"]
        pairs = zip(drawn, expected, strict=True)
        assert max(abs(float(a) - x) + abs(float(b) - y) for (a, b), (x, y) in pairs) < 1e-6


def test_the_key_is_walked_and_edited(page, demo):
    demo.wait_until_settled()
    page.get_by_role("link", name="Key").click()
    sees(page, "Couplet 1:")
    expect(page.locator(".tree-picture")).not_to_have_js_property("naturalWidth", 0)
    click(page, "Change the test")
    page.get_by_label("Character").select_option("slenderness")
    page.get_by_label("Threshold").fill("2,5")
    click(page, "Preview")
    sees(page, "the key would name")
    assert demo.read("/v1/trees/active")["origin"] == "automatic"
    click(page, "Save")
    sees(page, "Back to automatic")
    root = demo.read("/v1/trees/active")["root"]
    assert (root["feature"], root["threshold"]) == ("slenderness", 2.5)

    press(page, *"a" * 12)
    held = page.get_by_role("heading", level=1).inner_text()
    other = "Synthetica ovalis" if held == "Synthetica lunata" else "Synthetica lunata"
    click(page, "Rename")
    page.keyboard.type(f"{other}\n")
    sees(page, "the key would name")
    click(page, "Save")
    expect(page.get_by_role("heading", name=other)).to_be_visible()


def test_a_small_library_is_checked_and_evaluated(page, demo):
    demo.post("/v1/collections", name="Small")
    egg = draw_specimen("oval", seed=1, um_per_px=0.15).pixels
    for taxon, pixels in (("Ovum primum", egg), ("Ovum alterum", egg[1:])):
        fields = {"collection": "Small", "taxon": taxon}
        demo.api.post("/v1/images", files={"file": encode_png(pixels)}, data=fields).raise_for_status()
    page.goto("/#/library")
    page.get_by_label("Collection").select_option("Small")
    sees(page, "2 specimens of 2 taxa")
    page.get_by_role("link", name="Check").click()
    twice = page.locator("section", has_text="Perhaps the same valve twice")
    expect(twice.locator(".card .taxon")).to_have_text(["Ovum primum", "Ovum alterum"])

    demo.wait_until_settled()
    page.get_by_role("link", name="Key").click()
    click(page, "Evaluate")
    page.get_by_label("Specimens to distort").fill("1")
    click(page, "Start")
    with page.expect_popup() as report:
        page.get_by_role("link", name="Open the report").click()
    expect(report.value.get_by_role("heading", level=1)).to_contain_text("Small")
    report.value.close()
