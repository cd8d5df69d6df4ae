import json
import re

import numpy as np
import polars as pl
import pytest
from saved_models import SAVED

import topickin
from topickin.demo_store import make_store
from topickin.errors import UsageError
from topickin.report import catalogue, scope
from topickin.report.contents import contents
from topickin.report.labels import axis_labels
from topickin.report.layout import tiles
from topickin.report.scope import Scope
from topickin.report.vega import vega_script


def shown(model, by=None, min_users=5):
    return contents(Scope(model.view, min_users), by)


@pytest.mark.parametrize("name", ["log", "collective"])
def test_no_user_is_shown(reported, name):
    model = reported[name]
    assert re.fullmatch(r"u\d{4}", model.view.user_ids[0])
    assert not re.search(r"\bu\d{4}\b", json.dumps(shown(model), ensure_ascii=False) + model._repr_html_())


def test_nothing_rests_on_a_few_users():
    crowd = [(f"u{user}", f"hit{item}", "2024-01-01") for user in range(30) for item in range(user % 3, 9, 3)]
    collector = [("odd", f"secret{item}", "2024-02-02") for item in range(60)]
    log = pl.DataFrame(crowd + collector, ["user_id", "item_id", "date"], orient="row")
    model = topickin.train(log, topics=4, sweeps=60, chains=1, blend=False)
    assert not re.search("secret|2024-02", json.dumps(shown(model)))
    assert "Items with fewer than 5 users: 60 of 69." in shown(model)["leftOut"]
    assert "secret" in json.dumps(shown(model, min_users=1))
    with pytest.raises(UsageError, match="min_users"):
        shown(model, min_users=50)


def test_no_name_gives_away_an_item_that_is_left_out(reported):
    model = reported["log"]
    users = model.view.trained.item_users
    page = shown(model, min_users=int(np.median(users)))
    titles = model.view.titles(np.arange(len(users)))
    held = " ".join(page["items"]["name"])
    rare = [title for title in titles if title not in held]
    assert len(rare) > 50
    assert not any(title in subject["name"] for title in rare for subject in page["topics"] + page["themes"])


def test_neither_the_order_of_the_log_nor_a_filter_shows_a_user():
    rows = [(f"u{user}", f"app{item}") for user in range(20) for item in (7, 2, 9, 4) if user != item]
    log = pl.DataFrame(rows, ["user_id", "item_id"], orient="row")
    page = shown(topickin.train(log, rows="user_id <> 'u13'", topics=2, sweeps=9, chains=1, blend=False))
    assert page["items"]["id"] == ["app2", "app4", "app7", "app9"]
    assert "u13" not in json.dumps(page)


def test_a_collective_topic_of_few_users_is_left_out(reported, monkeypatch):
    model = reported["collective"]
    monkeypatch.setattr(scope, "rare_topics", lambda *_: np.arange(8) == 2)
    assert sorted(topic["number"] for topic in shown(model)["topics"]) == [1, 2, 4, 5, 6, 7, 8]


def test_a_logs_counts_are_its_rows_where_pairs_repeat():
    log = pl.DataFrame(
        {"user_id": [f"u{user}" for user in range(6)] * 3, "item_id": ["tea"] * 12 + ["jam"] * 6}
    )
    page = shown(topickin.train(log, topics=1, sweeps=2, chains=1, blend=False))
    assert (page["termUnit"], page["items"]["size"], page["items"]["total"]) == ("rows", [6, 6], [6, 12])


@pytest.mark.parametrize("path", sorted(SAVED.glob("*.tk")), ids=lambda path: path.stem)
def test_a_saved_model_of_any_format_gets_a_report(path):
    model = topickin.load(path)
    page = json.loads(json.dumps(shown(model, min_users=1), allow_nan=False))
    names = dict(model.topic_summary()["topic", "name"].rows())
    assert {topic["number"]: topic["name"] for topic in page["topics"]}.items() <= names.items()


