"""Distributions from a chain's counts."""

import numpy as np

from topickin.corpus.arrays import count_ids
from topickin.corpus.corpus import Corpus
from topickin.corpus.scattered import by_pieces
from topickin.corpus.sparse_rows import SparseRows
from topickin.model.trained import Estimate, first_public_word


def word_lines(corpus: Corpus) -> dict[int, slice]:
    """For each kind but users, its lines in a table of words."""
    starts = (corpus.kind_starts - first_public_word(corpus)).tolist()
    return {
        kind: slice(starts[kind], starts[kind + 1]) for kind in range(corpus.is_collective, len(corpus.kinds))
    }


def word_probabilities(corpus: Corpus, counts: SparseRows, beta: np.ndarray) -> np.ndarray:
    """p(word | topic), words x topics. Within a kind, each column sums to 1."""
    table = counts.dense()
    for kind, lines in word_lines(corpus).items():
        table[lines] += np.float32(beta[kind])
        table[lines] /= table[lines].sum(axis=0, dtype=np.float64).astype(np.float32)
    return table


def item_probabilities(corpus: Corpus, chain: Estimate, item_users: np.ndarray) -> np.ndarray:
    """p(item | topic), items x topics."""
    if corpus.is_log:
        return word_probabilities(corpus, chain.word_counts, chain.priors.beta)
    # An item counts by its users, not by the length of its text; one that nobody has yet counts as one user.
    table = mixtures(chain.item_counts.dense(), chain.priors.alpha / 10).astype(np.float32)
    table *= np.maximum(item_users, 1).astype(np.float32)[:, None]
    return table / table.sum(axis=0, dtype=np.float64).astype(np.float32)


def mixtures(counts: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """p(topic | document), documents x topics."""
    smoothed = counts + alpha
    return smoothed / smoothed.sum(axis=1, keepdims=True)


def topic_shares(chain: Estimate) -> np.ndarray:
    totals = chain.item_counts.column_sums()
    return totals / totals.sum()


def histories(corpus: Corpus, weights: np.ndarray | None = None) -> SparseRows:
    """Users x items, with each pair's tokens or their weight."""
    if corpus.is_log:
        return SparseRows.summed(corpus.starts, corpus.words, weights, len(corpus.item_ids))
    users = SparseRows.summed(corpus.starts, corpus.words, weights, int(corpus.kind_starts[-1]))
    return users.transposed().take(slice(first_public_word(corpus)))


@by_pieces()
def word_bags(corpus: Corpus, weights: np.ndarray | None = None) -> SparseRows:
    """Documents x words, for every kind but users."""
    first, end = first_public_word(corpus), int(corpus.kind_starts[-1])
    bags = SparseRows.summed(corpus.starts, corpus.words, weights, end)
    if not first:
        return bags
    bags = bags.keep(bags.columns >= first)
    return SparseRows(bags.starts, bags.columns - np.uint32(first), bags.values, end - first)


def inverse_frequencies(bags: SparseRows) -> np.ndarray:
    return rarity(count_ids(bags.columns, bags.width), len(bags))


def rarity(holders: np.ndarray, documents: int) -> np.ndarray:
    """The inverse document frequency of words that so many documents hold."""
    return np.log((1 + documents) / (1 + holders)).astype(np.float32) + 1


def tfidf(bags: SparseRows, idf: np.ndarray) -> SparseRows:
    """Rows of unit length, from counts."""
    return bags.with_values((1 + np.log(bags.values)) * idf[bags.columns]).unit_rows()
