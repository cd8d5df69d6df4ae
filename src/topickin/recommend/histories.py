"""A batch of queries, and the ways to weigh their items that the signals share."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from topickin.compiling import kernel
from topickin.data.interactions import Interactions
from topickin.data.sparse_rows import SparseRows

Value = TypeVar("Value")

_RECENT_ROWS, _RECENT_DECAY = 10, 0.6
_NO_TIMES = np.zeros(0)


class Histories:
    """Each view is queries x items.

    In the views that follow the order, rows with the same time weigh the same, and an item may stand twice.
    """

    def __init__(self, log: Interactions) -> None:
        self.log = log
        self.pairs, shares = _distinct(log)
        """Each item once, with the summed weight of its rows."""
        self.whole = SparseRows(self.pairs.indptr, self.pairs.columns, shares, log.item_count)
        """Every item with the same weight. A query's weights sum to 1, here and in the views below."""
        self.lengths = np.maximum(self.pairs.sizes, 1).astype(np.float32)
        """How many distinct items each history has, and at least 1."""
        self._shared: dict[Callable[..., Any], Any] = {}

    def __len__(self) -> int:
        return len(self.log)

    def shared(self, compute: Callable[["Histories"], Value]) -> Value:
        """`compute(self)`, computed once. A signal's proposals and scores can so share their work."""
        if compute not in self._shared:
            self._shared[compute] = compute(self)
        return self._shared[compute]

    @property
    def last(self) -> SparseRows:
        """The rows with the latest time."""
        return self.shared(_by_order)[0]

    @property
    def recent(self) -> SparseRows:
        """The last few rows, with weights that fall quickly."""
        return self.shared(_by_order)[1]

    @property
    def fading(self) -> SparseRows:
        """All rows. The n-th from the end weighs 1 / n."""
        return self.shared(_by_order)[2]


def _distinct(log: Interactions) -> tuple[SparseRows, np.ndarray]:
    """`log.matrix()`, at a tenth of its cost for one query. Also 1 / the size of each entry's row."""
    order = (log.items if len(log) == 1 else log.keys()).argsort(kind="stable")
    indptr, items = np.zeros(len(log.indptr), np.int64), log.items[order]
    weights = np.ones(len(order), np.float32) if log.weights is None else log.weights[order]
    shares = np.empty(len(order), np.float32)
    size = _merge_repeats(log.indptr, items, weights, indptr, shares)
    return SparseRows(indptr, items[:size], weights[:size], log.item_count), shares[:size]


def _by_order(histories: Histories) -> list[SparseRows]:
    log = histories.log
    indptrs = np.zeros((3, len(log.indptr)), np.int64)
    items, weights = np.empty((3, len(log.items)), np.uint32), np.empty((3, len(log.items)), np.float32)
    _weigh(log.indptr, log.items, _NO_TIMES if log.times is None else log.times, indptrs, items, weights)
    return [
        SparseRows(indptrs[view], items[view, :size], weights[view, :size], log.item_count)
        for view, size in enumerate(indptrs[:, -1].tolist())
    ]


@kernel
def _merge_repeats(
    indptr: np.ndarray, items: np.ndarray, weights: np.ndarray, new_indptr: np.ndarray, shares: np.ndarray
) -> int:
    """In place, for rows that are sorted by item. Returns how many entries are left."""
    size = 0
    for query in range(len(indptr) - 1):
        first = size
        for row in range(indptr[query], indptr[query + 1]):
            if size > first and items[size - 1] == items[row]:
                weights[size - 1] += weights[row]
            else:
                items[size], weights[size] = items[row], weights[row]
                size += 1
        for entry in range(first, size):
            shares[entry] = 1 / (size - first)
        new_indptr[query + 1] = size
    return size


@kernel
def _weigh(
    indptr: np.ndarray,
    items: np.ndarray,
    times: np.ndarray,
    view_indptrs: np.ndarray,
    view_items: np.ndarray,
    view_weights: np.ndarray,
) -> None:
    """Fill the views `last`, `recent` and `fading`, from the latest row back, one time after another."""
    for view in range(3):
        size, most_later = 0, 1 if view == 0 else _RECENT_ROWS if view == 1 else len(items)
        for query in range(len(indptr) - 1):
            first, end, total = indptr[query], indptr[query + 1], 0.0
            while end > first and indptr[query + 1] - end < most_later:
                start, later = end - 1, indptr[query + 1] - end
                while len(times) and start > first and times[start - 1] == times[start]:
                    start -= 1
                weight = 2 / (2 * later + end - start + 1) if view == 2 else _RECENT_DECAY**later
                for row in range(start, end):
                    view_items[view, size], view_weights[view, size] = items[row], weight
                    size, total = size + 1, total + weight
                end = start
            for entry in range(view_indptrs[view, query], size):
                view_weights[view, entry] /= total
            view_indptrs[view, query + 1] = size
