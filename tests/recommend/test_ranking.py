"""The parts that rank, each against the plain way to compute the same."""

import numpy as np
import pytest
import scipy.optimize

from topickin.data.sparse_rows import SparseRows
from topickin.recommend.descent import minimise
from topickin.recommend.evidence import gather_evidence
from topickin.recommend.reranker import Candidates, fit_reranker, probabilities


@pytest.mark.parametrize("items", [1, 15, 70])
def test_evidence_equals_its_formulas(items):
    has = (np.random.default_rng(0).random((200, items)) < 0.3).astype(float)
    evidence = gather_evidence(SparseRows.from_dense(has), 30.0, 2)
    others = 1 - np.eye(items)
    walk = (has / has.sum(axis=0)).T @ (has / np.maximum(has.sum(axis=1, keepdims=True), 1))
    np.testing.assert_allclose(evidence.walk.dense(), walk * others, rtol=1e-4)
    inverse = np.linalg.inv(has.T @ has + 30 * np.eye(items))
    np.testing.assert_allclose(evidence.ridge.dense(), -inverse / inverse.diagonal() * others, atol=1e-5)


def candidates(queries):
    """Lists in which the first feature marks the wanted item, and the rough score says nothing."""
    features = np.random.default_rng(queries).normal(size=(3, queries, 10)).astype(np.float32)
    items = np.tile(np.arange(10, dtype=np.uint32), (queries, 1))
    gains = (items == features[0].argmax(axis=1)[:, None]).astype(np.float32)
    return Candidates(items, np.ones(items.shape, np.float32), features), gains


def test_the_rankers_gradient_matches_its_loss(monkeypatch):
    problems = []

    def spy(loss, start, _):
        problems.append((loss, start))
        return start

    monkeypatch.setattr("topickin.recommend.reranker.minimise", spy)
    fit_reranker([candidates(120), candidates(80)], 2)
    loss, start = problems[0]
    point = start + np.random.default_rng(1).normal(0, 0.3, len(start))
    slopes = [(loss(point + step)[0] - loss(point - step)[0]) / 2e-3 for step in 1e-3 * np.eye(len(point))]
    np.testing.assert_allclose(loss(point)[1], slopes, atol=2e-3)
    assert np.abs(slopes).max() > 0.1


def test_descent_finds_the_floor_of_a_curved_valley():
    found = minimise(lambda x: (scipy.optimize.rosen(x), scipy.optimize.rosen_der(x)), np.full(6, -0.5), 150)
    np.testing.assert_allclose(found, 1, atol=1e-4)


def test_the_ranker_learns_what_marks_a_hit():
    unseen, wanted = candidates(300)
    found = probabilities(unseen, fit_reranker([candidates(500)], 1))
    assert found.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert np.mean(found.argmax(axis=1) == wanted.argmax(axis=1)) > 0.9


def test_a_few_hits_fit_no_ranker():
    assert fit_reranker([candidates(20)], 1) is None
