"""Kernels that pass over a catalogue and keep the best items in a heap."""

import numpy as np

from topickin.compiling import kernel
from topickin.data.top_k_kernels import add_dense_rows, add_sparse_row, heap_item, heap_offer, select_best
from topickin.simd import LANES, at, largest, load, multiply_add, splat, store, total

TOPIC, WALK, SHARE, RIDGE, TEXT = range(5)
SIGNALS = 5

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
                size = heap_offer(at(heap, 0), size, len(heap), sums[partner, 0], partner)
            a, b = gram_lines[item], gram_lines[partner]
            if 0 <= a <= b:
                cells[firsts[a] + b * strides[a]] = sums[partner, 1]
        for index in range(size):
            partners[line, index] = partner = heap_item(heap[index])
            strengths[0, line, index], strengths[1, line, index] = sums[partner, 0], sums[partner, 1]
        for index in range(found):
            sums[touched[index], 0] = sums[touched[index], 1] = 0


@kernel
def shortlist(
    history: tuple[np.ndarray, np.ndarray, np.ndarray],
    owned: tuple[np.ndarray, np.ndarray, np.ndarray],
    user_topics: tuple[np.ndarray, np.ndarray, np.ndarray],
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
    topic, retrieval_score = at(sums, TOPIC * width), at(sums, SIGNALS * width)
    for query in range(len(items)):
        for k in range(0, SIGNALS * width, LANES):
            store(sums, k, zero)
        add_dense_rows(topic, user_topics, query, topic_items, width)
        each = np.float32(1) / np.float32(max(1, history[0][query + 1] - history[0][query]))
        for entry in range(history[0][query], history[0][query + 1]):
            item = history[1][entry]
            add_sparse_row(at(sums, WALK * width), walk[0], walk[1], walk[2], item, each)
            add_sparse_row(at(sums, SHARE * width), walk[0], walk[1], share, item, each)
            add_sparse_row(at(sums, RIDGE * width), ridge[0], ridge[1], ridge[2], item, np.float32(1))
        for entry in range(words[0][query], words[0][query + 1]):
            add_sparse_row(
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
            store(retrieval_score, k, (load(topic, k) + direct) * load(allowed, k))
        for entry in range(owned[0][query], owned[0][query + 1]):
            retrieval_score[owned[1][entry]] = 0

        size = select_best(retrieval_score, width, at(heap, 0), len(heap))
        for place in range(size):
            items[query, place] = item = heap_item(heap[place])
            for signal in range(SIGNALS + 1):
                signals[signal, query, place] = sums[signal * width + item]


@kernel
def listed_probabilities(
    mixtures: np.ndarray, item_fit: np.ndarray, items: np.ndarray, probabilities: np.ndarray
) -> None:
    """For each query and each item on its list, the product of its mixture with the item's line."""
    (queries, places), width = items.shape, item_fit.shape[1]
    for query in range(queries):
        for place in range(places):
            mixture, line = at(mixtures, query * width), at(item_fit, items[query, place] * width)
            sums = splat(np.float32(0))
            for k in range(0, width, LANES):
                sums = multiply_add(load(mixture, k), load(line, k), sums)
            probabilities[query, place] = total(sums)