def test_the_chart_library_is_bundled_once_unless_its_copy_is_cut_short(tmp_path, monkeypatch):
    scripts = iter(["first", "second", "third"])
    monkeypatch.setattr("vl_convert.javascript_bundle", lambda _: next(scripts))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    in_a_new_process = vega_script.__wrapped__
    assert [in_a_new_process()[:5] for _ in range(2)] == ["first", "first"]
    next(tmp_path.glob("topickin/*.js")).write_text("fir")
    assert in_a_new_process().startswith("second")
    monkeypatch.setenv("XDG_CACHE_HOME", __file__)
    assert in_a_new_process().startswith("third")


def test_an_items_topics_are_those_of_the_api(reported):
    model = reported["text"]
    items = shown(model)["items"]
    mixture = model.mixtures(items["id"][0])
    for topic, share in items["topics"][0]:
        assert share == pytest.approx(mixture[f"topic_{topic}"].item(), rel=0.01)


def test_a_word_has_its_real_count_and_leads_to_items_that_have_it(reported):
    apps = make_store()[1]
    tags = dict(zip(apps[:, 0].cast(str), apps["tags"].str.split("|").to_list(), strict=True))
    page = shown(reported["collective"])
    words = [word for word in zip(*page["words"].values(), strict=True) if page["kinds"][word[1]] == "tags"]
    assert words
    for label, _, size, _, topics in words:
        assert size == sum(its.count(label) for its in tags.values())
        leaders = [page["items"]["id"][item] for _, _, items in topics for item in items]
        assert leaders
        assert all(label in tags[item] for item in leaders)
    for item, places in zip(page["items"]["id"], page["items"]["words"], strict=True):
        its = [place for place in places if page["kinds"][page["words"]["kind"][place]] == "tags"]
        assert {page["words"]["label"][place] for place in its} <= set(tags[item])


def test_a_large_catalogue_is_cut_and_every_item_keeps_neighbours(reported, monkeypatch):
    monkeypatch.setattr(catalogue, "MOST_ITEMS", 100)
    page = shown(reported["text"])
    assert len(page["items"]["id"]) == 100
    assert all(page["items"]["near"])
    assert any("60 of 160" in sentence for sentence in page["leftOut"])


def test_edits_show(reported):
    page = shown(reported["text"].edit(name={1: "First"}, hide=[2], merge=[3, 4]))
    assert sorted(topic["number"] for topic in page["topics"]) == [1, 3, 5, 6, 7, 8]
    assert next(topic["name"] for topic in page["topics"] if topic["number"] == 1) == "First"
    assert not {2, 4} & {topic for topics in page["items"]["topics"] for topic, _ in topics}


def test_by_chooses_the_groups(reported):
    page = shown(reported["text"], by="stars")
    assert [groups["column"] for groups in page["groups"]] == ["stars"]
    assert page["time"]
    with pytest.raises(UsageError, match="no column 'colour'"):
        shown(reported["text"], by="colour")


@pytest.mark.parametrize("width", [356, 1196])
def test_tiles_have_true_areas_and_do_not_overlap(width):
    random = np.random.default_rng(0)
    themes = [np.sort(random.pareto(1, size) + 0.01)[::-1] for size in (40, 1, 7, 20, 2, 3, 11, 5)]
    themes.sort(key=np.sum, reverse=True)
    x, y, w, h = np.array([box for _, boxes in tiles(themes, width, 600) for box in boxes]).T
    shares = np.concatenate(themes)
    assert w * h == pytest.approx(shares / shares.sum() * width * 600)
    assert (x + w).max() == pytest.approx(width)
    before_x, before_y = (x + w)[:, None] <= x + 1e-6, (y + h)[:, None] <= y + 1e-6
    assert (before_x | before_x.T | before_y | before_y.T | np.eye(len(x), dtype=bool)).all()


def test_labels_that_are_cut_still_differ():
    series = "The Elder Scrolls V Skyrim Special Edition - "
    labels = [
        f"{series}Dawnguard",
        f"{series}Dragonborn",
        "Solitaire",
        "Solitaire",
        "天气" * 20,
        "天气" * 21,
        "Go",
    ]
    short = [forms["short"] for forms in axis_labels(labels, list("1234567"))]
    assert len(set(short)) == len(labels)
    assert max(map(len, short)) <= 20
    assert (short[0].endswith("Dawnguard"), short[2], short[-1]) == (True, "Solitaire #3", "Go")
