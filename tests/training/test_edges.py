"""Tiny, lopsided and oddly weighted inputs, and options at their limits."""

import numpy as np
import polars as pl
import pytest
from variants import shares

import topickin
from topickin import limits
from topickin.lda.topics_over_time import TIME_BINS, real_times, time_bins


def log(*rows):
    return pl.DataFrame(rows, ["user_id", "item_id", "hours"][: len(rows[0])], orient="row")


PAIRS = log(("a", "x"), ("a", "y"), ("b", "y"), ("b", "z"), ("c", "x"))
GAMES = pl.DataFrame({"id": ["x", "y", "z"], "text": ["tank gun", "", "doll"]})

CASES = {
    "a single row": (log(("a", "x")), {}),
    "a single word": ([["tank"]], {}),
    "one user": (log(*(("a", f"i{item}") for item in range(30))), {}),
    "one item": (log(*((f"u{user}", "x") for user in range(30))), {}),
    "a tiny collective": (PAIRS, {"items": GAMES, "text": "text"}),
    "empty documents": ([[], ["tank", "gun"], [], ["gun"], []], {}),
    "one topic": (PAIRS, {"topics": 1}),
    "17 topics on 3 items": (PAIRS, {"topics": 17}),
    "the most topics": (PAIRS, {"topics": limits.MAX_TOPICS, "sweeps": 12, "chains": 1}),
    "a grid larger than the corpus": (PAIRS, {"grid": 9, "sweeps": 12}),
    "no sweeps": (PAIRS, {"sweeps": 0}),
    "the least priors": (PAIRS, {"alpha": limits.MIN_PRIOR, "beta": limits.MIN_PRIOR}),
    "the largest priors": (PAIRS, {"alpha": limits.MAX_PRIOR, "beta": limits.MAX_PRIOR}),
    "the largest seed": (PAIRS, {"seed": 2**63 - 1}),
    "huge weights": (PAIRS.with_columns(hours=1e15), {"weight": "hours", "weighting": "none"}),
    "tiny weights": (PAIRS.with_columns(hours=1e-15), {"weight": "hours"}),
    "tfidf": (PAIRS, {"weighting": "tfidf"}),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("case", CASES)
def test_it_trains_answers_and_updates(case):
    data, options = CASES[case]
    first = topickin.train(data, **options)
    for model in (first, first.update(sweeps=2)):
        assert np.isfinite(model.info()["log_likelihood"])
        np.testing.assert_allclose(shares(model.mixtures()).sum(axis=1), 1, atol=1e-5)
        assert model.topics()["probability"].is_between(0, 1).all()
        assert model.themes()["share"].sum() == pytest.approx(1, abs=1e-4)
        assert model.topic_summary()["name"].is_unique().all()
        lists = [model.similar(by=by) for by in ("alike", "dot", "l1")]
        if "users" in model.info():
            lists += [model.similar(by="also"), model.recommend(explain=True)]
        assert all(found["score"].is_finite().all() for found in lists)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("span", [(-1e308, 1e308), (0, 5e-324), (7, 7)])
def test_any_span_of_time_fits_the_bins(span):
    bins = time_bins(np.array(span, float), span)
    assert bins[0] <= bins[1] < TIME_BINS
    assert np.isfinite(real_times(np.array([0.0, 0.5, 1.0]), span)).all()


def test_counts_past_65_535_reach_the_model():
    model = topickin.train(np.array([[70_000, 1], [0, 2]]), topics=1, sweeps=2, chains=1, blend=False)
    assert model.view.shown.word_counts.dense().ravel().tolist() == [70_000, 3]


@pytest.mark.parametrize(
    ("weighting", "expected"),
    [("none", [0.25, 10_000, 1]), (None, np.log2([1.25, 10_001, 2])), ("binary", [1] * 3)],
)
def test_weights_count_as_given_and_cost_one_token(weighting, expected):
    rows = log(("a", "x", 0.25), ("a", "y", 10_000.0), *((f"u{user}", "z", 1.0) for user in range(100)))
    model = topickin.train(rows, weight="hours", weighting=weighting, topics=2, sweeps=20, blend=False)
    assert model.info()["tokens"] == 102
    np.testing.assert_allclose(model.view.shown.word_counts.row_sums() / [1, 1, 100], expected, rtol=0.01)


def test_given_priors_and_sweeps_stay_as_given():
    facts = topickin.train(PAIRS, topics=2, alpha=0.2, beta=0.01, sweeps=37, chains=3).info()
    assert [facts[name] for name in ("alpha", "beta", "sweeps", "chains")] == [0.2, 0.01, 37, 3]
    assert "chosen" not in facts


@pytest.mark.parametrize(
    "option",
    [
        {"topics": 0},
        {"topics": limits.MAX_TOPICS + 1},
        {"topics": 2.5},
        {"alpha": 0},
        {"beta": float("nan")},
        {"sweeps": -1},
        {"chains": limits.MAX_CHAINS + 1},
        {"grid": limits.MAX_GRID + 1},
        {"seed": None},
        {"threads": 0},
        {"weighting": "cube"},
        {"weighting": ["log"]},
        {"blend": "no"},
        {"topcis": 3},
        {"resume": True},
    ],
    ids=str,
)
def test_a_wrong_option_is_refused_before_the_data_is_read(option):
    with pytest.raises(topickin.UsageError):
        topickin.train("absent.tsv", **option)
