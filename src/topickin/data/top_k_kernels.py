"""Kernel helpers that add up rows of scores and keep the best items in a heap."""

from typing import Any

import numpy as np

from topickin.compiling import inlined
from topickin.simd import LANES, at, count_true, float_bits, load, multiply_add, splat, store

_LOW_BITS = 2**32 - 1


@inlined
def select_best(scores: Any, width: int, heap: Any, capacity: int) -> int:
    """Put the best of the scores above 0 in the heap, and return how many they are."""
    size, floor = 0, np.float32(0)
    for k in range(0, width, LANES):
        if count_true(splat(floor) < load(scores, k)):
            for item in range(k, k + LANES):
                if scores[item] > floor:
                    size = heap_offer(heap, size, capacity, scores[item], item)
            if size == capacity:
                floor = scores[heap_item(heap[0])]
    return size


@inlined
def add_dense_rows(target: Any, amounts: Any, query: int, table: np.ndarray, width: int) -> None:
    starts, rows, values = amounts
    last = starts[query + 1] - 1
    for a in range(starts[query], last + 1, 4):  # four rows in a pass; past the end the last one adds nothing
        b, c, d = min(a + 1, last), min(a + 2, last), min(a + 3, last)
        by_a, by_b = splat(values[a]), splat(values[b] * np.float32(b > a))
        by_c, by_d = splat(values[c] * np.float32(c > b)), splat(values[d] * np.float32(d > c))
        row_a, row_b = at(table, rows[a] * width), at(table, rows[b] * width)
        row_c, row_d = at(table, rows[c] * width), at(table, rows[d] * width)
        for k in range(0, width, LANES):
            half = multiply_add(load(row_b, k), by_b, multiply_add(load(row_a, k), by_a, load(target, k)))
            store(target, k, multiply_add(load(row_d, k), by_d, multiply_add(load(row_c, k), by_c, half)))


@inlined
def add_sparse_row(
    target: Any, starts: np.ndarray, columns: np.ndarray, values: np.ndarray, row: int, by: Any
) -> None:
    first = starts[row]
    its_columns, its_values = at(columns, first), at(values, first)
    for entry in range(starts[row + 1] - first):
        target[its_columns[entry]] += by * its_values[entry]


@inlined
def heap_offer(heap: Any, size: int, capacity: int, score: Any, item: int) -> int:
    """Keep the best `capacity` items, the worst on top. A key orders by score, then by lower item."""
    key = np.int64(float_bits(score)) << 32 | _LOW_BITS - np.int64(item)
    if size < capacity:
        place = size
        while place and heap[(place - 1) >> 1] > key:
            heap[place], place = heap[(place - 1) >> 1], (place - 1) >> 1
        heap[place] = key
        return size + 1
    if key > heap[0]:
        place = 0
        while 2 * place + 1 < size:
            child = 2 * place + 1
            child += heap[min(child + 1, size - 1)] < heap[child]
            if heap[child] > key:
                break
            heap[place], place = heap[child], child
        heap[place] = key
    return size


@inlined
def heap_item(key: int) -> int:
    return _LOW_BITS - (key & _LOW_BITS)


@inlined
def heap_score(key: int) -> np.float32:
    return np.int32(key >> 32).view(np.float32)
