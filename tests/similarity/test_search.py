"""What `search` finds."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import random_array

import topickin
from topickin.errors import UnknownIdError, UsageError
from topickin.queries.search import snippets
from topickin.similarity.neighbours import Neighbours
from topickin.similarity.postings import Postings, Query
from topickin.text.snippets import around

SUBJECTS = {
    "war": "tank rifle sniper soldier grenade battle army trench bullet cannon",
    "food": "recipe kitchen oven pastry noodle flavour dinner sauce bakery salad",
    "home": "租房 房子 公寓 房东 中介 装修 家具 楼盘 物业 地铁",
}
SPECIAL = [
    ("rail", "Ticket Hero", "com.rail.ticket", "dinner recipe 12306 <b>Himalaya</b> &amp; sauce"),
    ("who", "The Who", "org.band.io", "tank battle Pokémon dota2 heater"),
    ("shop", "淘宝网", "com.taobao", "公寓 家具 天气预报"),
    ("mix", "Mix", "com.mix", "army army bakery bakery 物业 地铁"),
    ("long", "Long", "com.long", "noodle salad " * 100 + "a zeppelin lands here " + "oven pastry " * 100),
]
QUICK = {"topics": 3, "sweeps": 30, "chains": 2}


@pytest.fixture(scope="module")
def apps():
    generator = np.random.default_rng(0)
    rows = [
        (f"{subject}{n}", f"App {n}", f"com.app.a{n}", " ".join(generator.choice(words.split(), 5)))
        for subject, words in SUBJECTS.items()
        for n in range(80)
    ]
    return pl.DataFrame(rows + SPECIAL, ["app_id", "name", "package", "description"], orient="row")


@pytest.fixture(scope="module")
def model(apps):
    return topickin.train(apps, text="description", **QUICK)


@pytest.mark.parametrize(
    ("query", "item"),
    [
        ("12306", "rail"),
        ("himalayas", "rail"),
        ("ticket hero", "rail"),
        ("com.rail.ticket", "rail"),
        ("org.band.io", "who"),
        ("taobao", "shop"),
        ("The Who", "who"),
        ("pokemon", "who"),
        ("dota", "who"),
        ("淘宝", "shop"),
        ("天氣預報", "shop"),
        ("tickethero", "rail"),
        ("here", "long"),
    ],
)
def test_every_word_number_name_and_package_is_found(model, query, item):
    assert model.search(query)["item"][0] == item


def test_texts_with_the_word_come_first_and_then_those_on_its_subject(model, apps):
    holders = set(apps.filter(pl.col("description").str.contains("sniper"))["app_id"])
    found = model.search("snipers", n=80)
    assert set(found["item"][: len(holders)]) == set(found.filter(pl.col("score") > 0.5)["item"]) == holders
    assert all(item.startswith(("war", "who", "mix")) for item in found["item"])


def test_a_name_beats_the_texts_that_mention_it_and_a_chance_phrase_is_not_put_first():
    texts = [f"{a} {b} {a}" for a in ("tank", "rifle", "army") for b in ("battle", "war", "gun")] * 10
    texts += ["gun, tank, war"] * 20 + ["oven pastry sauce salad"] * 50
    rows = [(f"a{n}", f"App {n}", text) for n, text in enumerate(texts)]
    rows += [
        ("named", "Rifle War", "oven sauce"),
        ("chance", "Chef", "oven pastry salad sauce dinner gun tank war"),
    ]
    table = pl.DataFrame(rows, ["app_id", "name", "description"], orient="row")
    model = topickin.train(table, text="description", **QUICK)
    assert model.search("rifle war")["item"][0] == "named"
    assert "chance" not in model.search("gun tank war")["item"]


def test_an_unknown_word_falls_back_to_its_parts(model):
    assert all("租房" in text or "房子" in text for text in model.search("租房子")["snippet"])


@pytest.mark.parametrize("query", ["xylophone", "魑魅魍魉", "", "?!", "\0"])
def test_a_query_that_matches_nothing_gets_a_message(model, query):
    with pytest.raises(UnknownIdError, match="No item matches"):
        model.search(query)


@pytest.mark.parametrize("is_large", [False, True])
def test_a_rare_word_is_followed_by_its_subject_in_a_model_of_any_size(model, monkeypatch, is_large):
    monkeypatch.setattr(Neighbours, "is_large", is_large)
    found = model.search("heater", n=120)
    assert found["item"][0] == "who" and found["item"].is_unique().all()
    assert found["item"][1:50].str.starts_with("war").all()
    assert all(model.search("heater", n=n).equals(found.head(n)) for n in (1, 10))


def test_a_longer_list_starts_with_a_shorter_one(model):
    for ask, query in ((model.search, "tank oven 公寓"), (model.similar, "mix")):
        longest = ask(query, n=200)
        assert len(longest) > 100
        assert longest["score"].is_sorted(descending=True)
        assert all(ask(query, n=n).equals(longest.head(n)) for n in (3, 100, 120))


def test_a_condition_changes_no_score(model):
    everything = model.search("tank", n=100).filter(pl.col("name").str.ends_with("7"))
    some = model.search("tank", n=len(everything), where="name like '%7'")
    assert some.select("item", "score").equals(everything.select("item", "score"))


def test_a_snippet_shows_the_match_without_markup(model):
    assert model.search("12306")["snippet"][0] == "dinner recipe 12306 Himalaya & sauce"
    assert "a zeppelin lands here" in model.search("zeppelin")["snippet"][0]
    assert snippets(model.view, model.view.find_items(["long"]), 20) == ["noodle salad noodle…"]


@given(st.text("ab 苹<>", max_size=200), st.integers(10, 60))
def test_a_snippet_is_bounded(text, length):
    assert len(around(text, ["ab", "苹"], length)) <= length


def test_search_follows_updates_and_removals(model, apps):
    new = pl.DataFrame([("new", "Kite", "com.kite", "tank marzipan")], apps.columns, orient="row")
    updated = model.update(new, remove_items=["shop"])
    assert updated.search("marzipan").row(0, named=True)["snippet"] == "tank marzipan"
    assert updated.search("12306")["item"][0] == "rail"
    with pytest.raises(UnknownIdError):
        updated.search("天气预报")


def test_names_are_found_in_a_log_and_users_are_not(apps):
    log = pl.DataFrame(
        {"user_id": ["alice", "alice", "bob", "bob"], "item_id": ["who", "rail", "rail", "shop"]}
    )
    assert topickin.train(log, items=apps, **QUICK).search("tickets")["item"].to_list() == ["rail"]
    with pytest.raises(UsageError, match="needs words"):
        topickin.train(log, **QUICK).search("tickets")
    with pytest.raises(UnknownIdError):
        topickin.train(log, items=apps, text="description", **QUICK).search("alice")


def test_a_few_tags_for_each_item_still_count_in_alike():
    generator = np.random.default_rng(0)
    log = pl.DataFrame({"user_id": generator.integers(60, size=900), "item_id": np.arange(900) % 150})
    tags = ["|".join(generator.choice(list("abcdef"), 2, replace=False)) for _ in range(150)]
    items = pl.DataFrame({"item_id": range(150), "genres": tags})
    assert topickin.train(log, items=items, tags="genres", **QUICK).info()["text_weight"] == 0.3


def test_words_that_came_already_cut_match_in_any_case():
    model = topickin.train([["mother", "teresa"], ["Tank", "gun"], ["doll"]], **QUICK)
    assert [model.search(text)["item"][0] for text in ("Mother Teresa!", "tank")] == list(
        model.view.corpus.documents
    )[:2]


def test_the_index_finds_the_highest_scores():
    table = random_array((20_000, 6), density=0.2, format="csr", dtype=np.float32, rng=0)
    postings, items = Postings([table]), np.arange(20_000)
    query = Query(np.array([4, 0, 2, 5]), np.float32([1, 2, 0.5, 1]), np.array([True, True, True, False]))
    scores, is_full = postings.scores(query, items)
    np.testing.assert_allclose(
        scores, table[:, query.terms] @ (query.weights * postings.idf[query.terms]), 1e-5
    )
    for allowed in (None, items % 3 == 0):
        merit = (scores + 100 * is_full) * (1 if allowed is None else allowed)
        assert set(postings.best(query, 200, allowed)) == set(np.argsort(-merit)[:200])
