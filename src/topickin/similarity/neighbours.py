"""Nearest neighbours by the Hellinger affinity of topic mixtures, blended with TF-IDF cosine."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from topickin.data.sparse_rows import SparseRows
from topickin.data.top_k import best, best_entries
from topickin.lda.posterior import LEAST_SHARE

if TYPE_CHECKING:
    from topickin.similarity.blocks import Blocks


_STEPS = 2**11  # on this grid products and their sums are exact in float32, in whatever order BLAS adds them
_MOST_DENSE_CELLS = 2**26
_LEAST_BLOCKED_ITEMS, _MOST_NARROW_TOPICS = 2**14, 7
_MOST_SCANNED_ITEMS = 2**17
_CANDIDATES = 100
_ITEMS_FOR_FOCUS = 50_000
_LEAST_BATCH = 32  # queries; fewer are answered before Numba would have loaded


def topic_focus(counts: SparseRows) -> np.ndarray:
    """Each topic's usual share of the items that have it: high for a subject, low for boilerplate."""
    some = counts.take(slice(None, None, 1 + len(counts) // _ITEMS_FOR_FOCUS))
    shares = some.scaled(1 / np.maximum(some.row_sums(), 1e-30))
    sums, squares = shares.column_sums(), shares.with_values(shares.values**2).column_sums()
    return ((squares + 0.5) / (sums + 1)).astype(np.float32)  # a topic that few items have stays near a half


def profiles(
    chains: Sequence[SparseRows], shrinkage: float = 0.0, focus: Sequence[np.ndarray] | None = None
) -> SparseRows:
    """Items x the topics of all chains: square roots of topic shares, from each chain's counts.

    The dot product of two profiles is their Hellinger affinity, averaged over the chains. `shrinkage` is a
    pseudo-count that shortens the profiles of little-used items, and `focus` weighs each chain's topics.
    """
    roots = []
    for chain, counts in enumerate(chains):
        if focus is not None:
            counts = counts.with_values(counts.values * focus[chain].take(counts.columns))
        shares = counts.scaled(1 / np.maximum(counts.row_sums() + shrinkage, 1e-30))
        shares = shares.keep(shares.values > LEAST_SHARE)
        roots.append(shares.with_values(np.floor(np.sqrt(shares.values / len(chains)) * _STEPS) / _STEPS))
    return SparseRows.side_by_side(roots)


@dataclass(eq=False)
class Neighbours:
    """An index of items. Topics find the candidates, and shared words rerank them."""

    profiles: SparseRows
    texts: SparseRows | None = None
    """TF-IDF rows of unit length."""
    text_weight: float = 0.0

    def affinities(self, queries: SparseRows) -> np.ndarray:
        """Queries x items, by topics alone."""
        table = self._by_topic
        if not isinstance(table, np.ndarray):
            return (queries.to_scipy() @ table).toarray()
        if len(queries) == 1:
            return (queries.values @ table[queries.columns])[None]
        return queries.dense() @ table

    def of_items(self, items: np.ndarray, n: int, allowed: np.ndarray | None = None) -> SparseRows:
        """For each of `items`, its `n` nearest among the `allowed` others, best first.

        Shared words count only among the nearest by topics, so a longer list starts with a shorter one.
        """
        if self.texts is None or not self.text_weight:
            return self._nearest(items, n, allowed)
        nearest = self._nearest(items, max(n, _CANDIDATES), allowed)
        is_candidate, cosines = nearest.ranks() <= _CANDIDATES, np.zeros(len(nearest.columns))
        cosines[is_candidate] = _listed_cosines(
            self.texts.take(items), nearest.keep(is_candidate), self.texts
        )
        scores = (1 - self.text_weight) * nearest.values + self.text_weight * cosines
        return best_entries(nearest.with_values(scores), n)

    def of_profile(self, profile: SparseRows, n: int, allowed: np.ndarray | None) -> SparseRows:
        """The `n` items nearest to one profile, by topics alone."""
        if self.is_large:
            return self._blocks.nearest(profile, np.array([-1]), n, allowed)
        scores = self.affinities(profile)
        return best(scores if allowed is None else scores * allowed, n)

    @property
    def is_large(self) -> bool:
        """Whether one query would notice a scan of all items."""
        return len(self.profiles) > _MOST_SCANNED_ITEMS

    def _nearest(self, items: np.ndarray, n: int, allowed: np.ndarray | None) -> SparseRows:
        queries, is_batch = self.profiles.take(items), len(items) >= _LEAST_BATCH
        if self._suits_blocks if is_batch else "_blocks" in vars(self):
            return self._blocks.nearest(queries, items, n, allowed)
        if not is_batch:
            scores = self.affinities(queries)
            scores[np.arange(len(items)), items] = 0
            return best(scores if allowed is None else scores * allowed, n)
        from topickin.similarity.kernels import scan

        return scan(queries, items, self.profiles, n, allowed)

    @property
    def _suits_blocks(self) -> bool:
        """With many topics in each profile few blocks are skipped, and a scan is faster."""
        rows = self.profiles
        is_narrow = len(rows.columns) <= _MOST_NARROW_TOPICS * len(rows)
        return is_narrow and len(rows) >= _LEAST_BLOCKED_ITEMS

    @cached_property
    def _blocks(self) -> "Blocks":
        from topickin.similarity.blocks import Blocks

        return Blocks(self.profiles)

    @cached_property
    def _by_topic(self) -> Any:
        rows = self.profiles
        if len(rows) * rows.width > _MOST_DENSE_CELLS:
            return rows.transposed().to_scipy()
        table = np.zeros((rows.width, len(rows)), np.float32)
        table[rows.columns, rows.entry_rows()] = rows.values
        return table


def _listed_cosines(queries: SparseRows, lists: SparseRows, texts: SparseRows) -> np.ndarray:
    """The product of each query with each of the `texts` in its list."""
    query, cosines = np.zeros(queries.width, np.float32), np.zeros(len(lists.columns))
    if len(lists) >= _LEAST_BATCH:
        from topickin.similarity.kernels import listed_products

        listed_products(queries.arrays, lists.arrays, texts.arrays, query, cosines)
        return cosines
    for row in range(len(lists)):
        (words, weights), listed = queries.row(row), texts.take(lists.row(row)[0])
        query[words] = weights
        products = np.bincount(listed.entry_rows(), listed.values * query[listed.columns], len(listed))
        cosines[lists.indptr[row] : lists.indptr[row + 1]] = products
        query[words] = 0
    return cosines
