"""Smoothed topic mixtures of texts, which find better neighbours than the sampler's counts.

The sampler puts a text into a few of the topics that would fit it, and two texts on one subject often get
different ones. So each mixture is blended with the topics of its words, then with those of its neighbours.
"""

from collections.abc import Sequence

import numpy as np

from topickin.data.bag_of_words import inverse_frequencies
from topickin.data.sparse_rows import SparseRows
from topickin.data.top_k import row_shares
from topickin.lda.posterior import Estimate
from topickin.similarity.neighbours import Neighbours, profiles

_MOST_ITEMS_FOR_NEIGHBOURS = 2**14  # finding them takes quadratic time, and many texts need them less
_NEIGHBOURS, _TEXT_WEIGHT = 15, 0.3
_SMALL_SHARE = 0.02


def word_weights(bags: SparseRows, item_profiles: SparseRows) -> np.ndarray:
    """IDF times the root of the mean affinity between the texts that hold the word."""
    holders = bags.with_values(np.ones(len(bags.values))).to_scipy().T
    rows, counts = item_profiles.to_scipy(), holders.sum(axis=1)
    affinities = (holders @ rows).power(2).sum(axis=1) - holders @ rows.power(2).sum(axis=1)
    pairs = counts * (counts - 1)
    usual = np.mean(affinities[pairs > 0] / pairs[pairs > 0]) if pairs.any() else 1.0
    agreement = np.maximum((affinities + usual) / (pairs + 1), 1e-3)
    return (inverse_frequencies(bags) * np.sqrt(agreement)).astype(np.float32)


def smoothed_shares(
    counts: Sequence[SparseRows], texts: SparseRows, chains: Sequence[Estimate], focus: Sequence[np.ndarray]
) -> tuple[SparseRows, ...]:
    """For each chain, items x topics, from the items' topic `counts` and their unit word vectors `texts`."""
    words, tables = texts.to_scipy(), []
    for own, chain, weights in zip(counts, chains, focus, strict=True):
        by_words = _normalised(words @ row_shares(chain.word_counts).dense())
        tables.append(_normalised((row_shares(own).dense() + by_words) * weights**2))
    if len(texts) <= _MOST_ITEMS_FOR_NEIGHBOURS:
        index = Neighbours(profiles([_sparse(table) for table in tables]), texts, _TEXT_WEIGHT)
        nearest = index.of_items(np.arange(len(texts)), _NEIGHBOURS)
        # Each counts by its score, so that a text with no close neighbour keeps its own mixture.
        graph = nearest.with_values(nearest.values * (2 / _NEIGHBOURS)).to_scipy()
        tables = [_normalised(table + graph @ table) for table in tables]
    return tuple(map(_sparse, tables))


def _normalised(table: np.ndarray) -> np.ndarray:
    return table / np.maximum(table.sum(axis=1, keepdims=True), np.float32(1e-30))


def _sparse(shares: np.ndarray) -> SparseRows:
    """Without the shares that are both small and below an even one."""
    return SparseRows.from_dense(shares, min(_SMALL_SHARE, 0.99 / shares.shape[1]))
