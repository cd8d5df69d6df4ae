"""Kernels for exact nearest-neighbour search. A tuple of three arrays is a CSR matrix."""

import numpy as np

from topickin.compiling import kernel
from topickin.data.top_k_kernels import add_dense_rows, heap_item, select_best
from topickin.simd import LANES, at, load, splat, store


@kernel
def listed_products(
    queries: tuple[np.ndarray, np.ndarray, np.ndarray],
    lists: tuple[np.ndarray, np.ndarray, np.ndarray],
    rows: tuple[np.ndarray, np.ndarray, np.ndarray],
    dense: np.ndarray,
    products: np.ndarray,
) -> None:
    """The dot product of each query with each of the `rows` in its list. `dense` is scratch, all zeros."""
    for query in range(len(lists[0]) - 1):
        for entry in range(queries[0][query], queries[0][query + 1]):
            dense[queries[1][entry]] = queries[2][entry]
        for place in range(lists[0][query], lists[0][query + 1]):
            first, product = rows[0][lists[1][place]], 0.0
            columns, values = at(rows[1], first), at(rows[2], first)
            for entry in range(rows[0][lists[1][place] + 1] - first):
                product += values[entry] * dense[columns[entry]]
            products[place] = product
        for entry in range(queries[0][query], queries[0][query + 1]):
            dense[queries[1][entry]] = 0


@kernel
def nearest(
    queries: tuple[np.ndarray, np.ndarray, np.ndarray],
    selves: np.ndarray,
    topic_items: np.ndarray,
    allowed: np.ndarray,
    sums: np.ndarray,
    heap: np.ndarray,
    items: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Fill `items` and `scores` (queries x n) with the highest dot products, by a scan of all items.

    `topic_items` is topics x items, `selves` each query's own item, and `allowed` is 1 or 0 for each item.
    `sums` and `heap` are scratch. A place that stays empty scores 0.
    """
    width = len(allowed)
    for query in range(len(items)):
        for k in range(0, width, LANES):  # an item that is not allowed starts out of reach
            store(sums, k, (load(allowed, k) - splat(np.float32(1))) * splat(np.float32(4)))
        add_dense_rows(at(sums, 0), queries, query, topic_items, width)
        sums[selves[query]] = 0
        for place in range(select_best(at(sums, 0), width, at(heap, 0), len(heap))):
            items[query, place] = item = heap_item(heap[place])
            scores[query, place] = sums[item]
