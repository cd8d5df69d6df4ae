"""Shares by group and by period, and each document's main topics."""

from datetime import UTC, datetime

import numpy as np
import polars as pl
import pytest
import variants
from planted_subjects import table, topic_of, train, trained

import topickin
from topickin.data.sparse_rows import SparseRows
from topickin.queries.prevalence import groupings
from topickin.topics.groups import column_groups, time_groups
from topickin.topics.prevalence import group_shares


def test_shares_follow_the_planted_trend():
    model = trained()
    found = model.prevalence("date", every="decade")
    assert found.columns == ["group", "topic", "name", "share", "low", "high", "documents"]
    sport = found.filter(pl.col("name").str.starts_with("sport")).group_by("group").agg(pl.sum("share"))
    assert dict(sport.rows()) == pytest.approx({"2000": 0.6, "2010": 0.3, "2020": 0.1}, abs=0.07)
    assert set(found["documents"]) == {300}
    assert ((found["low"] <= found["share"]) & (found["share"] <= found["high"])).all()
    assert groupings(model.view) == ["subject", "date"]


def test_a_themes_share_is_that_of_its_topics():
    model = trained()
    topics = model.prevalence("subject").join(model.topic_summary()["topic", "theme"], "topic")
    summed = topics.group_by("group", "theme").agg(pl.sum("share")).sort("group", "theme")
    np.testing.assert_allclose(model.prevalence("subject", themes=True)["share"], summed["share"], atol=1e-5)


@pytest.mark.parametrize("documents", [3, 40])
@pytest.mark.parametrize("concentration", [0.3, 30])
def test_intervals_cover_the_true_share_about_95_times_in_100(documents, concentration):
    random, truth = np.random.default_rng(0), np.array([0.6, 0.3, 0.1])
    sizes = np.ceil(random.lognormal(2, 1.3, 400 * documents))
    counts = SparseRows.from_dense(random.dirichlet(concentration * truth, len(sizes)) * sizes[:, None])
    _, low, high = group_shares(counts, sizes, np.arange(400).repeat(documents))
    assert 0.92 < ((low <= truth) & (truth <= high)).mean() < 0.99


def test_a_log_gives_rows_by_topic_over_time_and_by_tag():
    model, (log, _, apps) = variants.trained("log"), variants.store()
    months = log.group_by(pl.col("day").cast(pl.String).str.head(7)).agg(pl.n_unique("user_id"))
    found = model.prevalence("day", every="month")
    assert dict(found["group", "documents"].rows()) == dict(months.rows())
    assert found.equals(model.prevalence("time", every="month"))
    np.testing.assert_allclose(found.group_by("group").agg(pl.sum("share"))["share"], 1, atol=1e-5)
    assert set(model.prevalence("tags")["group"]) <= set(
        apps["tags"].str.split("|").explode(empty_as_null=True)
    )
    assert model.prevalence("day", every="day", min_users=12)["documents"].min() >= 12
    assert model.prevalence("category", min_users=10**6).is_empty()
    assert (
        variants.trained("collective")
        .prevalence("day", every="month")["documents"]
        .equals(found["documents"])
    )


@pytest.mark.parametrize(
    ("every", "labels"),
    [
        ("day", ["1969-12-31", "2024-12-29", "2024-12-30"]),
        ("week", ["1969-12-29", "2024-12-23", "2024-12-30"]),
        ("quarter", ["1969-10", "2024-10"]),
        ("decade", ["1960", "2020"]),
        (None, ["1969", "2024"]),
    ],
)
def test_periods_begin_where_the_calendar_does(every, labels):
    days = [(2024, 12, 30), (1969, 12, 31), (2024, 12, 29)]
    seconds = np.array([datetime(*day, 23, tzinfo=UTC).timestamp() for day in days])
    assert time_groups(seconds, "datetime", every).labels == labels
    assert time_groups(1000 * seconds, "milliseconds", every).labels == labels


def test_numbers_sort_as_numbers_and_many_become_ranges():
    labels, numbers = column_groups(pl.Series([10, None, 9, 10]), None)
    assert (labels, numbers.tolist()) == (["9", "10"], [1, -1, 0, 1])
    assert column_groups(pl.Series(np.arange(1000) / 100), None).labels[:4] == ["0", "0.2", "0.4", "0.6"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"by": "colour"}, "It has: .*subject"),
        ({"by": "subject", "every": "year"}, "needs a column of dates"),
        ({"by": "date", "every": "eon"}, "every"),
    ],
)
def test_a_wrong_grouping_is_refused(options, message):
    with pytest.raises(topickin.UsageError, match=message):
        trained().prevalence(**options)


def test_top_gives_the_main_topics_and_none_for_an_empty_document():
    model = train(
        pl.concat([table(200), table(1, seed=5).with_columns(text=pl.lit(""))]), sweeps=20, chains=1
    )
    top, wide = model.mixtures(top=2), model.mixtures()
    assert top.columns == ["id", "rank", "topic", "name", "share"]
    assert set(wide["id"]) - set(top["id"]) == {"d5-0"}
    first, shares = top.filter(rank=1), variants.shares(wide)[:200]
    np.testing.assert_array_equal(first["topic"], shares.argmax(axis=1) + 1)
    np.testing.assert_allclose(first["share"], shares.max(axis=1), atol=1e-6)
    inferred = trained().infer(["food0w1 food0w2", "nothing known"], top=1)
    assert inferred["topic"].to_list() == [topic_of(trained(), "food", 0)]


def test_a_trend_does_not_widen_the_intervals_of_lone_documents():
    trend = np.linspace(0.1, 0.9, 200)
    shares = np.random.default_rng(0).beta(100 * trend, 100 * (1 - trend))
    counts = SparseRows.from_dense(np.column_stack([shares, 1 - shares]))
    _, low, high = (each[:, 0] for each in group_shares(counts, np.ones(200), np.arange(200)))
    assert ((low <= trend) & (trend <= high)).mean() > 0.92
    assert (high - low).max() < 0.25
