"""Saved models are scored on later rows, and a clearly worse one is named."""

from datetime import date

import polars as pl
import pytest

import topickin

QUICK = {"topics": 8, "sweeps": 30, "chains": 1, "blend": False}


@pytest.fixture(scope="module")
def logs(store):
    is_late = pl.col("day") > date(2024, 3, 10)
    return store[0].filter(~is_late), store[0].filter(is_late)


@pytest.fixture(scope="module")
def good(logs):
    return topickin.train(logs[0], **QUICK)


@pytest.fixture(scope="module")
def scrambled(logs):
    return topickin.train(logs[0].with_columns(pl.col("item_id").shuffle(0)), **QUICK)


def difference(frame):
    return frame.filter(method="difference", metric="ndcg@10").row(0, named=True)


def test_the_verdict_follows_the_paired_interval(logs, good, scrambled):
    worse, better, same = (
        difference(topickin.evaluate(logs[1], model=pair))
        for pair in ([good, scrambled], [scrambled, good], [good, good])
    )
    assert (worse["verdict"], better["verdict"], same["verdict"]) == ("worse", "better", "level")
    assert worse["high"] == -better["low"] < 0
    assert same["low"] == same["high"] == 0


def test_the_score_is_that_of_the_lists_that_users_get(logs, good):
    later = logs[1].with_columns(pl.col("item_id").cast(str))
    later = pl.concat([later, later.head(3).with_columns(user_id=pl.lit("stranger"))])
    lists = good.recommend(later["user_id"].unique(), fallback=True)
    found = later.join(lists, left_on=["user_id", "item_id"], right_on=["query", "item"], how="left")
    recall = found.group_by("user_id").agg(pl.col("rank").is_not_null().mean())["rank"]
    row = topickin.evaluate(later, model=good).filter(metric="recall@10").row(0, named=True)
    assert (row["value"], row["cases"]) == (pytest.approx(recall.mean(), abs=1e-4), len(recall))


def test_a_model_that_lost_its_users_is_worse(logs, good):
    partial = topickin.train(logs[0].filter(pl.col("user_id") < "u0100"), **QUICK)
    assert difference(topickin.evaluate(logs[1], model=[good, partial]))["verdict"] == "worse"


def test_rows_that_a_model_has_learned_from_are_no_test(logs, good):
    with pytest.raises(topickin.DataError, match="came after"):
        topickin.evaluate(logs[1], model=[good, topickin.train(pl.concat(logs), **QUICK)])


def test_public_models_are_asked_for_each_last_row(logs, good, scrambled, tmp_path):
    for name, model in (("old.tk", good), ("new.tk", scrambled)):
        model.export("public", tmp_path / name)
    frame = topickin.evaluate(logs[1], model=[tmp_path / "old.tk", tmp_path / "new.tk"])
    assert difference(frame)["verdict"] == "worse"
