"""The report of the reference model: its size, and how long Chromium takes to open it."""

import os
import shutil
from pathlib import Path
from statistics import median

from playwright.sync_api import Browser, sync_playwright
from speed_tools import HEADING, Bench, Rows, command, duration, lone_row

_OPENINGS = 5
_BROWSER_FLAGS = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)
# The second frame begins once the first has been painted. The page's clock starts with the navigation.
_MILLISECONDS_TO_PAINT = """async () => {
    const frame = () => new Promise(requestAnimationFrame);
    while (document.querySelector("main").ariaBusy !== "false") await frame();
    await frame();
    await frame();
    return performance.now();
}"""


def report(bench: Bench) -> Rows:
    yield HEADING
    model, page = bench.work / "reference.tk", bench.work / "reference.html"
    if not model.exists():
        command("topickin", "train", bench.log(), "-o", model)
    elapsed, peak = command("topickin", "report", model, "-o", page)
    yield lone_row("`report`, reference model", f"{duration(elapsed)}, {peak:.0f} MB", "")
    yield lone_row("its size", f"{page.stat().st_size / 1e6:.2f} MB", "5 MB")
    with sync_playwright() as playwright:
        program = os.environ.get("TOPICKIN_CHROMIUM") or shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=program, args=_BROWSER_FLAGS)
        opening = median(_seconds_to_open(browser, page) for _ in range(_OPENINGS))
    yield lone_row("opening it in Chromium", duration(opening), "1 s")


def _seconds_to_open(browser: Browser, path: Path) -> float:
    """Until the page is drawn, in a new profile."""
    with browser.new_context() as profile:
        page = profile.new_page()
        page.goto(path.as_uri())
        milliseconds = page.evaluate(_MILLISECONDS_TO_PAINT)
        if not page.locator(".chart a path").count():
            raise RuntimeError(f"{path} drew no map.")
        return milliseconds / 1e3
