"""Kernels that pass over a catalogue and keep the best items in a heap."""

from typing import Any

import numpy as np

from topickin.compiling import inlined, kernel
from topickin.vectors import (
    LANES,
    at,
    count_true,
    float_bits,
    largest,
    load,
    multiply_add,
    splat,
    store,
    total,
)

TOPIC, WALK, SHARE, RIDGE, TEXT = range(5)
SIGNALS = 5

_LOW_BITS = 2**32 - 1
_LEAST_SCORE = np.finfo(np.float32).tiny
_RIDGE_IN_SHORTLIST, _TEXT_IN_SHORTLIST = np.float32(0.3), np.float32(0.02)


@kernel
def count_partners(
    item_users: tuple[np.ndarray, np.ndarray],
    user_items: tuple[np.ndarray, np.ndarray],
    first_item: int,
    sums: np.ndarray,
    touched: np.ndarray,
    heap: np.ndarray,
    partners: np.ndarray,
    strengths: np.ndarray,
    gram_lines: np.ndarray,
    gram: tuple[np.ndarray, np.ndarray, np.ndarray],
) -> None:
    """For some items, list the partners with the likeliest walk, and fill their lines of the Gram matrix."""
    (user_starts, users), (item_starts, items), (firsts, strides, cells) = item_users, user_items, gram
    for line in range(len(partners)):
        item, found = first_item + line, 0
        for entry in range(user_starts[item], user_starts[item + 1]):
            start, end = item_starts[users[entry]], item_starts[users[entry] + 1]
            step = np.float32(1) / np.float32(end - start)
            for other in range(start, end):
                partner = items[other]
                touched[found] = partner
                found += sums[partner, 1] == 0
                sums[partner, 0] += step
                sums[partner, 1] += np.float32(1)
        size = 0
        for index in range(found):
            partner = touched[index]
            if partner != item:
                size = _offer(at(heap, 0), size, len(heap), sums[partner, 0], partner)
            a, b = gram_lines[item], gram_lines[partner]
            if 0 <= a <= b:
                cells[firsts[a] + b * strides[a]] = sums[partner, 1]
        for index in range(size):
            partners[line, index] = partner = _item_of(heap[index])
            strengths[0, line, index], strengths[1, line, index] = sums[partner, 0], sums[partner, 1]
        for index in range(found):
            sums[touched[index], 0] = sums[touched[index], 1] = 0


