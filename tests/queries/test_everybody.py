"""Everybody gets a list: strangers, visitors, and users who did not like what they took."""

from functools import cache

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from variants import store, trained

import topickin

USER = "person-u0001"
QUICK = {"topics": 8, "sweeps": 30, "chains": 1}


def own_rows(user=USER):
    return store()[0].filter(user_id=user)


def same_lists(first, second):
    assert len(first)
    assert first["item"].to_list() == second["item"].to_list()


@cache
def undated(**options):
    return topickin.train(store()[0].drop("day"), **QUICK, **options)


def test_without_times_popular_counts_users():
    users = dict(store()[0]["item_id"].value_counts().rows())
    assert [users[item] for item in undated().popular()["item"]] == sorted(users.values(), reverse=True)[:10]


def test_popular_follows_the_trend():
    """Every day has a hit of its own, and the last one has fewer users in all than the old favourites."""
    generator, days = np.random.default_rng(0), np.arange(6_000) // 100
    items = np.where(generator.random(6_000) < 0.4, 100 + (days + 4) // 10, generator.integers(5, size=6_000))
    log = pl.DataFrame({"user_id": generator.integers(3_000, size=6_000), "item_id": items, "day": days})
    assert topickin.train(log, **QUICK).popular(1)["item"].to_list() == ["106"]


def test_popular_within_a_topic_keeps_to_its_genre():
    model, genres = trained("log"), dict(store()[2].select("item_id", "category").rows())
    lists = [{genres[item] for item in model.popular(3, topic=topic)["item"]} for topic in range(1, 9)]
    assert sum(len(found) == 1 for found in lists) >= 6
    assert len(set.union(*lists)) >= 7
    with pytest.raises(topickin.UsageError, match="from 1 to 8"):
        model.popular(topic=9)


@pytest.mark.parametrize("name", ["log", "collective"])
@pytest.mark.parametrize("rules", [{}, {"where": "stars > 4", "max_per": "category=2"}])
def test_with_fallback_a_stranger_gets_what_is_popular(name, rules):
    model = trained(name)
    lists = model.recommend(["stranger", USER, "other"], fallback=True, **rules)
    assert lists["source"].to_list() == ["popular"] * 10 + ["personal"] * 10 + ["popular"] * 10
    assert_frame_equal(lists[10:20].drop("source"), model.recommend(USER, **rules))
    same_lists(lists.filter(query="stranger"), model.popular(**rules))
    same_lists(
        model.recommend(history=["unheard-of"], fallback=True, explain=True, **rules), model.popular(**rules)
    )
    with pytest.raises(topickin.UnknownIdError, match="'stranger'"):
        model.recommend(["stranger", USER])


def test_a_visit_follows_the_stored_items():
    model, visit = trained("log"), trained("log").recommend(USER, 2)["item"].to_list()
    lists = model.recommend(USER, history=visit)
    assert set(lists["query"]) == {USER}
    same_lists(lists, model.recommend(history=[*own_rows()["item_id"], *visit]))
    same_lists(model.recommend("stranger", history=visit, fallback=True), model.recommend(history=visit))


def test_a_weighted_history_gets_the_list_of_the_user_who_has_it():
    model, rows = undated(weight="preference"), own_rows()
    found = model.recommend(history=rows["item_id"], weights=rows["preference"])
    assert_frame_equal(found.drop("query"), model.recommend(USER).drop("query"))


def test_weights_of_zero_and_below_only_keep_items_out():
    model, first, second = undated(), "game-10001", "game-10002"
    best = model.recommend(history=[first])["item"][0]
    expected = model.recommend(history=[first], exclude=[best, second])
    same_lists(model.recommend(history=[second, first, best, second], weights=[1, 1, 0, -1]), expected)
    with pytest.raises(topickin.UsageError, match="one finite number for each"):
        model.recommend(history=[first, second], weights=[1])


@pytest.mark.parametrize("name", ["log", "collective", "weighted"])
def test_the_histories_of_the_training_log_get_the_users_own_lists(name):
    model = trained(name)
    assert_frame_equal(model.recommend(histories=store()[0]), model.recommend(), check_row_order=False)


def test_histories_with_no_known_item_are_skipped_or_fall_back(caplog):
    log = pl.DataFrame({"user_id": ["a", "a", "b"], "item_id": ["game-10001", "new", "new"]})
    assert set(undated().recommend(histories=log)["query"]) == {"a"}
    assert "1 user with no known item" in caplog.text
    lists = undated().recommend(histories=log, fallback=True)
    assert set(lists.select("query", "source").rows()) == {("a", "personal"), ("b", "popular")}


def test_rows_that_are_no_likes_keep_their_items_out():
    log = store()[0].drop("day")
    model = topickin.train(log, rows="preference >= 4", **QUICK)
    lists = model.recommend(log["user_id"].unique(), 50)
    assert lists["query"].n_unique() == log["user_id"].n_unique() > model.info()["users"]
    assert model.recommend(fallback=True)["query"].n_unique() == log["user_id"].n_unique()
    for found in (lists, model.recommend(n=50), model.recommend(histories=log, n=50, fallback=True)):
        assert found.join(log, left_on=["query", "item"], right_on=["user_id", "item_id"]).is_empty()
