"""Lists use the time and the order of a log's rows, in whatever form it has them."""

from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest

import topickin
from topickin.data.arrays import starts_of
from topickin.data.interactions import Interactions
from topickin.recommend.histories import Histories
from topickin.recommend.signals.base import FitOptions
from topickin.recommend.signals.sequence import Sequence
from topickin.training import recommender
from topickin.training.cuts import cuts_in_time, has_usable_times

QUICK = {"topics": 4, "sweeps": 10, "chains": 1}
ITEMS, USERS, STEPS, DAYS = 60, 900, 5, 60
FORMS = ("seconds", "days", "order", "collective", "public")


@cache
def episodes():
    """Users watch a ring of episodes in order, one a day. Only time tells the next from the one before."""
    generator = np.random.default_rng(0)
    firsts, steps = generator.integers(ITEMS, size=(USERS, 1)), np.arange(STEPS)
    days = generator.integers(DAYS, size=(USERS, 1)) + steps
    rows = {"user_id": np.arange(USERS).repeat(STEPS), "item_id": ((firsts + steps) % ITEMS).ravel()}
    return pl.DataFrame(rows | {"day": days.ravel()}).sample(fraction=1, shuffle=True, seed=0)


def with_hit(log, users):
    """On the next day, these users take a new item."""
    rows = {"user_id": users, "item_id": 999, "day": log["day"].max() + 1}
    return pl.DataFrame(rows).cast(log.schema)


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    log, folder = episodes(), tmp_path_factory.mktemp("time")
    seconds = 1_700_000_000 + 86_400 * pl.col("day") + pl.col("user_id")
    lines = log.sort("day").group_by("user_id").agg(pl.col("item_id").cast(str).str.join(" ")).sort("user_id")
    lines.write_csv(folder / "log.txt", separator=" ", include_header=False, quote_style="never")
    items = pl.DataFrame({"item_id": range(ITEMS), "tags": [f"tag{item % 7}" for item in range(ITEMS)]})
    days = topickin.train(log, **QUICK)
    days.export("public", folder / "public.tk")
    return {
        "seconds": topickin.train(log.select("user_id", "item_id", timestamp=seconds), **QUICK),
        "days": days,
        "order": topickin.train(folder / "log.txt", format="sequences", **QUICK),
        "collective": topickin.train(log, items=items, tags="tags", **QUICK),
        "public": topickin.load(folder / "public.tk"),
    }


@pytest.mark.parametrize("form", FORMS)
def test_the_next_episode_follows_the_end_of_a_history(models, form):
    model = models[form]
    assert model.recommend(history=["40", "10"], n=1)["item"].to_list() == ["11"]
    assert model.recommend(history=["10", "40"], n=1)["item"].to_list() == ["41"]
    nearest = model.similar(n=1, by="also").cast({"query": int, "item": int})
    assert ((nearest["query"] + 1) % ITEMS == nearest["item"]).mean() > 0.9


@pytest.mark.parametrize("form", FORMS)
def test_an_explanation_names_the_item_that_came_before(models, form):
    (reason,) = models[form].recommend(history=["40", "10"], n=1, explain=True)["reason"]
    assert "often follows 10" in reason


def test_without_times_the_order_of_a_history_says_nothing():
    model = topickin.train(episodes(), time="none", **QUICK)
    one, other = (model.recommend(history=items)["item"] for items in (["40", "10"], ["10", "40"]))
    assert one.equals(other)


def test_an_update_moves_the_clock(models):
    model = models["days"].update(with_hit(episodes(), np.arange(45)))
    assert model.popular(1)["item"].to_list() == ["999"]
    found = model.recommend(history=["10"], explain=True).filter(item="999")
    assert "popular now" in found["reason"].item()


def log_of(*histories, dated=True):
    """Each history is a list of (item, time)."""
    items, times = np.array([row for rows in histories for row in rows]).T
    indptr = starts_of(np.array([len(rows) for rows in histories]))
    return Interactions(indptr, items.astype(np.uint32), 5, times=times.astype(float), dated=dated)


def test_rows_with_the_same_time_weigh_the_same():
    views = Histories(log_of([(0, 1), (1, 2), (2, 2)]))
    np.testing.assert_allclose(views.last.dense()[0, :3], [0, 1 / 2, 1 / 2])
    np.testing.assert_allclose(views.recent.dense()[0, :3], np.array([0.6**2, 1, 1]) / 2.36, rtol=1e-6)
    np.testing.assert_allclose(views.fading.dense()[0, :3], [0.2, 0.4, 0.4], rtol=1e-6)


def test_neither_of_two_rows_with_the_same_time_comes_first():
    log = log_of([(0, 1), (1, 1)], [(2, 1), (3, 2)], dated=False)
    follows = Sequence.fit(log, FitOptions())["follows"].dense()
    assert follows[0, 1] == follows[1, 0] > 0
    assert follows[2, 3] > follows[3, 2] == 0


def test_a_public_table_holds_no_pair_of_few_users():
    log = log_of(*[[(0, 1), (1, 2)]] * 5, *[[(0, 1), (2, 2)]] * 4)
    for table in Sequence.fit(log, FitOptions(min_users=5)).values():
        assert not table.dense()[2].any() and not table.dense()[:, 2].any()


def test_times_that_order_nobodys_rows_are_not_used():
    assert not has_usable_times(log_of(*[[(0, day), (1, day)] for day in range(50)]))
    assert has_usable_times(log_of(*[[(0, day), (1, day + 1)] for day in range(50)]))


@pytest.mark.parametrize("dated", [True, False])
def test_a_cut_asks_only_for_rows_that_it_holds_back(models, dated):
    log = replace(Interactions.of(models["days"].view.corpus), dated=dated, tokens=None)
    cuts = cuts_in_time(log, 3, np.random.default_rng(0))
    assert len(cuts) == 3
    for cut in cuts:
        assert not dated or log.times[~cut.later].max() < log.times[cut.later].min()
        for queries in cut.queries:
            known, wanted = queries.take(np.arange(len(queries.firsts)))
            assert len(wanted) and cut.later[wanted.tokens].all()
            assert (known.times[known.indptr[1:] - 1] < wanted.times[wanted.indptr[:-1]]).all()


def test_the_reranker_learns_from_signals_that_never_saw_its_answers(monkeypatch):
    """A hit of the last day is in the model's signals, and in those of no cut."""
    seen, fit_signals = [], recommender.fit_signals

    def spy(log, *arguments):
        seen.append(len(np.unique(log.items)))
        return fit_signals(log, *arguments)

    monkeypatch.setattr(recommender, "fit_signals", spy)
    topickin.train(pl.concat([episodes(), with_hit(episodes(), np.arange(45))]), **QUICK)
    assert sorted(seen) == [ITEMS] * 3 + [ITEMS + 1]


def test_own_items_come_again_as_far_as_people_take_them_again():
    """Everyone buys a staple each day, and a durable on the first."""
    generator, days = np.random.default_rng(0), np.arange(6)
    staples, durables = generator.integers(20, size=(2, 500, 1))
    rows = {
        "user_id": np.arange(500).repeat(len(days)),
        "item_id": np.where(days > 0, staples, 100 + durables).ravel(),
        "day": (generator.integers(30, size=(500, 1)) + days).ravel(),
    }
    model = topickin.train(pl.DataFrame(rows), **QUICK)
    for history in (["3", "107"], ["107", "3"]):
        found = model.recommend(history=history, n=1, include_owned=True, explain=True)
        assert found["item"].item() == "3" and "taken before" in found["reason"].item()
