"""Who has which item, whichever way the corpus is laid out."""

import numpy as np

from topickin.data.corpus import Corpus, user_token_count
from topickin.data.sparse_rows import SparseRows


def histories(corpus: Corpus, weights: np.ndarray | None = None) -> SparseRows:
    """Users x items, with each pair's tokens or their weight."""
    if corpus.is_log:
        return SparseRows.summed(corpus.indptr, corpus.words, weights, len(corpus.item_ids))
    users = SparseRows.summed(corpus.indptr, corpus.words, weights, int(corpus.modality_starts[-1]))
    return users.transposed().take(slice(user_token_count(corpus)))
