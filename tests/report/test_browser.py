import polars as pl
import pytest
from playwright.sync_api import expect

import topickin


def search(page, text):
    page.fill("#search", text)
    page.keyboard.press("Enter")


def listed(page, panel, number):
    return page.locator(f"{panel} .bars").nth(number).locator("span").all_text_contents()


@pytest.mark.parametrize(
    "name", ["log", "time", "public log", "public collective", "one topic", "many topics"]
)
def test_every_variant_draws_every_part(reported, open_report, name):
    page = open_report(reported[name])
    assert page.locator("#map circle").count() == min(reported[name].info()["topics"], 200)
    for part in ("#document-heat rect", "#word-heat rect", "#curve circle", "#topic .bars li"):
        assert page.locator(part).count() > 0
    assert page.locator("#time").is_visible() == (name == "time")


def test_a_click_shows_the_topic_as_the_api_lists_it(reported, open_report):
    model = reported["collective"]
    page = open_report(model)
    page.click("[data-topic='2']")
    expected = model.topics(12).filter(topic=3)
    words = listed(page, "#topic", 0)
    assert set(words[:5]) <= set(expected.filter(kind="description")["word"])
    assert listed(page, "#topic", 2) == expected.filter(kind="item")["name"].to_list()
    expect(page.locator("#topic-facts dt")).to_have_text(["Share", "Coherence", "Stability"])
    page.fill("#relevance", "0")
    assert listed(page, "#topic", 0) != words


def test_search_shows_an_items_neighbours_and_a_words_flow(reported, open_report):
    model = reported["collective"]
    page = open_report(model)
    search(page, "１０００１")
    assert listed(page, "#detail", 1) == model.similar(10001, 8)["name"].to_list()
    page.fill("#search", "狙击")
    page.get_by_role("option", name="狙击枪 word of description").click()
    best = model.word("狙击枪")["name"][0]
    page.locator(".flow text", has_text=best).first.click()
    expect(page.locator("#detail h2 span")).to_have_text(best)
    page.fill("#search", "no such thing")
    expect(page.locator("#matches")).to_contain_text("No match")


def test_the_keyboard_is_enough(reported, open_report):
    page = open_report(reported["log"])
    before = int(page.input_value("#topic-menu"))
    for key in ("Tab", "Tab", "ArrowRight"):
        page.keyboard.press(key)
    assert int(page.input_value("#topic-menu")) == (before + 1) % 8
    page.keyboard.type("/1000")
    page.keyboard.press("ArrowDown")
    second = page.locator("#match-1 span").text_content()
    page.keyboard.press("Enter")
    expect(page.locator("#detail h2 span")).to_have_text(second)
    page.keyboard.press("Escape")
    expect(page.locator("#detail")).to_be_hidden()


def test_a_narrow_dark_screen(reported, open_report):
    page = open_report(reported["time"], viewport={"width": 360, "height": 700}, color_scheme="dark")
    search(page, "dragon")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    expect(page.locator("body")).to_have_css("background-color", "rgb(17, 20, 27)")


def test_markup_in_a_name_stays_text(inputs, open_report):
    name = "</script><!--<script>alert(1)</script><b>$data"
    names = pl.DataFrame({"item_id": ["101"], "name": [name]})
    model = topickin.train(inputs / "clean.tsv", items=names, topics=2, sweeps=20, chains=1, blend=False)
    page = open_report(model)
    search(page, "<script>")
    expect(page.locator("#detail h2 span")).to_have_text(name)
    assert page.locator("script").count() == 2
    assert "<script>" not in model._repr_html_()
    assert "&lt;script&gt;" in model._repr_html_()
