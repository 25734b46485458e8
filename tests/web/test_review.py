import csv
import io
import zipfile

from playwright.sync_api import expect
from sqlalchemy import update

from app.formats.images import encode_png
from app.storage.tables import predictions
from app.vision.synthetic import draw_field
from tests.lab import multiply
from tests.support import valve
from tests.web.gestures import click, drop_folder, hand_over, press, sees


def counts_are(page, to_review, confirmed, rejected):
    tabs = [f"To review{to_review}", f"Confirmed{confirmed}", f"Rejected{rejected}"]
    expect(page.locator(".segments button")).to_have_text(tabs)
    expect(page.locator(".total strong")).to_have_text(str(confirmed))


def sample_of_copies(demo, name, copies):
    sample = demo.post("/v1/samples", name=name)["id"]
    image = demo.api.post(f"/v1/samples/{sample}/captures", files={"file": valve("needle", 9)}).json()
    multiply(demo.store, image["specimens"][0]["id"], copies - 1)
    return sample


def test_from_a_folder_to_the_exported_table_by_keyboard(page, demo, tmp_path):
    folder = tmp_path / "Weir 7"
    (folder / "more").mkdir(parents=True)
    for name, seed in (("a.png", 21), ("more/b.png", 22), ("more/c.png", 23)):
        (folder / name).write_bytes(encode_png(draw_field(["round", "crescent"], seed, 0.15).pixels))
    (folder / "cut short.png").write_bytes((folder / "a.png").read_bytes()[:3000])
    (folder / "notes.txt").write_text("Turbid.")
    (sheet := tmp_path / "ips.csv").write_text("code;s;v\nSROT;5;1\nSLUN;2,0;3\n")

    page.get_by_role("link", name="Review").click()
    click(page, "Load coefficients")
    page.get_by_label("Sheet").set_input_files(sheet)
    click(page, "Load")
    sees(page, "2 taxa")
    drop_folder(page, folder)
    expect(page.get_by_label("Name")).to_have_value("Weir 7")
    page.get_by_label("Scale").fill("0.15")
    press(page, "Enter")
    sees(page, "3 added, 1 skipped as no image, 1 refused")
    click(page, "See which")
    sees(page, "Weir 7/cut short.png")
    press(page, "Escape")
    counts_are(page, 6, 0, 0)

    page.locator(".count", has_text="Synthetica rotunda").click()
    press(page, "Shift+Enter", "x", "x")
    counts_are(page, 1, 3, 2)
    press(page, "u")
    counts_are(page, 2, 3, 1)
    press(page, "Home", "Enter", "n")
    page.keyboard.type("=Nova <i>\n")
    sees(page, "Press ↓ to add it")
    press(page, "ArrowDown", "Enter")
    counts_are(page, 0, 5, 1)
    # W = (3·5·1 + 1·2·3) / (3·1 + 1·3) = 3.5
    expect(page.locator(".tally .facts")).to_contain_text("IPS12.9covers 80%")
    sees(page, "=Nova <i>")

    press(page, "e")
    page.get_by_label("Format").select_option("csv")
    with page.expect_download() as download:
        click(page, "Download")
    assert download.value.suggested_filename == "Weir 7 count.csv"
    assert list(csv.reader(download.value.path().read_text("utf-8-sig").splitlines())) == [
        ["taxon", "code", "Weir 7"],
        ["'=Nova <i>", "", "1"],
        ["Synthetica lunata", "SLUN", "1"],
        ["Synthetica rotunda", "SROT", "3"],
    ]


