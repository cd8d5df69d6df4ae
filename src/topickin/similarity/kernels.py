"""Kernels for exact nearest-neighbour search. A tuple of three arrays is a CSR matrix."""

from typing import Any

import numpy as np

from topickin.compiling import inlined, kernel
from topickin.data.arrays import aligned_zeros
from topickin.data.sparse_rows import SparseRows
from topickin.data.top_k import best_places
from topickin.data.top_k_kernels import heap_item, heap_offer, heap_score
from topickin.simd import (
    WIDE_LANES,
    as_bits,
    at,
    load_wide,
    multiply_add,
    padded,
    splat_wide,
    stack,
    store,
    trailing_zeros,
)

_TILE = 4 * WIDE_LANES  # items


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


def scan(
    queries: SparseRows, selves: np.ndarray, profiles: SparseRows, n: int, allowed: np.ndarray | None
) -> SparseRows:
    """Each query's `n` highest products with the `profiles` of the allowed items other than its own."""
    count = len(profiles)
    shape, mask = (len(queries), min(n, count)), np.zeros(padded(count, _TILE), np.float32)
    mask[:count] = 1 if allowed is None else allowed
    found, scores = np.zeros(shape, np.uint32), np.zeros(shape, np.float32)
    _scan(
        queries.arrays, selves.astype(np.int64), profiles.arrays, mask,
        aligned_zeros((profiles.width, _TILE), np.float32), np.empty(shape, np.int64),
        np.zeros(len(queries), np.int64), found, scores,
    )  # fmt: skip
    return best_places(found, scores, n, count)


@kernel
def _scan(
    queries: tuple[np.ndarray, np.ndarray, np.ndarray],
    selves: np.ndarray,
    profiles: tuple[np.ndarray, np.ndarray, np.ndarray],
    allowed: np.ndarray,
    tile: np.ndarray,
    heaps: np.ndarray,
    sizes: np.ndarray,
    items: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Fill `items` and `scores` (queries x n). `tile` to `sizes` are scratch, and start as zeros.

    A few items at a time are written out as a dense tile, which all queries meet while it is in the cache.
    """
    (starts, topics, values), capacity, sums = profiles, items.shape[1], stack(np.float32(0), _TILE)
    for first in range(0, len(starts) - 1, _TILE):
        end = min(first + _TILE, len(starts) - 1)
        for item in range(first, end):
            for entry in range(starts[item], starts[item + 1]):
                tile[topics[entry], item - first] = values[entry]
        for query in range(len(items)):
            heap, size = at(heaps, query * capacity), sizes[query]
            floor = heap_score(heap[0]) if size == capacity else np.float32(0)
            above = _score_tile(queries, query, tile, at(allowed, first), floor, sums)
            while above:
                place = trailing_zeros(above)
                above &= above - 1
                if first + place != selves[query]:
                    size = heap_offer(heap, size, capacity, sums[place], first + place)
            sizes[query] = size
        for item in range(first, end):
            for entry in range(starts[item], starts[item + 1]):
                tile[topics[entry], item - first] = 0
    for query in range(len(items)):
        for place in range(sizes[query]):
            items[query, place], scores[query, place] = (
                heap_item(heaps[query, place]),
                heap_score(heaps[query, place]),
            )


@inlined
def _score_tile(queries: Any, query: int, tile: np.ndarray, allowed: Any, floor: Any, sums: Any) -> int:
    """Write the query's products with the tile's items. Return a bit for each allowed one above `floor`."""
    starts, topics, values = queries
    a = b = c = d = splat_wide(np.float32(0))
    for entry in range(starts[query], starts[query + 1]):
        row, by = at(tile, at(topics, entry)[0] * _TILE), splat_wide(at(values, entry)[0])
        a, b = multiply_add(load_wide(row, 0), by, a), multiply_add(load_wide(row, WIDE_LANES), by, b)
        c = multiply_add(load_wide(row, 2 * WIDE_LANES), by, c)
        d = multiply_add(load_wide(row, 3 * WIDE_LANES), by, d)
    above = 0
    for number, products in enumerate((a, b, c, d)):
        store(sums, number * WIDE_LANES, products)
        is_above = splat_wide(floor) < products * load_wide(allowed, number * WIDE_LANES)
        above |= as_bits(is_above) << number * WIDE_LANES
    return above
