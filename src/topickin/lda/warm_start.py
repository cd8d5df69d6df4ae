"""A starting state for tokens that have no topic yet, from the model that the other tokens define."""

import numpy as np

from topickin.data.corpus import Corpus
from topickin.data.sparse_rows import SparseRows
from topickin.data.subsets import keep_tokens
from topickin.lda.gibbs.counting import tally
from topickin.lda.posterior import Priors

_CELLS_AT_ONCE = 2**21


def complete(corpus: Corpus, partial: np.ndarray, priors: Priors, seed: int) -> np.ndarray:
    """Each token's topic (uint16). Where `partial` is -1, it is drawn given the other tokens' counts."""
    topics, assignments = len(priors.alpha), partial.astype(np.uint16)
    missing, known = np.flatnonzero(partial < 0), partial >= 0
    if not len(missing):
        return assignments
    rest, its_topics = keep_tokens(corpus, known), assignments[known]
    by_document = SparseRows(rest.indptr, its_topics, np.ones(len(its_topics), np.float32), topics)
    word_counts = np.zeros((corpus.modality_starts[-1], topics), np.int32)
    tally(rest.words, its_topics, None, word_counts)
    phi = word_counts.astype(np.float32)
    del word_counts
    for beta, first, end in zip(
        priors.beta, corpus.modality_starts, corpus.modality_starts[1:], strict=False
    ):
        phi[first:end] += beta
        phi[first:end] /= phi[first:end].sum(axis=0)

    generator, step = np.random.default_rng([seed, 6]), max(1, _CELLS_AT_ONCE // topics)
    for tokens in np.split(missing, np.arange(step, len(missing), step)):
        documents, owners = np.unique(
            np.searchsorted(corpus.indptr, tokens, "right") - 1, return_inverse=True
        )
        counts = SparseRows.summed(*by_document.take(documents).arrays[:2], None, topics).dense()
        cumulative = ((counts[owners] + priors.alpha) * phi[corpus.words[tokens]]).cumsum(axis=1)
        assignments[tokens] = (cumulative < generator.random((len(tokens), 1)) * cumulative[:, -1:]).sum(
            axis=1
        )
    return assignments
