import os
import shutil

import polars as pl
import pytest
from playwright.sync_api import sync_playwright

import topickin
from topickin.demo_store import make_store
from topickin.training.public import public_model

OFFLINE = (
    *("--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
)
QUICK = {"topics": 8, "sweeps": 40, "chains": 1, "blend": False}


@pytest.fixture(scope="session")
def reported():
    """A model of each variant."""
    log, apps = make_store()
    days = pl.date(2024, 1, 1) + pl.duration(days=pl.int_range(pl.len()) % 200)
    models = {
        "log": topickin.train(log.with_columns(date=days), items=apps, **QUICK),
        "text": topickin.train(apps, text="description", time="released", **QUICK),
        "collective": topickin.train(
            log, items=apps, text="description", tags="tags", **QUICK | {"chains": 2}
        ),
        "one topic": topickin.train([["tank"]], **QUICK | {"topics": 1}),
        "many topics": topickin.train(apps, text="description", **QUICK | {"topics": 320, "sweeps": 2}),
    }
    return models | {"public log": topickin.Model(public_model(models["log"].view.trained))}


@pytest.fixture(scope="session")
def report_url(tmp_path_factory):
    """Writes a model's report, once, and gives its address."""
    folder, paths = tmp_path_factory.mktemp("reports"), {}

    def url(model):
        if model not in paths:
            paths[model] = folder / f"{len(paths)}.html"
            model.report(paths[model])
        return paths[model].as_uri()

    return url


@pytest.fixture(scope="module")
def chromium():
    program = os.environ.get("TOPICKIN_CHROMIUM") or shutil.which("chromium")
    if program is None:
        pytest.skip("chromium is not on PATH, and TOPICKIN_CHROMIUM is not set")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture
def page(chromium):
    """A new page. The test fails if the page logs anything, or asks for anything but the report itself."""
    page, faults = chromium.new_page(), []
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", faults.append)
    page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))
    yield page
    page.close()
    assert faults == []
