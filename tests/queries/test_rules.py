"""The rules hold in every kind of list."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from variants import store, trained

import topickin
from topickin.data.sparse_rows import SparseRows
from topickin.recommend import variety

USER, ITEM = "person-u0001", "game-10001"
LISTS = {
    "recommend": lambda model, **options: model.recommend(USER, **options),
    "topics alone": lambda model, **options: model.recommend(USER, blend=False, **options),
    "history": lambda model, **options: model.recommend(history=[ITEM], **options),
    "alike": lambda model, **options: model.similar(ITEM, **options),
    "also": lambda model, **options: model.similar(ITEM, by="also", **options),
    "dot": lambda model, **options: model.similar(ITEM, by="dot", **options),
    "popular": lambda model, **options: model.popular(**options),
}
SEARCH = {"search": lambda model, **options: model.search("dragon", **options)}


@pytest.fixture(params=LISTS)
def ask(request):
    return lambda **options: LISTS[request.param](trained("collective"), **options)


@pytest.fixture(params=LISTS | SEARCH)
def ask_or_search(request):
    return lambda **options: (LISTS | SEARCH)[request.param](trained("collective"), **options)


def with_apps(lists):
    return lists.join(store()[2], left_on="item", right_on="item_id", maintain_order="left")


def unowned():
    return sorted(set(store()[2]["item_id"]) - {ITEM, *store()[0].filter(user_id=USER)["item_id"]})


def test_excluded_items_make_room_for_others(ask_or_search):
    first = ask_or_search(n=5)["item"].to_list()
    lists = ask_or_search(n=5, exclude=[*first[:3], "not-in-the-model"])
    assert len(lists) == 5
    assert not set(first[:3]) & set(lists["item"])


def test_every_candidate_is_listed_and_nothing_else(ask_or_search):
    candidates = unowned()[::7]
    lists = ask_or_search(n=100, candidates=[*candidates, "not-in-the-model"], exclude=candidates[:1])
    assert sorted(lists["item"]) == candidates[1:]
    assert lists["score"].is_sorted(descending=True)
    assert ask_or_search(candidates=[]).is_empty()


def test_caps_hold_and_reach_as_deep_as_a_full_list_needs(ask):
    assert with_apps(ask(max_per={"category": 1}))["category"].value_counts()["count"].to_list() == [1] * 8
    lists = with_apps(ask(n=14, max_per=["category=2", "stars=3"]))
    assert len(lists) == 14
    assert lists["category"].unique_counts().max() == 2
    assert lists["stars"].unique_counts().max() <= 3


def test_a_narrow_condition_still_fills_the_list(ask):
    for category in store()[2]["category"].unique():
        assert with_apps(ask(where=f"category = '{category}'"))["category"].to_list() == [category] * 10


@pytest.mark.parametrize(
    "rules", [{}, {"diversity": 0.4}, {"max_per": "category=3"}, {"where": "stars > 3.5"}]
)
def test_the_first_ten_do_not_depend_on_the_length(ask_or_search, rules):
    assert_frame_equal(ask_or_search(n=150, **rules).head(10), ask_or_search(**rules))


def test_diversity_brings_in_other_genres(ask):
    genres = [with_apps(ask(diversity=diversity))["category"].n_unique() for diversity in (0, 1)]
    assert genres[1] >= max(genres[0], 5)


def test_a_batch_under_rules_equals_its_single_queries():
    model, rules = trained("log"), {"max_per": "category=1", "diversity": 0.3, "exclude": [ITEM]}
    users, items = store()[0]["user_id"].unique().sort()[:20], unowned()[:40]
    for query, ids in ((model.recommend, users), (model.similar, items)):
        assert_frame_equal(query(ids, **rules), pl.concat(query(one, **rules) for one in ids))


def test_own_items_come_again_only_when_asked():
    model, own = trained("log"), set(store()[0].filter(user_id=USER)["item_id"])
    assert own <= set(model.recommend(USER, 1000, include_owned=True)["item"])
    assert not own & set(model.recommend(USER, 1000)["item"])


def test_items_with_no_value_are_not_capped():
    log, _, apps = store()
    apps = apps.with_columns(series=pl.when(pl.col("item_id") < "game-10100").then(pl.lit("one")))
    lists = topickin.train(log, items=apps, topics=4, sweeps=5, chains=1, blend=False).popular(
        30, max_per="series=1"
    )
    assert (len(lists), (lists["item"] < "game-10100").sum()) == (30, 1)


def test_where_knows_users_and_first_times_without_an_item_table():
    log = store()[0]
    model = topickin.train(log, topics=4, sweeps=5, chains=1, blend=False)
    facts = log.group_by("item_id").agg(users=pl.len(), first=pl.col("day").min().cast(str))
    for where, expected in (
        ("users >= 20", pl.col("users") >= 20),
        (
            "first_time > '2024-01-10' and users < 15",
            (pl.col("first") > "2024-01-10") & (pl.col("users") < 15),
        ),
        ("first_time = '2024-01-01'", pl.col("first") == "2024-01-01"),
    ):
        assert set() < set(model.popular(1000, where=where)["item"]) == set(facts.filter(expected)["item_id"])


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"diversity": 1.5}, "`diversity`"),
        ({"diversity": float("nan")}, "`diversity`"),
        ({"max_per": "category"}, "genre=2"),
        ({"max_per": {"category": 0}}, "1 or more"),
        ({"max_per": "colour=2"}, "'colour'"),
        ({"candidates": ["nothing", "known"]}, "no item of `candidates`"),
    ],
)
def test_a_wrong_rule_names_its_cause(rules, message):
    with pytest.raises(topickin.TopickinError, match=message):
        trained("log").similar(ITEM, **rules)


@given(st.integers(0, 10**6), st.sampled_from([0.0, 0.3, 1.0]), st.integers(1, 4))
def test_picking_equals_the_plain_greedy_rule(seed, diversity, cap):
    generator = np.random.default_rng(seed)
    profiles = SparseRows.from_dense(generator.random((40, 6)) ** 4, 0.02).unit_rows()
    scores, groups = -np.sort(-generator.random(40, np.float32)), generator.integers(4, size=(40, 1))
    novelty, expected = np.exp(-6 * (profiles.dense() @ profiles.dense().T) ** 2), []
    for _ in range(10):
        values = scores ** (1 - diversity) * novelty[:, expected].min(axis=1, initial=1) ** diversity
        values[expected] = values[np.bincount(groups[expected, 0], minlength=4)[groups[:, 0]] >= cap] = 0
        expected += [values.argmax()] if values.any() else []
    ranked = SparseRows(np.array([0, 40]), np.arange(40, dtype=np.uint32), scores, 40)
    assert (
        variety.varied(ranked, 10, groups, np.full(4, cap), profiles, diversity).columns.tolist() == expected
    )
