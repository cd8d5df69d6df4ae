import csv
import io
import shutil
import time
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from firefox_driver import firefox_page
from playwright.sync_api import expect

import topickin

TAB_ADDRESSES = "[...document.querySelectorAll('nav a')].map((link) => link.hash)"
CORNERS = "(all) => all.map((node) => node.getBoundingClientRect()).map((r) => [r.x, r.y, r.right, r.bottom])"


def wait_for(page, title):
    """Until the view whose title starts so is drawn."""
    deadline = time.monotonic() + 20
    state = "document.querySelector('main').ariaBusy + ' ' + document.title"
    while not (found := page.evaluate(state)).startswith(f"false {title}"):
        assert time.monotonic() < deadline, found
        time.sleep(0.01)


def go(page, address):
    """Follow a link within the page, and wait until its view is drawn."""
    page.evaluate(
        """(address) => new Promise((done) => {
            addEventListener("hashchange", done, { once: true });
            location.hash = address;
        })""",
        address,
    )
    wait_for(page, "")


def downloaded(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    return download.value.path()


def csv_rows(path):
    return list(csv.DictReader(io.StringIO(path.read_text("utf-8-sig"))))


@pytest.fixture(params=["chromium", "firefox"])
def any_page(request, tmp_path):
    if request.param == "chromium":
        yield request.getfixturevalue("page")
        return
    program = shutil.which("firefox-esr") or shutil.which("firefox")
    if program is None:
        pytest.skip("Firefox is not on PATH")
    with firefox_page(program, tmp_path) as page:
        yield page


@pytest.fixture(scope="module")
def awkward():
    """A log whose items have names as real ones do, or as an attacker's would."""
    names = ["Half-Life 2", "Pokémon Go\x07", "理财宝 - 基金", "=1+1", "</script><!--<b>$data", "__proto__"]
    log = [(f"u{user}", f"a&b #{item}") for user in range(12) for item in range(6) if (user + item) % 4]
    items = pl.DataFrame({"item_id": [f"a&b #{item}" for item in range(6)], "name": names})
    log = pl.DataFrame(log, ["user_id", "item_id"], orient="row")
    return topickin.train(log, items=items, topics=2, sweeps=20, chains=1, blend=False)


def test_back_reload_and_tab(any_page, reported, report_url):
    page, model = any_page, reported["collective"]
    first, second = model.similar(10001, 2)["item"]
    name, neighbour = model.view.titles(model.view.find_items(["10001", second]))
    page.goto(f"{report_url(model)}#item=10001")
    wait_for(page, name)

    page.evaluate("document.querySelector('.entries a').focus()")
    assert page.evaluate("document.activeElement.hash") == f"#item={first}"
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    wait_for(page, neighbour)
    page.reload()
    wait_for(page, neighbour)
    assert page.evaluate("location.hash") == f"#item={second}"
    page.go_back()
    wait_for(page, name)

    # A chart's marks are links too.
    page.evaluate("document.querySelector('.caption button:last-child').focus()")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    wait_for(page, "Topic ")


@pytest.mark.parametrize("name", ["log", "text", "public log", "one topic"])
def test_every_view_draws_within_a_phones_screen(page, reported, report_url, name):
    page.set_viewport_size({"width": 390, "height": 800})
    page.emulate_media(color_scheme="dark")
    page.goto(report_url(reported[name]))
    wait_for(page, "Overview")
    addresses = [*page.evaluate(TAB_ADDRESSES), "#theme=1", "#topic=1"]
    assert ("#view=time" in addresses) == (name not in ("public log", "one topic"))
    go(page, "#topic=1")
    links = page.evaluate("[...document.querySelectorAll('main a')].map((a) => a.getAttribute('href'))")
    firsts = {link.partition("=")[0]: link for link in reversed(links)}
    addresses += [firsts[kind] for kind in ("#item", "#word", "#group", "#period") if kind in firsts]
    titles = set()
    for address in addresses:
        go(page, address)
        titles.add(page.title())
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        assert page.evaluate("[...document.querySelectorAll('.chart')].every((chart) => chart.firstChild)")
    assert len(titles) == len(addresses)
    assert not any(title.startswith("Not found") for title in titles)


def test_the_table_sorts_and_back_returns_to_the_same_place(page, reported, report_url):
    model = reported["many topics"]
    page.goto(report_url(model))
    page.click("#sort-coherence")
    expect(page.locator("td.coherence").first).to_have_text(f"{model.topic_summary()['coherence'].max():.2f}")
    page.click("button.more")
    page.locator("td.name a").nth(250).click()
    wait_for(page, "Topic ")
    page.go_back()
    wait_for(page, "Overview")
    expect(page.locator("td.name a").nth(250)).to_be_in_viewport()
    expect(page.locator("th.coherence")).to_have_attribute("aria-sort", "descending")


def test_a_topics_words_are_those_of_the_api_and_download(page, reported, report_url):
    model = reported["text"]
    page.goto(f"{report_url(model)}#topic=3")
    words = model.topics(15, kind="description").filter(topic=3)["word"].to_list()
    assert [row["label"] for row in csv_rows(downloaded(page, "Download Words as CSV"))] == words
    picture = ElementTree.parse(downloaded(page, "Download Words as SVG"))
    assert set(words) < {text.text for text in picture.iterfind(".//{*}text")}

    page.get_by_role("slider").fill("0")
    page.reload()
    assert [row["label"] for row in csv_rows(downloaded(page, "Download Words as CSV"))] != words


def test_any_topic_joins_the_time_chart(page, reported, report_url):
    model = reported["log"]
    page.goto(f"{report_url(model)}#view=time&lines=1")
    page.select_option("#add-line", "8")
    rows = csv_rows(downloaded(page, "Download Topics over time as CSV"))
    expected = model.prevalence("time").filter(pl.col("topic").is_in([1, 8])).sort("topic", "group")
    assert [row["period"] for row in rows] == expected["group"].to_list()
    assert [float(row["share"]) for row in rows] == pytest.approx(expected["share"].to_list(), abs=1e-4)


def test_a_group_shows_its_largest_topics_and_its_items(page, reported, report_url):
    model = reported["text"]
    page.goto(f"{report_url(model)}#view=groups&by=category")
    page.locator(".chart a[href^='#group']").first.click()
    wait_for(page, "Category ")
    group = page.locator("h1").inner_text()
    largest = model.prevalence("category").filter(group=group).sort("share").row(-1, named=True)
    first = csv_rows(downloaded(page, "Download Topics as CSV"))[0]
    assert (int(first["topic"]), float(first["share"])) == pytest.approx(
        (largest["topic"], largest["share"]), abs=1e-4
    )
    expect(page.locator(".item").first).to_contain_text(group)


def test_labels_fit_their_tiles(page, reported, report_url):
    page.goto(report_url(reported["many topics"]))
    wait_for(page, "Overview")
    tiles, labels = (
        np.array(page.locator(marks).evaluate_all(CORNERS))
        for marks in (".chart a path", ".chart text:not(.has-tooltip)")
    )
    is_within = ((tiles[:, :2] <= labels[:, None, :2]) & (labels[:, None, 2:] <= tiles[:, 2:] + 2)).all(
        axis=2
    )
    assert len(tiles) > 200
    assert is_within.any(axis=1).sum() == len(labels) - len(reported["many topics"].themes()) > 50


def test_typed_names_last_and_save_as_the_table_that_edit_reads(page, reported, report_url, tmp_path):
    model = reported["log"]
    page.goto(f"{report_url(model)}#topic=2")
    page.get_by_role("button", name="Rename").click()
    page.keyboard.type('=棋牌, "cards"\n')
    go(page, "#view=names")
    page.get_by_label("Name of theme 1").fill("Action")
    page.reload()
    go(page, "#topic=2")
    expect(page.locator("h1")).to_have_text('=棋牌, "cards"')

    table = shutil.copy(downloaded(page, "Save 2 names"), tmp_path / "names.csv")
    edited = model.edit(names=table)
    assert edited.topic_summary().filter(topic=2)["name"].item() == '=棋牌, "cards"'
    assert edited.themes().filter(theme=1)["name"].item() == "Action"


def test_search_forgives_spelling_and_counts_its_matches(page, awkward, report_url):
    page.goto(report_url(awkward))
    page.keyboard.press("/")
    for typed, found in [
        ("half life", "Half-Life 2"),
        ("POKEMON", "Pokémon Go"),
        ("理财 基金", "理财宝 - 基金"),
    ]:
        page.fill("#search", typed)
        expect(page.locator("section", has=page.locator(".item"))).to_contain_text(f"1 found{found}")
    page.fill("#search", "no such thing")
    expect(page.locator("h1")).to_contain_text("No match")
    page.fill("#search", "topic 2")
    page.keyboard.press("Enter")
    wait_for(page, "Topic 2")
    page.go_back()
    expect(page.locator("#search")).to_have_value("topic 2")
    page.go_back()
    wait_for(page, "Overview")


def test_users_text_stays_text(page, awkward, report_url):
    page.goto(f"{report_url(awkward)}#search=script")
    page.locator(".item a").click()
    expect(page.locator("h1")).to_have_text("</script><!--<b>$data")
    go(page, "#view=matrices&within=__proto__")
    labels = {row["label"] for row in csv_rows(downloaded(page, "Download Items × topics as CSV"))}
    assert {"'=1+1", "__proto__"} < labels
    assert page.locator("main b").count() == 0
    picture = ElementTree.parse(downloaded(page, "Download Items × topics as SVG"))
    assert {"</script><!--<b>$data", "Pokémon Go"} < {text.text for text in picture.iterfind(".//{*}text")}
    assert "<b>$data" not in awkward._repr_html_()
    go(page, "#item=<b>")
    assert page.title().startswith("Not found")
