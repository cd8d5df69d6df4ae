"""Exact nearest neighbours by block-max pruning, which skips the blocks of items that cannot hold one.

Items with the same main topics are put side by side. A query's product with a block's largest values
is then a close bound on its product with any item there.
"""

import numpy as np

from topickin.compiling import kernel
from topickin.data.arrays import count_ids, starts_of
from topickin.data.sparse_rows import SparseRows
from topickin.data.top_k import LEAST_SCORE, best_entries, best_places
from topickin.data.top_k_kernels import (
    add_dense_rows,
    add_sparse_row,
    heap_item,
    heap_offer,
    heap_score,
    select_best,
)
from topickin.simd import LANES, at, count_true, load, padded, splat, store

_LEAST_BLOCK, _MOST_CELLS = 64, 2**23
_SORTING_TOPICS = 3
_FIRST_BLOCKS = 4


class Blocks:
    """An index over `profiles` (items x topics)."""

    def __init__(self, profiles: SparseRows) -> None:
        self._order = _by_main_topics(profiles)
        self._size = padded(max(_LEAST_BLOCK, len(profiles) * profiles.width // _MOST_CELLS))
        count = padded(len(profiles) // self._size + 1)
        by_topic = profiles.take(self._order).transposed()
        blocks, places = np.divmod(by_topic.columns, np.uint32(self._size))
        cells = by_topic.entry_rows() * np.uint32(count) + blocks
        # A row for each topic in each block.
        self._cells = SparseRows(
            starts_of(count_ids(cells, profiles.width * count)), places, by_topic.values, self._size
        )
        self._block_max = np.zeros((profiles.width, count), np.float32)
        np.maximum.at(self._block_max.ravel(), cells, by_topic.values)

    def nearest(
        self, queries: SparseRows, selves: np.ndarray, n: int, allowed: np.ndarray | None
    ) -> SparseRows:
        """Each query's `n` highest products, among the allowed items other than its own."""
        items = len(self._order)
        shape = len(queries), min(n, items)
        found, scores = np.zeros(shape, np.uint32), np.zeros(shape, np.float32)
        _nearest_in_blocks(
            queries.arrays, selves.astype(np.int64), self._cells.arrays, self._block_max, self._order,
            np.ones(items, bool) if allowed is None else allowed.astype(bool),
            np.empty(self._block_max.shape[1], np.float32), np.empty(_FIRST_BLOCKS, np.int64),
            np.zeros(self._size, np.float32), np.empty(shape[1], np.int64), found, scores,
        )  # fmt: skip
        return best_places(found, scores, n, items)


def _by_main_topics(profiles: SparseRows) -> np.ndarray:
    """The items in order of their largest topic, then their second, and so on."""
    main = best_entries(profiles, _SORTING_TOPICS)
    topics = np.zeros((_SORTING_TOPICS, len(main)), np.uint16)
    topics[_SORTING_TOPICS - main.ranks(), main.entry_rows()] = main.columns + 1
    return np.lexsort(topics).astype(np.uint32)


@kernel
def _nearest_in_blocks(
    queries: tuple[np.ndarray, np.ndarray, np.ndarray],
    selves: np.ndarray,
    cells: tuple[np.ndarray, np.ndarray, np.ndarray],
    block_max: np.ndarray,
    order: np.ndarray,
    allowed: np.ndarray,
    bounds: np.ndarray,
    first_blocks: np.ndarray,
    sums: np.ndarray,
    heap: np.ndarray,
    items: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Fill `items` and `scores` (queries x n). `bounds` to `heap` are scratch; `sums` must be zeros."""
    blocks, zero = len(bounds), splat(np.float32(0))
    for query in range(len(items)):
        for k in range(0, blocks, LANES):
            store(bounds, k, zero)
        add_dense_rows(at(bounds, 0), queries, query, block_max, blocks)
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
                            floor = heap_score(heap[0])
                    store(sums, k, zero)
        for place in range(size):
            items[query, place] = heap_item(heap[place])
            scores[query, place] = heap_score(heap[place])
