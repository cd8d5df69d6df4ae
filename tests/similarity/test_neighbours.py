"""The parts that rank, each against the plain way to compute the same."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from topickin.data.sparse_rows import SparseRows
from topickin.data.top_k import best
from topickin.similarity.blocks import Blocks
from topickin.similarity.neighbours import Neighbours, profiles, topic_focus


@given(st.integers(1, 1500), st.integers(1, 12), st.integers(1, 120), st.sampled_from([2, 50]), st.booleans())
def test_skipping_blocks_loses_no_neighbour(items, topics, n, levels, restricted):
    generator = np.random.default_rng(items)
    counts = generator.integers(levels, size=(items, topics)) * (generator.random((items, topics)) < 0.3)
    rows = profiles([SparseRows.from_dense(counts)], shrinkage=1.0)
    asked = generator.integers(items, size=20)
    allowed = generator.random(items) < 0.1 if restricted else None
    scores = rows.dense()[asked] @ rows.dense().T
    scores[np.arange(20), asked] = 0
    expected = best(scores * allowed if restricted else scores, n)
    np.testing.assert_equal(Blocks(rows).nearest(rows.take(asked), asked, n, allowed).arrays, expected.arrays)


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