def test_selections_take_another_candidate_or_a_doubt_and_outlive_a_look_at_the_capture(page, demo):
    sample = sample_of_copies(demo, "Selections", 6)
    page.goto(f"/#/sample/{sample}")
    counts_are(page, 6, 0, 0)
    press(page, "Shift+ArrowRight")
    sees(page, "2 valves selected")
    expect(page.locator(".evidence:not([inert]) .plate")).to_be_visible()
    second = page.locator(".candidate .taxon").nth(1).inner_text()
    press(page, "2", "Enter", "c", "g", "o")
    sees(page, "Add valve")
    page.get_by_role("link", name="← Sample").click()
    counts_are(page, 2, 4, 0)
    press(page, "u")
    counts_are(page, 3, 3, 0)

    click(page, "Confirm the sure")
    page.get_by_label("Probability").fill("0")
    sees(page, "That is 3 valves")
    press(page, "Enter")
    counts_are(page, 0, 6, 0)
    counted = {
        count["taxon"]: count["confirmed"] for count in demo.read(f"/v1/samples/{sample}/counts")["taxa"]
    }
    assert counted == {second: 2, "Synthetica cf. acicularis": 1, "Synthetica acicularis": 3}

    page.get_by_role("link", name="Review").click()
    page.get_by_role("row", name="Selections").get_by_role("button", name="Delete").click()
    sees(page, "takes its 6 confirmed valves out of the library")
    click(page, "Delete")
    expect(page.get_by_role("link", name="Selections")).to_have_count(0)
    assert demo.api.get(f"/v1/samples/{sample}").status_code == 404


def test_the_captures_of_a_sample_are_stepped_through(page):
    page.goto("/#/samples")
    page.get_by_role("link", name="Synthetic slide").click()
    click(page, "Captures")
    sees(page, "synthetic-field-1.png")
    press(page, "PageDown")
    sees(page, "synthetic-field-2.png")
    expect(page.locator(".pager")).to_contain_text("2 of 4")


def test_the_cursor_stays_in_sight_while_surer_valves_arrive(page, demo):
    sample = demo.post("/v1/samples", name="Arriving")["id"]
    first = demo.api.post(f"/v1/samples/{sample}/captures", files={"file": valve("needle", 9)}).json()
    (cursor,) = (specimen["id"] for specimen in first["specimens"])
    page.goto(f"/#/sample/{sample}")
    counts_are(page, 1, 0, 0)
    press(page, "Home")
    surer = multiply(demo.store, cursor, 60)
    with demo.store.database.write() as write:
        certain = update(predictions).where(predictions.c.specimen_id.in_(surer)).values(probability=2)
        write.connection.execute(certain)
    hand_over(page, "drop", "next.png", valve("oval", 8))
    sees(page, "Add 1 file")
    click(page, "Add")
    sees(page, "1 added")
    counts_are(page, 62, 0, 0)
    expect(page.locator(f"#valve-{cursor}.cursor")).to_be_in_viewport()
    assert page.locator(".grid").evaluate("grid => grid.scrollTop") > 1000


def test_a_zip_is_added_to_a_sample_and_predicted(page, demo):
    page.goto(f"/#/sample/{demo.post('/v1/samples', name='Zipped')['id']}")
    sees(page, "Files or a zip will do too")
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        zipped.writestr("slide/1.png", valve("oval", 8))
    hand_over(page, "drop", "slide.zip", archive.getvalue())
    sees(page, "Add 1 file")
    press(page, "Enter")
    sees(page, "1 added")
    counts_are(page, 1, 0, 0)
    expect(page.locator(".count")).to_contain_text("Synthetica ovalis")


def test_a_grid_of_thousands_holds_only_the_tiles_in_sight(page, demo):
    page.goto(f"/#/sample/{sample_of_copies(demo, 'Thousands', 5000)}")
    counts_are(page, 5000, 0, 0)
    first = int(page.locator(".tile.cursor").get_attribute("id").removeprefix("valve-"))
    press(page, "End")
    expect(page.locator(f"#valve-{first + 4999}.cursor")).to_be_in_viewport()
    expect(page.locator(".tile.cursor img")).not_to_have_js_property("naturalWidth", 0)
    assert page.locator(".tile").count() < 100
