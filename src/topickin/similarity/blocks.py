"""An exact search for many items' neighbours, which skips the blocks of items that cannot hold one.

Items with the same main topics are put side by side. A query's product with a block's largest values
is then a close bound on its product with any item there.
"""

import numpy as np

from topickin.data.arrays import count_ids, starts_of
from topickin.data.sparse_rows import SparseRows
from topickin.data.top_k import best_entries, best_places
from topickin.simd import padded
from topickin.similarity.kernels import nearest_in_blocks

_LEAST_BLOCK, _MOST_CELLS = 64, 2**23
_SORTING_TOPICS = 3
_FIRST_BLOCKS = 4


class Blocks:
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
        self._peaks = np.zeros((profiles.width, count), np.float32)
        np.maximum.at(self._peaks.ravel(), cells, by_topic.values)

    def nearest(
        self, queries: SparseRows, selves: np.ndarray, n: int, allowed: np.ndarray | None
    ) -> SparseRows:
        """Each query's `n` highest products, among the allowed items other than its own."""
        items = len(self._order)
        shape = len(queries), min(n, items)
        found, scores = np.zeros(shape, np.uint32), np.zeros(shape, np.float32)
        nearest_in_blocks(
            queries.arrays, selves.astype(np.int64), self._cells.arrays, self._peaks, self._order,
            np.ones(items, bool) if allowed is None else allowed.astype(bool),
            np.empty(self._peaks.shape[1], np.float32), np.empty(_FIRST_BLOCKS, np.int64),
            np.zeros(self._size, np.float32), np.empty(shape[1], np.int64), found, scores,
        )  # fmt: skip
        return best_places(found, scores, n, items)


def _by_main_topics(profiles: SparseRows) -> np.ndarray:
    """The items in order of their largest topic, then their second, and so on."""
    main = best_entries(profiles, _SORTING_TOPICS)
    topics = np.zeros((_SORTING_TOPICS, len(main)), np.uint16)
    topics[_SORTING_TOPICS - main.ranks(), main.entry_rows()] = main.columns + 1
    return np.lexsort(topics).astype(np.uint32)
