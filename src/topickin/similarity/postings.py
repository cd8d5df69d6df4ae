"""An inverted index with BM25 scores."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from topickin.compiling import kernel
from topickin.data.top_k_kernels import heap_item, heap_offer
from topickin.simd import at

_K1, _B = 1.5, 0.75
_WINDOW = 2**13  # items whose sums fit in the first-level cache


class Query(NamedTuple):
    """Three arrays, with a place for each distinct term."""

    terms: np.ndarray
    weights: np.ndarray
    required: np.ndarray
    """True for the terms that a full match holds."""


def saturated(counts: Any, lengths: np.ndarray) -> Any:
    """BM25's term frequencies, from a SciPy CSR matrix of items x terms and each item's length."""
    norms = _K1 * (1 - _B + _B * lengths / lengths[lengths > 0].mean()) if lengths.any() else lengths
    counts.data /= counts.data + norms.astype(np.float32).repeat(np.diff(counts.indptr))
    return counts


class Postings:
    def __init__(self, fields: Sequence[Any]) -> None:
        """`fields` are `saturated` matrices, such as one of texts and one of names. Their scores add up."""
        table = sum(fields[1:], fields[0]).tocsc()
        self._starts, self._values = table.indptr.astype(np.int64), table.data
        self._items, self._count = table.indices.astype(np.int32, copy=False), table.shape[0]
        self.holders = holders = np.diff(self._starts)
        self.idf = np.log1p((self._count - holders + 0.5) / (holders + 0.5)).astype(np.float32)

    def best(self, query: Query, n: int, allowed: np.ndarray | None) -> np.ndarray:
        """The `n` allowed items that score highest, full matches before all others, in no order."""
        heap, weights = np.empty(n, np.int64), query.weights * self.idf[query.terms]
        found = _best(
            self._starts[query.terms], self._starts[query.terms + 1], self._items, self._values,
            weights, query.required, allowed, self._count,
            np.zeros(_WINDOW, np.float32), np.zeros(_WINDOW, np.int32), np.empty(_WINDOW + 1, np.int32), heap,
        )  # fmt: skip
        return heap[:found]

    def scores(self, query: Query, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The BM25 score of each of the sorted `items`, and whether it is a full match."""
        scores, is_full = np.zeros(len(items), np.float32), np.ones(len(items), bool)
        items = items.astype(np.int32)
        for term, weight, required in zip(query.terms.tolist(), query.weights, query.required, strict=True):
            entries = slice(self._starts[term], self._starts[term + 1])
            places = self._items[entries].searchsorted(items)
            holds = self._items[entries].take(places, mode="clip") == items
            scores += weight * self.idf[term] * holds * self._values[entries].take(places, mode="clip")
            is_full &= holds | ~required
        return scores, is_full & (scores > 0)


@kernel
def _best(
    cursors: np.ndarray,
    ends: np.ndarray,
    items: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
    required: np.ndarray,
    allowed: np.ndarray | None,
    count: int,
    sums: np.ndarray,
    held: np.ndarray,
    touched: np.ndarray,
    heap: np.ndarray,
) -> int:
    """Add up the postings a window of items at a time. Leaves the best items in `heap`, and counts them."""
    needed, bonus, size = 0, np.float32(0), 0
    for term in range(len(weights)):
        needed += required[term]
        bonus += 2 * weights[term]
    for first in range(0, count, _WINDOW):
        filled = 0
        for term in range(len(weights)):
            entry = cursors[term]
            while entry < ends[term] and items[entry] < first + _WINDOW:
                place = items[entry] - first
                touched[filled] = place
                filled += sums[place] == 0
                sums[place] += weights[term] * values[entry]
                held[place] += required[term]
                entry += 1
            cursors[term] = entry
        for index in range(filled):
            place = touched[index]
            if allowed is None or allowed[first + place]:
                score = np.float32(sums[place] + bonus * (held[place] == needed))
                size = heap_offer(at(heap, 0), size, len(heap), score, first + place)
            sums[place], held[place] = 0, 0
    for index in range(size):
        heap[index] = heap_item(heap[index])
    return size
