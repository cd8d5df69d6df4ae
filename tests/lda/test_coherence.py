"""Which chain's topics are shown."""

from dataclasses import replace

import numpy as np
import pytest

import topickin
from topickin.data.sparse_rows import SparseRows
from topickin.lda.coherence import rank_chains


@pytest.mark.parametrize(("likelihoods", "order"), [((-5.0, -5.01), [1, 0]), ((-5.0, -5.5), [0, 1])])
def test_the_most_coherent_chain_is_shown_unless_it_is_far_less_likely(likelihoods, order):
    model = topickin.train(
        [["a", "b"], ["c", "d"]] * 3, topics=2, sweeps=2, chains=1, blend=False
    ).view.trained
    mixed, sorted_out = (
        replace(model.chains[0], word_counts=SparseRows.from_dense(3 * np.eye(2)[topics]))
        for topics in ([0, 1, 0, 1], [0, 0, 1, 1])
    )
    assert rank_chains(model.corpus, [mixed, sorted_out], likelihoods) == order
