"""The page at work, in Chromium: real captures from a folder to an exported table, then a grid of 5,000.

    python -m benchmarks.page [STORE]

STORE is the folder of a SQLite store with a library, which is copied. Without it, `valves` is imported.
"""

import csv
import re
import shutil
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import Page

from app.services.store import Store
from app.settings import Settings
from benchmarks.datasets import diatom_library, diatoms
from benchmarks.service import Service, running_service
from tests.lab import multiply
from tests.web.stage import choose_files, chromium

CAPTURES, CAPTURE_SIZE, UM_PER_PX = 150, (2080, 1544), "0.0345"
GRID_SPECIMENS = 5000
FRAMES, PIXELS_A_FRAME = 400, 60

_SCROLL = """async (grid, [frames, step]) => {
    const times = [];
    for (let frame = 0; frame <= frames; frame++) {
        times.push(await new Promise(requestAnimationFrame));
        grid.scrollTop += step;
    }
    return times;
}"""


def gather_captures(folder: Path) -> Path:
    folder.mkdir()
    for capture in diatoms("fields"):
        with Image.open(capture.path) as image:
            if image.size == CAPTURE_SIZE and len(list(folder.iterdir())) < CAPTURES:
                shutil.copy(capture.path, folder)
    return folder


def add_folder(page: Page, folder: Path) -> None:
    page.get_by_role("link", name="Review").click()
    choose_files(page, "New from a folder", folder)
    page.get_by_label("Scale").fill(UM_PER_PX)
    started = time.monotonic()
    page.keyboard.press("Enter")
    outcome = page.get_by_text("Files:").inner_text()
    valves = page.locator(".segments small").first.inner_text()
    print(f"{outcome} {valves} valves predicted in {time.monotonic() - started:.0f} s")


def confirm_and_export(page: Page) -> None:
    """Accepts every prediction, a taxon at a time. That times the page, not a person's judgement."""
    started, keys = time.monotonic(), 0
    while page.locator(".tile").count():
        for key in ("a", "Enter"):
            page.keyboard.press(key)
            keys += 1
    page.keyboard.press("e")
    page.get_by_label("Format").select_option("csv")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download").click()
    _, *rows = csv.reader(download.value.path().read_text("utf-8-sig").splitlines())
    table = f"{sum(int(row[2]) for row in rows)} valves of {len(rows)} taxa"
    print(f"Exported {table} after {keys} keys, in {time.monotonic() - started:.0f} s")


def fill_grid(service: Service, sample_id: str) -> None:
    """Reopen the sample's valves, and copy their rows until there are enough."""
    listed = service.client.get(f"/v1/samples/{sample_id}/specimens", params={"limit": 1000}).json()["items"]
    reopened = [{"specimen_id": valve["id"], "taxon": None} for valve in listed]
    service.client.post("/v1/reviews", json={"decisions": reopened}).raise_for_status()
    with closing(Store(Settings(data=service.folder, database_url=None))) as store:
        for valve in listed:
            multiply(store, valve["id"], GRID_SPECIMENS // len(listed))
    service.wait()


def scroll(page: Page) -> None:
    started = time.monotonic()
    page.reload()
    page.locator(".tile").first.wait_for()
    valves = page.locator(".segments small").first.inner_text()
    print(f"A grid of {valves} opened in {time.monotonic() - started:.1f} s")
    browser = page.context.new_cdp_session(page)
    browser.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy_seconds() -> float:
        metrics = browser.send("Performance.getMetrics")["metrics"]
        return next(float(metric["value"]) for metric in metrics if metric["name"] == "TaskDuration")

    before = busy_seconds()
    gaps = np.diff(page.locator(".grid").evaluate(_SCROLL, [FRAMES, PIXELS_A_FRAME]))
    work = 1000 * (busy_seconds() - before) / FRAMES
    median, slow = np.percentile(gaps, [50, 95])
    print(f"Scrolling: {work:.1f} ms of CPU a frame; frames {median:.0f} ms apart, {slow:.0f} ms at p95")
    print(f"Tiles held: {page.locator('.tile').count()}")


def main(library: str | None = None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        store, log = Path(scratch) / "store", Path(scratch) / "service.log"
        if library:
            shutil.copytree(library, store)
        with running_service(store, log_file=log, FRUSTULE_DATABASE_URL="") as service, chromium() as browser:
            if not library:
                service.load(diatom_library())
            service.wait()
            page = browser.new_page(viewport={"width": 1366, "height": 700})
            page.set_default_timeout(600_000)
            page.goto(re.findall(r"http\S+/sign-in/\S+", log.read_text())[0])
            add_folder(page, gather_captures(Path(scratch) / "Benchmark"))
            confirm_and_export(page)
            fill_grid(service, page.url.rpartition("/")[2])
            scroll(page)


if __name__ == "__main__":
    main(*sys.argv[1:])
