"""Kernels for exact nearest-neighbour search."""

import numpy as np

from topickin.compiling import kernel
from topickin.data.top_k import LEAST_SCORE
from topickin.data.top_k_kernels import add_dense_rows, add_sparse_row, heap_item, heap_offer, select_best
from topickin.simd import LANES, at, count_true, load, splat, store


@kernel
def listed_products(
    queries: tuple[np.ndarray, np.ndarray, np.ndarray],
    lists: tuple[np.ndarray, np.ndarray, np.ndarray],
    rows: tuple[np.ndarray, np.ndarray, np.ndarray],
    dense: np.ndarray,
    products: np.ndarray,
) -> None:
    """One product for each entry of `lists`, summed in order in float64. `dense` is a row of zeros."""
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
def nearest_in_blocks(
    queries: tuple[np.ndarray, np.ndarray, np.ndarray],
    selves: np.ndarray,
    cells: tuple[np.ndarray, np.ndarray, np.ndarray],
    peaks: np.ndarray,
    order: np.ndarray,
    allowed: np.ndarray,
    bounds: np.ndarray,
    first_blocks: np.ndarray,
    sums: np.ndarray,
    heap: np.ndarray,
    items: np.ndarray,
    scores: np.ndarray,
) -> None:
    """`nearest`, on the tables of `blocks.Blocks`. `sums` is a block of zeros."""
    blocks, zero = len(bounds), splat(np.float32(0))
    for query in range(len(items)):
        for k in range(0, blocks, LANES):
            store(bounds, k, zero)
        add_dense_rows(at(bounds, 0), queries, query, peaks, blocks)
        if not select_best(at(bounds, 0), blocks, at(first_blocks, 0), len(first_blocks)):
            continue
        size, floor = 0, LEAST_SCORE
        # The likeliest blocks go first: their items raise the floor that the other blocks must reach.
        for least in (bounds[heap_item(first_blocks[0])], floor):
            for block in range(blocks):
                if bounds[block] < max(least, floor):
                    continue
                bounds[block] = 0
                for entry in range(queries[0][query], queries[0][query + 1]):
                    cell = queries[1][entry] * blocks + block
                    add_sparse_row(at(sums, 0), cells[0], cells[1], cells[2], cell, queries[2][entry])
                for k in range(0, len(sums), LANES):
                    if count_true(load(sums, k) < splat(floor)) < LANES:
                        for place in range(k, k + LANES):
                            if sums[place] >= floor:
                                item = order[block * len(sums) + place]
                                if allowed[item] and item != selves[query]:
                                    size = heap_offer(at(heap, 0), size, len(heap), sums[place], item)
                        if size == len(heap):
                            floor = np.int32(heap[0] >> 32).view(np.float32)
                    store(sums, k, zero)
        for place in range(size):
            items[query, place] = heap_item(heap[place])
            scores[query, place] = np.int32(heap[place] >> 32).view(np.float32)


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
    """For each query, the other items with the highest product. An empty place scores 0."""
    width = len(allowed)
    for query in range(len(items)):
        for k in range(0, width, LANES):  # an item that is not allowed starts out of reach
            store(sums, k, (load(allowed, k) - splat(np.float32(1))) * splat(np.float32(4)))
        add_dense_rows(at(sums, 0), queries, query, topic_items, width)
        sums[selves[query]] = 0
        for place in range(select_best(at(sums, 0), width, at(heap, 0), len(heap))):
            items[query, place] = item = heap_item(heap[place])
            scores[query, place] = sums[item]
