"""The parts that rank, each against the plain way to compute the same."""

import numpy as np
import pytest
import scipy.optimize
from hypothesis import given
from hypothesis import strategies as st

from topickin.corpus.sparse_rows import SparseRows
from topickin.queries.leaders import column_leaders
from topickin.ranking.alike import Neighbours, profiles, topic_focus
from topickin.ranking.best import best
from topickin.ranking.blocks import Blocks
from topickin.ranking.descent import minimise
from topickin.ranking.evidence import gather_evidence
from topickin.ranking.ranker import Shortlists, chances, fit_ranker


@given(st.integers(1, 4), st.integers(1, 900), st.integers(1, 60), st.sampled_from([2, 20, 10**6]))
def test_best_equals_a_stable_sort(rows, width, n, levels):
    scores = np.random.default_rng(width).integers(-levels, levels, (rows, width)).astype(np.float32)
    found = best(scores, n)
    for row, its_scores in enumerate(scores):
        order = np.argsort(-its_scores, kind="stable")[:n]
        order = order[its_scores[order] > 0]
        np.testing.assert_array_equal(found.row(row), (order, its_scores[order]))


@given(st.integers(1, 900), st.integers(1, 4), st.integers(1, 20), st.sampled_from([2, 20, 10**6]))
def test_column_leaders_are_the_best_of_the_transposed_table(rows, width, n, levels):
    table = np.random.default_rng(rows).integers(0, levels, (rows, width)).astype(np.float32)
    found, expected = column_leaders(SparseRows.from_dense(table), n), best(table.T.copy(), n)
    np.testing.assert_equal(found.arrays, expected.arrays)


@given(st.integers(1, 1500), st.integers(1, 12), st.integers(1, 120), st.sampled_from([2, 50]), st.booleans())
def test_skipping_blocks_loses_no_neighbour(items, topics, n, levels, restricted):
    generator = np.random.default_rng(items)
    counts = generator.integers(levels, size=(items, topics)) * (generator.random((items, topics)) < 0.3)
    rows = profiles([SparseRows.from_dense(counts)], doubt=1.0)
    asked = generator.integers(items, size=20)
    allowed = generator.random(items) < 0.1 if restricted else None
    scores = rows.dense()[asked] @ rows.dense().T
    scores[np.arange(20), asked] = 0
    expected = best(scores * allowed if restricted else scores, n)
    np.testing.assert_equal(Blocks(rows).nearest(rows.take(asked), asked, n, allowed).arrays, expected.arrays)


@pytest.mark.parametrize("items", [1, 15, 70])
def test_evidence_equals_its_formulas(items):
    has = (np.random.default_rng(0).random((200, items)) < 0.3).astype(float)
    evidence = gather_evidence(SparseRows.from_dense(has), 30.0, 2)
    others = 1 - np.eye(items)
    walk = (has / has.sum(axis=0)).T @ (has / np.maximum(has.sum(axis=1, keepdims=True), 1))
    np.testing.assert_allclose(evidence.walk.dense(), walk * others, rtol=1e-4)
    inverse = np.linalg.inv(has.T @ has + 30 * np.eye(items))
    np.testing.assert_allclose(evidence.ridge.dense(), -inverse / inverse.diagonal() * others, atol=1e-5)


def test_a_shared_subject_counts_for_more_than_shared_boilerplate():
    counts = np.zeros((203, 5))
    counts[np.arange(3, 203), np.arange(200) % 4] = 9
    counts[3:, 4] = 1  # a little of every text
    counts[:3] = [[4, 0, 0, 0, 6], [0, 0, 0, 0, 10], [10, 0, 0, 0, 0]]
    rows, allowed = SparseRows.from_dense(counts), np.arange(203) < 3
    plain, focused = (
        Neighbours(profiles([rows], focus=focus)).of_items(np.array([0]), 2, allowed).columns.tolist()
        for focus in (None, [topic_focus(rows)])
    )
    assert (plain, focused) == ([1, 2], [2, 1])


def shortlists(queries):
    """Lists in which the first feature marks the wanted item, and the rough score says nothing."""
    features = np.random.default_rng(queries).normal(size=(3, queries, 10)).astype(np.float32)
    items = np.tile(np.arange(10, dtype=np.uint32), (queries, 1))
    gains = (items == features[0].argmax(axis=1)[:, None]).astype(np.float32)
    return Shortlists(items, np.ones(items.shape, np.float32), features), gains


def test_the_rankers_gradient_matches_its_loss(monkeypatch):
    problems = []

    def spy(loss, start, _):
        problems.append((loss, start))
        return start

    monkeypatch.setattr("topickin.ranking.ranker.minimise", spy)
    fit_ranker([shortlists(120), shortlists(80)], 2)
    loss, start = problems[0]
    point = start + np.random.default_rng(1).normal(0, 0.3, len(start))
    slopes = [(loss(point + step)[0] - loss(point - step)[0]) / 2e-3 for step in 1e-3 * np.eye(len(point))]
    np.testing.assert_allclose(loss(point)[1], slopes, atol=2e-3)
    assert np.abs(slopes).max() > 0.1


def test_descent_finds_the_floor_of_a_curved_valley():
    found = minimise(lambda x: (scipy.optimize.rosen(x), scipy.optimize.rosen_der(x)), np.full(6, -0.5), 150)
    np.testing.assert_allclose(found, 1, atol=1e-4)


def test_the_ranker_learns_what_marks_a_hit():
    unseen, wanted = shortlists(300)
    found = chances(unseen, fit_ranker([shortlists(500)], 1))
    assert found.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert np.mean(found.argmax(axis=1) == wanted.argmax(axis=1)) > 0.9


def test_a_few_hits_fit_no_ranker():
    assert fit_ranker([shortlists(20)], 1) is None