@kernel
def shortlist(
    history: tuple[np.ndarray, np.ndarray, np.ndarray],
    owned: tuple[np.ndarray, np.ndarray, np.ndarray],
    tastes: tuple[np.ndarray, np.ndarray, np.ndarray],
    topic_items: np.ndarray,
    walk: tuple[np.ndarray, np.ndarray, np.ndarray],
    share: np.ndarray,
    ridge: tuple[np.ndarray, np.ndarray, np.ndarray],
    words: tuple[np.ndarray, np.ndarray, np.ndarray],
    word_items: tuple[np.ndarray, np.ndarray, np.ndarray],
    allowed: np.ndarray,
    sums: np.ndarray,
    heap: np.ndarray,
    items: np.ndarray,
    signals: np.ndarray,
) -> None:
    """For each history, the items with the highest rough score, and each signal for them.

    `signals` is (SIGNALS + 1) x histories x places. The rough score comes last; it is 0 in an empty place.
    """
    width, zero = len(allowed), splat(np.float32(0))
    topic, rough = at(sums, TOPIC * width), at(sums, SIGNALS * width)
    for query in range(len(items)):
        for k in range(0, SIGNALS * width, LANES):
            store(sums, k, zero)
        _add_dense_rows(topic, tastes, query, topic_items, width)
        each = np.float32(1) / np.float32(max(1, history[0][query + 1] - history[0][query]))
        for entry in range(history[0][query], history[0][query + 1]):
            item = history[1][entry]
            _add_row(at(sums, WALK * width), walk[0], walk[1], walk[2], item, each)
            _add_row(at(sums, SHARE * width), walk[0], walk[1], share, item, each)
            _add_row(at(sums, RIDGE * width), ridge[0], ridge[1], ridge[2], item, np.float32(1))
        for entry in range(words[0][query], words[0][query + 1]):
            _add_row(
                at(sums, TEXT * width),
                word_items[0],
                word_items[1],
                word_items[2],
                words[1][entry],
                words[2][entry],
            )

        for k in range(0, width, LANES):
            direct = multiply_add(
                load(sums, RIDGE * width + k), splat(each * _RIDGE_IN_SHORTLIST), load(sums, WALK * width + k)
            )
            direct = multiply_add(
                load(sums, TEXT * width + k), splat(_TEXT_IN_SHORTLIST), largest(direct, zero)
            )
            store(rough, k, (load(topic, k) + direct) * load(allowed, k))
        for entry in range(owned[0][query], owned[0][query + 1]):
            rough[owned[1][entry]] = 0

        size = _select(rough, width, at(heap, 0), len(heap))
        for place in range(size):
            items[query, place] = item = _item_of(heap[place])
            for signal in range(SIGNALS + 1):
                signals[signal, query, place] = sums[signal * width + item]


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
        _add_dense_rows(at(bounds, 0), queries, query, peaks, blocks)
        if not _select(at(bounds, 0), blocks, at(first_blocks, 0), len(first_blocks)):
            continue
        size, floor = 0, _LEAST_SCORE
        # The likeliest blocks go first: their items raise the floor that the other blocks must reach.
        for least in (bounds[_item_of(first_blocks[0])], floor):
            for block in range(blocks):
                if bounds[block] < max(least, floor):
                    continue
                bounds[block] = 0
                for entry in range(queries[0][query], queries[0][query + 1]):
                    cell = queries[1][entry] * blocks + block
                    _add_row(at(sums, 0), cells[0], cells[1], cells[2], cell, queries[2][entry])
                for k in range(0, len(sums), LANES):
                    if count_true(load(sums, k) < splat(floor)) < LANES:
                        for place in range(k, k + LANES):
                            if sums[place] >= floor:
                                item = order[block * len(sums) + place]
                                if allowed[item] and item != selves[query]:
                                    size = _offer(at(heap, 0), size, len(heap), sums[place], item)
                        if size == len(heap):
                            floor = np.int32(heap[0] >> 32).view(np.float32)
                    store(sums, k, zero)
        for place in range(size):
            items[query, place] = _item_of(heap[place])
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
        _add_dense_rows(at(sums, 0), queries, query, topic_items, width)
        sums[selves[query]] = 0
        for place in range(_select(at(sums, 0), width, at(heap, 0), len(heap))):
            items[query, place] = item = _item_of(heap[place])
            scores[query, place] = sums[item]


@kernel
def listed_chances(
    mixtures: np.ndarray, item_fit: np.ndarray, items: np.ndarray, chances: np.ndarray
) -> None:
    """For each query and each item on its list, the product of its mixture with the item's line."""
    (queries, places), width = items.shape, item_fit.shape[1]
    for query in range(queries):
        for place in range(places):
            mixture, line = at(mixtures, query * width), at(item_fit, items[query, place] * width)
            sums = splat(np.float32(0))
            for k in range(0, width, LANES):
                sums = multiply_add(load(mixture, k), load(line, k), sums)
            chances[query, place] = total(sums)


@inlined
def _select(scores: Any, width: int, heap: Any, capacity: int) -> int:
    """Put the best of the scores above 0 in the heap, and return how many they are."""
    size, floor = 0, np.float32(0)
    for k in range(0, width, LANES):
        if count_true(splat(floor) < load(scores, k)):
            for item in range(k, k + LANES):
                if scores[item] > floor:
                    size = _offer(heap, size, capacity, scores[item], item)
            if size == capacity:
                floor = scores[_item_of(heap[0])]
    return size


@inlined
def _add_dense_rows(target: Any, amounts: Any, query: int, table: np.ndarray, width: int) -> None:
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
def _add_row(
    target: Any, starts: np.ndarray, columns: np.ndarray, values: np.ndarray, row: int, by: Any
) -> None:
    first = starts[row]
    its_columns, its_values = at(columns, first), at(values, first)
    for entry in range(starts[row + 1] - first):
        target[its_columns[entry]] += by * its_values[entry]


@inlined
def _offer(heap: Any, size: int, capacity: int, score: Any, item: int) -> int:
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
def _item_of(key: int) -> int:
    return _LOW_BITS - (key & _LOW_BITS)
