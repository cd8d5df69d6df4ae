import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

import topickin
from topickin.demo_store import make_store
from topickin.storage.public import public_model

OFFLINE = (
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
)


@pytest.fixture(scope="session")
def reported():
    """A model of each variant."""
    log, apps = make_store()
    quick = {"topics": 8, "sweeps": 40, "chains": 1, "blend": False}
    models = {
        "log": topickin.train(log, items=apps, **quick),
        "time": topickin.train(apps, text="description", time="released", **quick),
        "collective": topickin.train(
            log, items=apps, text="description", tags="tags", **quick | {"chains": 2}
        ),
        "one topic": topickin.train([["tank"]], **quick | {"topics": 1}),
        "many topics": topickin.train(apps, text="description", **quick | {"topics": 700, "sweeps": 2}),
    }
    for name in ("log", "collective"):
        models[f"public {name}"] = topickin.Model(public_model(models[name].view.trained))
    return models


@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("TOPICKIN_CHROMIUM") or shutil.which("chromium")
    if program is None:
        pytest.skip("chromium is not on PATH, and TOPICKIN_CHROMIUM is not set")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture
def open_report(browser, tmp_path):
    """Opens a model's report. The test fails if the page logs anything or asks for anything."""
    path, faults, pages = tmp_path / "report.html", [], []

    def opened(model, **settings):
        model.report(path)
        pages.append(page := browser.new_page(**settings))
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", faults.append)
        page.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))
        page.goto(path.as_uri())
        return page

    yield opened
    for page in pages:
        page.close()
    assert faults == []
