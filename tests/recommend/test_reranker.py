"""The reranker learns from held-out items."""

import numpy as np
import pytest

from topickin.recommend.candidates import Candidates
from topickin.recommend.reranker import Network, examples_of, fit_reranker, gradient


def lists(queries, places=10):
    """Lists in which the feature `a` marks the wanted item, and the retrieval score says nothing."""
    features = np.random.default_rng(queries).normal(size=(3, queries, places)).astype(np.float32)
    items = np.tile(np.arange(places, dtype=np.uint32), (queries, 1))
    gains = (items == features[0].argmax(axis=1)[:, None]).astype(np.float32)
    return Candidates(items, np.ones(items.shape, np.float32), dict(zip("abc", features, strict=True))), gains


def examples(queries, places=10):
    return examples_of(*lists(queries, places))


def test_the_gradient_matches_the_loss():
    batch, point = examples(50), np.random.default_rng(1).normal(0, 0.3, (5, 16))

    def loss(parameters):
        hidden = np.einsum("lfp,fu->lpu", batch.inputs, parameters[:-2]) + parameters[-2]
        odds = batch.weights * np.exp(np.maximum(hidden, 0) @ parameters[-1])
        return -(batch.gains * np.log(odds / odds.sum(axis=1, keepdims=True))).sum()

    steps = 1e-6 * np.eye(point.size).reshape(-1, *point.shape)
    slopes = [(loss(point + step) - loss(point - step)) / 2e-6 for step in steps]
    np.testing.assert_allclose(gradient(point, batch, np.arange(50)).ravel(), slopes, atol=1e-3)
    assert np.abs(slopes).max() > 1


@pytest.mark.parametrize("places", [10, 100])
def test_it_learns_what_marks_a_hit_by_the_features_name(places):
    unseen, wanted = lists(300, places)
    unseen = unseen._replace(features=dict(reversed(unseen.features.items())))
    found = Network(fit_reranker([examples(500, places)])).corrections(unseen)
    assert np.mean(found.argmax(axis=1) == wanted.argmax(axis=1)) > 0.9


def test_a_constant_feature_is_left_out():
    candidates, gains = lists(300)
    candidates.features["always"] = np.ones((300, 1))
    assert fit_reranker([examples_of(candidates, gains)]).features == ("a", "b", "c")


def test_a_few_hits_fit_no_reranker():
    assert fit_reranker([examples(20)]) is None
