"""Each signal against its formula, and what it takes to add one."""

import numpy as np
import polars as pl
import pytest
from variants import trained

import topickin
from topickin.data.interactions import Interactions
from topickin.data.sparse_rows import SparseRows
from topickin.errors import DataError
from topickin.lda.posterior import item_probabilities
from topickin.recommend.histories import Histories
from topickin.recommend.products import Product
from topickin.recommend.signals import SIGNALS, ease
from topickin.recommend.signals.base import FitOptions, Scores, Signal, TopicModel
from topickin.recommend.signals.random_walk import RandomWalk
from topickin.recommend.signals.topics import Topics


def log_of(has):
    return Interactions.from_matrix(SparseRows.from_dense(has))


@pytest.mark.parametrize("items", [1, 15, 70])
def test_the_walk_and_ease_equal_their_formulas(items):
    has = (np.random.default_rng(0).random((200, items)) < 0.3).astype(float)
    others = 1 - np.eye(items)
    walk = (has / has.sum(axis=0)).T @ (has / np.maximum(has.sum(axis=1, keepdims=True), 1))
    found = RandomWalk.fit(log_of(has), FitOptions(2))["walk"]
    np.testing.assert_allclose(found.dense(), walk * others, rtol=1e-4)
    inverse = np.linalg.inv(has.T @ has + ease.PENALTY * np.eye(items))
    found = ease.Ease.fit(log_of(has), FitOptions(2))["weights"]
    np.testing.assert_allclose(found.dense(), -inverse / inverse.diagonal() * others, atol=1e-5)


def test_a_failure_of_lapack_is_an_error():
    with pytest.raises(DataError, match="spftrf"):
        ease._Symmetric(4).invert()


@pytest.mark.parametrize("name", ["log", "collective"])
def test_with_no_history_the_topics_give_the_prior_mixture(name):
    model = trained(name).view.trained
    signal = Topics({}, TopicModel(model.corpus, model.chains, model.item_users))
    items = np.arange(len(model.item_users), dtype=np.uint32)
    found = signal.scores(Histories(log_of(np.zeros((1, len(items))))), items[None]).smooth[0]
    expected = [
        item_probabilities(model.corpus, chain, model.item_users)
        @ chain.priors.alpha
        / chain.priors.alpha.sum()
        for chain in model.chains
    ]
    np.testing.assert_allclose(found, np.mean(expected, axis=0), rtol=1e-4)


class Twin(Signal):
    """A toy: an item's twin is the one whose number differs in the last bit."""

    name = "twin"

    @classmethod
    def fit(cls, log, options):
        return {"twins": SparseRows.singles(np.arange(log.item_count) ^ 1, log.item_count)}

    def proposals(self, histories):
        return [Product(histories.whole, self.tables["twins"])]

    def scores(self, histories, items):
        return Scores({"has_twin": np.take_along_axis(histories.pairs.dense(), items ^ 1, axis=1)})


def test_a_new_signal_needs_only_a_class_and_a_place_in_the_list(tmp_path):
    firsts = 2 * np.random.default_rng(0).integers(60, size=(600, 3))
    items = np.r_[np.arange(120), np.hstack([firsts, firsts + 1]).ravel()]
    users = np.r_[np.zeros(120, int), np.arange(1, 601).repeat(6)]
    log = pl.DataFrame({"user": users, "item": [f"{item:03}" for item in items]})
    SIGNALS.append(Twin)
    try:
        topickin.train(log, topics=2, sweeps=10, chains=1, output=tmp_path / "model.tk")
        model = topickin.load(tmp_path / "model.tk")
        assert "has_twin" in model.view.trained.recommender.for_users.features
        assert model.recommend(history=["010", "020", "021", "030", "031"], n=1)["item"].to_list() == ["011"]
    finally:
        SIGNALS.remove(Twin)
    with pytest.raises(topickin.ModelFileError, match="twin"):
        topickin.load(tmp_path / "model.tk").recommend(history=["010"])
