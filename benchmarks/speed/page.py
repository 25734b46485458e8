"""The page, in Chromium: its views, identifying, counting a folder of captures, and a grid of 5,000."""

import csv
import re
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
from playwright.sync_api import Page

from benchmarks.service import PATIENCE_SECONDS
from benchmarks.speed import inputs
from benchmarks.speed.calls import Caller, get, require, timed
from benchmarks.speed.cases import measure
from benchmarks.speed.report import Feature, duration
from benchmarks.speed.samples import VALVES, fill_sample
from benchmarks.speed.stores import SMALL, Plan
from tests.web.stage import choose_files, chromium

FEW, MANY = 5, 150  # captures
FRAMES = 300
PIXELS_A_FRAME = 20, 60  # at the higher speed the grid fetches no pictures
VIEWS = {
    "identify": "nav a",
    "library": ".card",
    "key": ".tree-picture",
}  # with what shows that each is there

_SCROLL = """async (grid, [frames, step]) => {
    const times = [];
    grid.scrollTop = 0;
    for (let frame = 0; frame <= frames; frame++) {
        times.push(await new Promise(requestAnimationFrame));
        grid.scrollTop += step;
    }
    return times;
}"""


def page(plan: Plan) -> Iterator[Feature]:
    with (
        plan.on_cores(2) as stores,
        (place := stores.copy(plan.database, SMALL)).serving() as service,
        closing(Caller(service)) as call,
        chromium() as browser,
    ):
        service.wait()
        tab = browser.new_page(viewport={"width": 1366, "height": 700})
        tab.set_default_timeout(1000 * PATIENCE_SECONDS)
        printed = place.run("link", FRUSTULE_ADMIN_KEY=service.environment["FRUSTULE_ADMIN_KEY"])
        (link,) = re.findall(r"#/sign-in/\S+", printed)
        tab.goto(f"http://127.0.0.1:{service.client.base_url.port}/{link}")
        tab.locator("nav a").first.wait_for()
        for view, sign in VIEWS.items():
            visits = dict.fromkeys(("first time", "again"), sign)
            yield measure(f"page: load the {view} view", visits, partial(_open, tab, view), 1)
        yield measure("page: identify", inputs.typical_files(), partial(_identify, tab))

        cells: dict[str, list[str]] = {
            "a folder, until all is predicted": [],
            "confirm all, export the table": [],
        }
        added, confirmed = cells.values()
        for count in map(plan.count, (FEW, MANY)):
            service.wait()
            added += f"{count} captures", str(duration(_add_folder(tab, _captures(stores.scratch, count))))
            sample = int(tab.url.rpartition("/")[2])
            valves = call(get(f"/v1/samples/{sample}")).json()["open"]
            confirmed += f"{valves} valves", str(duration(timed(partial(_confirm_and_export, tab, valves))))
        yield from (Feature(f"page: {title}", *times) for title, times in cells.items())

        fill_sample(place, call, sample, VALVES)
        service.wait()
        size = f"{call(get(f'/v1/samples/{sample}')).json()['open']:,} valves"
        yield Feature(
            "page: open the review grid", "", "", size, str(duration(_open(tab, f"sample/{sample}", ".tile")))
        )
        for step in PIXELS_A_FRAME:
            for title, seconds in _scroll(tab, plan.count(FRAMES), step).items():
                yield Feature(
                    f"page: scroll {step} pixels a frame, {title}", "", "", size, str(duration(seconds))
                )


def _open(tab: Page, view: str, sign: str) -> float:
    address = f"{tab.url.partition('#')[0]}#/{view}"
    tab.goto("about:blank")
    return timed(lambda: (tab.goto(address), tab.locator(sign).first.wait_for()))


def _identify(tab: Page, picture: Path) -> float:
    _open(tab, "identify", VIEWS["identify"])
    with tab.expect_file_chooser() as chooser:
        tab.get_by_role("button", name="Choose").first.click()
    return timed(lambda: (chooser.value.set_files(picture), tab.locator(".candidate").first.wait_for()))


def _captures(parent: Path, count: int) -> Path:
    (folder := parent / f"Slide of {count}").mkdir()
    for capture in inputs.spread(inputs.capture_files(), count):
        (folder / capture.path.name).write_bytes(inputs.unseen(capture.path.read_bytes()))
    return folder


def _add_folder(tab: Page, folder: Path) -> float:
    tab.get_by_role("link", name="Review").click()
    choose_files(tab, "New from a folder", folder)
    tab.get_by_label("Scale").fill(inputs.UM_PER_PX)
    return timed(
        lambda: (
            tab.keyboard.press("Enter"),
            tab.get_by_text("Files:").wait_for(),
            tab.locator(".tile").first.wait_for(),
        )
    )


def _confirm_and_export(tab: Page, valves: int) -> None:
    """Accepts every prediction, a taxon at a time. That times the page, not a person's judgement."""
    while tab.locator(".tile").count():
        tab.keyboard.press("a")
        tab.keyboard.press("Enter")
    tab.keyboard.press("e")
    tab.get_by_label("Format").select_option("csv")
    with tab.expect_download() as download:
        tab.get_by_role("button", name="Download").click()
    _, *rows = csv.reader(download.value.path().read_text("utf-8-sig").splitlines())
    require(sum(int(row[2]) for row in rows) == valves, f"{valves} valves in the table")


def _scroll(tab: Page, frames: int, step: int) -> dict[str, float]:
    browser = tab.context.new_cdp_session(tab)
    browser.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy_seconds() -> float:
        metrics = browser.send("Performance.getMetrics")["metrics"]
        return next(float(metric["value"]) for metric in metrics if metric["name"] == "TaskDuration")

    before, grid = busy_seconds(), tab.locator(".grid")
    gaps = np.diff(grid.evaluate(_SCROLL, [frames, step])) / 1000
    work = (busy_seconds() - before) / frames
    require(grid.evaluate("grid => grid.scrollTop") >= frames * step, "the grid to scroll all the way")
    usual, slow = np.percentile(gaps, [50, 95])
    return {
        "the page's CPU time a frame": work,
        "between frames": usual,
        "95th percentile between frames": slow,
    }
