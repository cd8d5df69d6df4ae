import numpy as np
import pytest
from small_corpora import collective_of, log_of

from topickin.data.weighting import token_weights


@pytest.mark.parametrize("weighting", ["none", "binary", "log"])
def test_plain_rows_need_no_weights(weighting):
    assert token_weights(log_of({"1": "ab", "2": "a"}), weighting) is None


@pytest.mark.parametrize(
    ("weighting", "expected"),
    [("none", [1, 7, 2, 0.25]), ("binary", [1 / 3, 1, 2 / 3, 1]), ("log", [2 / 3, 3, 4 / 3, np.log2(1.25)])],
)
def test_a_pairs_tokens_share_its_weight(weighting, expected):
    weights = token_weights(log_of({"1": "aba", "2": "a"}, values=np.float32([1, 7, 2, 0.25])), weighting)
    assert weights.dtype == np.float32
    assert weights == pytest.approx(expected)


def test_tfidf_favours_rare_words_and_erases_none():
    weights = token_weights(log_of({"1": "ab", "2": "a", "3": "a"}), "tfidf")
    assert weights.mean() == pytest.approx(1)
    assert 0 < weights[0] < weights[1]


@pytest.mark.parametrize("weighting", ["binary", "log", "tfidf"])
def test_extreme_values_stay_positive_and_finite(weighting):
    weights = token_weights(log_of({"1": "aab"}, values=np.float32([1e-38, 3e38, 1e-30])), weighting)
    assert ((weights > 0) & np.isfinite(weights)).all()


@pytest.mark.parametrize(("users", "ratio"), [(8, 1), (1600, 100)])
def test_kinds_are_balanced_within_a_bound(users, ratio):
    weights = token_weights(collective_of({"a": ["tag", *(f"u{n}" for n in range(users))]}), "none")
    assert weights.mean() == pytest.approx(1, rel=1e-5)
    assert weights[1:].sum() / weights[0] == pytest.approx(ratio, rel=1e-5)


def test_an_empty_kind_changes_nothing():
    assert token_weights(collective_of({"a": ["u1", "u2"]}), "none") is None
