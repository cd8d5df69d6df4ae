"""Who took which item, and when, whichever way the corpus is laid out."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from topickin.data.arrays import count_ids, pair_keys, spans, stable_order, starts_after, starts_of
from topickin.data.corpus import Corpus, user_token_count
from topickin.data.sparse_rows import SparseRows


@dataclass(frozen=True, eq=False)
class Interactions:
    """The rows of a log, grouped by user. User `u` owns the rows `indptr[u]:indptr[u + 1]`, oldest first.

    A pair may repeat. Rows with the same time keep the order of the corpus.
    """

    indptr: np.ndarray
    """int64, one more than there are users."""
    items: np.ndarray
    """uint32 for each row."""
    item_count: int
    weights: np.ndarray | None = None
    """float32 for each row. None counts each row once."""
    times: np.ndarray | None = None
    """float64 for each row. None where the order of the rows means nothing."""
    dated: bool = False
    """Whether the times of different users can be compared. If not, they only order each user's rows."""
    tokens: np.ndarray | None = None
    """Each row's position among the tokens of the corpus. None where that is the row's own number."""

    @classmethod
    def of(cls, corpus: Corpus, weights: np.ndarray | None = None) -> Interactions:
        """The log of a plain or collective corpus. `weights` has one for each token."""
        log = cls(corpus.indptr, corpus.words, len(corpus.item_ids), weights, corpus.times)
        if corpus.is_collective:
            users = user_token_count(corpus)
            tokens = np.flatnonzero(corpus.words < users).astype(np.uint32)
            owners = corpus.words[tokens]
            log = replace(log, items=corpus.token_documents())
            log = log._rows(tokens[stable_order(owners)], starts_of(count_ids(owners, users)))
        if log.times is None:
            return log
        dated = str(corpus.time_format) != "order"
        if dated and _one_time_for_each_item(log.items, log.times, log.item_count):
            return replace(log, times=None)  # these are the items' own dates, from their table
        return replace(log, dated=dated).oldest_first()

    @classmethod
    def from_matrix(cls, matrix: SparseRows) -> Interactions:
        """From users x items, with no order."""
        return cls(matrix.indptr, matrix.columns, matrix.width, matrix.values)

    @classmethod
    def singles(cls, items: np.ndarray, item_count: int) -> Interactions:
        """A user for each of `items`, who has only that."""
        return cls(np.arange(len(items) + 1), items.astype(np.uint32), item_count)

    def __len__(self) -> int:
        """The number of users."""
        return len(self.indptr) - 1

    @property
    def sizes(self) -> np.ndarray:
        """How many rows each user has."""
        return self.indptr[1:] - self.indptr[:-1]

    def users(self) -> np.ndarray:
        """The user of each row."""
        return np.arange(len(self), dtype=np.uint32).repeat(self.sizes)

    def keys(self) -> np.ndarray:
        """For each row, a number that stands for its user and item."""
        return pair_keys(self.users(), self.items)

    def matrix(self) -> SparseRows:
        """Users x items, with the summed weight of each pair."""
        return SparseRows.summed(self.indptr, self.items, self.weights, self.item_count)

    @cached_property
    def counts(self) -> SparseRows:
        """Users x items, with each pair's number of rows."""
        return SparseRows.summed(self.indptr, self.items, None, self.item_count)

    def rows(self) -> SparseRows:
        """Users x items, with a 1 for each row. So an item may stand twice."""
        return SparseRows(self.indptr, self.items, np.ones(len(self.items), np.float32), self.item_count)

    @cached_property
    def first_rows(self) -> Interactions:
        """The log without repeats."""
        is_first = self.is_first()
        return replace(self) if is_first.all() else self.keep(is_first)

    @cached_property
    def ages(self) -> np.ndarray:
        """For each row, the share of rows that are later: of all, or with order alone of the user's own."""
        assert self.times is not None
        if not self.dated:
            return ((self.rows_later() + 0.5) / self.sizes.repeat(self.sizes)).astype(np.float32)
        _, places, counts = np.unique(self.times, return_inverse=True, return_counts=True)
        return (1 - counts.cumsum() / len(self.times)).astype(np.float32)[places]

    def rows_later(self) -> np.ndarray:
        """For each row, how many of its user's rows come after it."""
        return self.indptr[1:].repeat(self.sizes) - 1 - np.arange(len(self.items))

    def is_first(self) -> np.ndarray:
        """For each row, whether it is the user's first with that item."""
        by_item, first = stable_order(self.items), np.ones(len(self.items), bool)
        users, items = self.users()[by_item], self.items[by_item]
        first[by_item[1:]] = (users[1:] != users[:-1]) | (items[1:] != items[:-1])
        return first

    def keep(self, mask: np.ndarray) -> Interactions:
        """The rows at which `mask` is true. Every user and item stays."""
        return self._rows(np.flatnonzero(mask).astype(np.uint32), starts_after(self.indptr, mask))

    def take(self, users: np.ndarray | slice) -> Interactions:
        """These users, numbered anew in the given order."""
        return self.runs(self.indptr[:-1][users], self.indptr[1:][users])

    def runs(self, firsts: np.ndarray, ends: np.ndarray) -> Interactions:
        """A user for each run of rows `first:end`."""
        sizes = ends - firsts
        if len(firsts) == 1:  # a single query, where each NumPy call counts
            return self._rows(np.arange(firsts[0], firsts[0] + sizes[0]), np.array([0, sizes[0]]))
        return self._rows(spans(firsts, sizes), starts_of(sizes))

    def renumbered(self, positions: np.ndarray, item_count: int) -> Interactions:
        """The same rows with each item at its new position. An item at -1 loses its rows."""
        log = self.keep(positions[self.items] >= 0)
        return replace(log, items=positions[log.items].astype(np.uint32), item_count=item_count)

    def oldest_first(self) -> Interactions:
        """The same rows, each user's sorted by time."""
        if self.times is None:
            return self
        falls = np.flatnonzero(self.times[1:] < self.times[:-1]) + 1
        if (self.indptr[np.searchsorted(self.indptr, falls)] == falls).all():
            return self
        return self._rows(np.lexsort((self.times, self.users())).astype(np.uint32), self.indptr)

    def token_mask(self, mask: np.ndarray, corpus: Corpus) -> np.ndarray:
        """From a mask of rows to one of the tokens of the corpus that these rows came from."""
        if self.tokens is None:
            return mask
        marked = np.zeros(len(corpus.words), bool)
        marked[self.tokens[mask]] = True
        return marked

    def _rows(self, rows: np.ndarray, indptr: np.ndarray) -> Interactions:
        weights = None if self.weights is None else self.weights[rows]
        times = None if self.times is None else self.times[rows]
        tokens = rows if self.tokens is None else self.tokens[rows]
        return Interactions(indptr, self.items[rows], self.item_count, weights, times, self.dated, tokens)


def histories(corpus: Corpus, weights: np.ndarray | None = None) -> SparseRows:
    """Users x items, with each pair's tokens or their weight."""
    return Interactions.of(replace(corpus, times=None), weights).matrix()


def _one_time_for_each_item(items: np.ndarray, times: np.ndarray, item_count: int) -> bool:
    """Whether items repeat, and always with the same time."""
    of_item = np.full(item_count, np.nan)
    of_item[items] = times
    return int(np.count_nonzero(~np.isnan(of_item))) < len(items) and np.array_equal(of_item[items], times)
