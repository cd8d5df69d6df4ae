"""A chain's priors and mean counts, and the distributions that follow from them."""

from dataclasses import dataclass

import numpy as np

from topickin.data.corpus import Corpus, word_rows
from topickin.data.sparse_rows import SparseRows
from topickin.stored import stored

LEAST_SHARE = 0.002
"""Smaller shares of an item's topics are dropped."""


@stored("priors")
@dataclass(frozen=True, eq=False)
class Priors:
    """One chain's hyperparameters."""

    alpha: np.ndarray
    """The document-topic prior, one value per topic."""
    beta: np.ndarray
    """The topic-word prior, one value per modality."""
    time_shapes: np.ndarray | None = None
    """Topics x 2: the parameters of each topic's Beta density over time."""
    time_peaks: np.ndarray | None = None
    """Each topic's busiest time, in (0, 1). A Beta density has one mode at most, which may be far from it."""


@stored("estimate")
@dataclass(frozen=True, eq=False)
class Estimate:
    """One chain's result. Counts are means over its samples, in units of weight."""

    priors: Priors
    word_counts: SparseRows
    """Words x topics, for every modality but users."""
    document_counts: SparseRows | None
    """Items x topics, where the items are the documents."""
    assignments: np.ndarray | None
    """The last sample: uint16 for each token. A public model has none."""

    @property
    def item_counts(self) -> SparseRows:
        """Items x topics. The items of a log are its words."""
        return self.word_counts if self.document_counts is None else self.document_counts


def word_probabilities(corpus: Corpus, counts: SparseRows, beta: np.ndarray) -> np.ndarray:
    """p(word | topic), words x topics. Within a modality, each column sums to 1."""
    table = counts.dense()
    for modality, table_rows in word_rows(corpus).items():
        table[table_rows] += np.float32(beta[modality])
        table[table_rows] /= table[table_rows].sum(axis=0, dtype=np.float64).astype(np.float32)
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
    """Each topic's share of all tokens."""
    totals = chain.item_counts.column_sums()
    return totals / totals.sum()
