"""Smoothed topic mixtures of texts, which find better neighbours than the sampler's counts.

The sampler puts a text into a few of the topics that would fit it, and two texts on one subject often get
different ones. So each mixture is blended with the topics of its words, then with those of its neighbours.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from topickin.data.bag_of_words import inverse_frequencies
from topickin.data.sparse_rows import SparseRows
from topickin.data.top_k import row_shares
from topickin.lda.posterior import Estimate
from topickin.parallel import run_all
from topickin.similarity.neighbours import Neighbours, profiles

_MOST_ITEMS_FOR_NEIGHBOURS = 2**14
"""Finding neighbours takes quadratic time. Beyond this, the texts that share a word stand in for them."""
_SHARERS_WEIGHT = 2
_NEIGHBOURS, _TEXT_WEIGHT, _ITEMS_AT_ONCE = 30, 0.65, 512
_NEAREST_WEIGHT = 0.8
"""The nearest neighbour's weight beside a text's own 1. It falls with the root of the rank."""
_TOPICS_AT_ONCE = 50
_SMALL_SHARE = 0.02
_LEAST_AGREEMENT = 1e-3


def word_weights(
    bags: SparseRows, counts: Sequence[SparseRows], focus: Sequence[np.ndarray], threads: int
) -> np.ndarray:
    """The geometric mean of a word's IDF and of the mean affinity between the texts that hold it."""
    holders = bags.with_values(np.ones(len(bags.values))).to_scipy().T

    def summed_affinities(chain: int) -> np.ndarray:
        roots = profiles([counts[chain]], focus=[focus[chain]]).dense()
        with_themselves = holders @ np.square(roots).sum(axis=1)
        return np.square(_product(holders, roots, threads)).sum(axis=1) - with_themselves

    affinities = np.mean(run_all(summed_affinities, range(len(counts)), threads), axis=0)
    texts = holders.sum(axis=1)
    pairs = texts * (texts - 1)
    usual = np.mean(affinities[pairs > 0] / pairs[pairs > 0]) if pairs.any() else 1.0
    agreement = np.maximum((affinities + usual) / (pairs + 1), _LEAST_AGREEMENT)
    return np.sqrt(inverse_frequencies(bags) * agreement).astype(np.float32)


def smoothed_shares(
    counts: Sequence[SparseRows],
    texts: SparseRows,
    chains: Sequence[Estimate],
    focus: Sequence[np.ndarray],
    threads: int,
) -> tuple[SparseRows, ...]:
    """For each chain, items x topics, from the items' topic `counts` and their unit word vectors `texts`."""
    words = texts.to_scipy()

    def with_words(chain: int) -> SparseRows:
        by_words = _normalised(_product(words, row_shares(chains[chain].word_counts).dense(), threads))
        return _sparse((row_shares(counts[chain]).dense() + by_words) * focus[chain] ** 2)

    shares = run_all(with_words, range(len(chains)), threads)
    graph = None
    if len(texts) <= _MOST_ITEMS_FOR_NEIGHBOURS:
        graph = _neighbour_graph(Neighbours(profiles(shares), texts, _TEXT_WEIGHT), threads)

    def with_neighbours(chain: int) -> SparseRows:
        own = shares[chain].dense()
        if graph is not None:
            return _sparse(own + graph @ own)
        of_words = _normalised(_product(words.T, own, threads))
        return _sparse(own + _SHARERS_WEIGHT * _normalised(_product(words, of_words, threads)))

    return tuple(run_all(with_neighbours, range(len(chains)), threads))


def _neighbour_graph(index: Neighbours, threads: int) -> Any:
    """Items x items. A neighbour counts by its score too, so a text with no close one keeps its mixture."""
    count = len(index.profiles)
    batches = np.array_split(np.arange(count), -(-count // _ITEMS_AT_ONCE))
    nearest = SparseRows.stacked(run_all(lambda items: index.of_items(items, _NEIGHBOURS), batches, threads))
    return nearest.with_values(_NEAREST_WEIGHT * nearest.values / np.sqrt(nearest.ranks())).to_scipy()


def _product(sparse: Any, dense: np.ndarray, threads: int) -> np.ndarray:
    """`sparse @ dense`, some columns at a time."""
    parts = np.array_split(dense, -(-dense.shape[1] // _TOPICS_AT_ONCE), axis=1)
    return np.hstack(run_all(sparse.__matmul__, parts, threads))


def _normalised(table: np.ndarray) -> np.ndarray:
    return table / np.maximum(table.sum(axis=1, keepdims=True), np.float32(1e-30))


def _sparse(table: np.ndarray) -> SparseRows:
    """Each row's shares, without those that are both small and below an even one."""
    return SparseRows.from_dense(_normalised(table), min(_SMALL_SHARE, 0.99 / table.shape[1]))
