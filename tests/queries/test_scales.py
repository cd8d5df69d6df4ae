"""Answers must not depend on the unit of the weights, nor on how many queries come at once."""

from dataclasses import replace

import polars as pl
import pytest

import topickin
from topickin.demo_store import make_store
from topickin.queries import recommend
from topickin.similarity import neighbours
from topickin.similarity.fitted import FittedSimilarity

LOG, APPS = make_store()
QUICK = {"topics": 8, "sweeps": 80, "chains": 2, "blend": False}


def share_of_neighbours_in_category(model):
    category = dict(zip(APPS["item_id"].cast(str), APPS["category"], strict=True))
    pairs = model.similar(n=5).select("query", "item").rows()
    return sum(category[query] == category[item] for query, item in pairs) / len(pairs)


@pytest.mark.parametrize("weighting", ["none", "log"])
def test_weights_that_are_all_tiny_still_give_topics(weighting):
    tiny = LOG.with_columns(pl.col("preference") / 10_000)
    model = topickin.train(tiny, weight="preference", weighting=weighting, **QUICK)
    assert share_of_neighbours_in_category(model) > 0.8
    assert model.mixtures().drop("id").max_horizontal().mean() > 0.6


@pytest.mark.parametrize("where", [None, "stars > 4"])
@pytest.mark.parametrize("least_blocked_items", [1, 10**6])
@pytest.mark.parametrize("text", [{}, {"text": "description"}])
def test_a_batch_of_similar_equals_its_single_queries(where, least_blocked_items, text, monkeypatch):
    monkeypatch.setattr(neighbours, "_LEAST_BLOCKED_ITEMS", least_blocked_items)
    monkeypatch.setattr(neighbours, "_MOST_NARROW_TOPICS", 16)
    trained = topickin.train(LOG, items=APPS, **text, **QUICK).view.trained
    model = topickin.Model(replace(trained, similarity=FittedSimilarity(text_weight=0.35 * bool(text))))
    singles = [model.similar(item, where=where) for item in model.view.corpus.item_ids]
    assert model.similar(where=where).equals(pl.concat(singles))


def test_users_with_the_same_short_history_get_the_list_that_each_gets_alone(monkeypatch):
    short = LOG.filter(pl.int_range(pl.len()).over("user_id") <= pl.col("user_id").rank("dense") % 3)
    short = short.with_columns(pl.col("item_id") % 12, pl.col("preference") // 3 + 1)
    model = topickin.train(short, weight="preference", **QUICK)
    monkeypatch.setattr(recommend, "_PLACES_AT_ONCE", 10**6)
    alone = model.recommend(n=3)
    monkeypatch.setattr(recommend, "_PLACES_AT_ONCE", 5_000)
    monkeypatch.setattr(recommend, "_MOST_SHARED_PLACES", 3 * 40)
    assert model.recommend(n=3).equals(alone)
