"""The parts that rank, each against the plain way to compute the same."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from topickin.data.sparse_rows import SparseRows
from topickin.data.top_k import best, column_leaders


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
