"""Make the README's screenshot from the synthetic demo: `python -m tests.web.screenshot`."""

import tempfile
from pathlib import Path

from playwright.sync_api import expect

from app.formats.images import encode_png
from app.services.demo import UM_PER_PX
from app.vision.synthetic import Valve, draw
from tests.web.gestures import click, hand_over, sees
from tests.web.stage import chromium, running_demo

TARGET = Path(__file__).parents[2] / "docs" / "screenshot.png"
FIELD = [
    Valve("club", 33, centre=(450, 400), angle_deg=62),
    Valve("crescent", 32, centre=(205, 175), angle_deg=160),
    Valve("round", 16, centre=(745, 165)),
    Valve("capitate", 29, centre=(740, 590), angle_deg=115),
    Valve("oval", 21, centre=(175, 625), angle_deg=25),
]


def main():
    expect.set_options(timeout=120_000)
    with tempfile.TemporaryDirectory() as folder, running_demo(Path(folder)) as demo, chromium() as browser:
        demo.wait_until_settled()
        page = browser.new_page(viewport={"width": 1400, "height": 900})
        page.goto(demo.printed_link)
        sees(page, "Drop or paste a capture")
        hand_over(page, "drop", "synthetic-field.png", encode_png(draw(FIELD, UM_PER_PX, (920, 800)).pixels))
        sees(page, "Set the scale")
        click(page, "Set the scale")
        page.keyboard.type(f"{UM_PER_PX}\n")
        sees(page, "µm/px")
        expect(page.locator(".stage:not(.waiting) .plate .figure small")).to_have_count(0)
        expect(page.locator(".stage:not(.waiting) .plate")).to_be_visible()
        page.mouse.move(0, 0)
        page.screenshot(path=TARGET)


if __name__ == "__main__":
    main()
