"""The dense kernel: weigh every topic for a batch of tokens, then draw them all without a branch.

A token's weight for topic k is `(n_dk + alpha_k) * (n_wk + beta) / (n_k + V * beta)`, times the topic's
density at the token's time where there is one.
"""

from typing import Any

import numpy as np

from topickin.compiling import inlined, kernel
from topickin.simd import (
    LANES,
    at,
    below,
    load,
    multiply_add,
    prefetch,
    splat,
    stack,
    store,
    transposed,
    uniforms,
    where,
    wide,
)

MAX_BATCH = 32
WEIGHED_AT_ONCE = 16  # so that their running sums stay in the first cache
_DEPTHS = MAX_BATCH * LANES
_PER_CACHE_LINE = 16
_TOGETHER = 4  # tokens weighed in one pass: they share loads and hide each other's latency


@kernel
def sample_dense(
    visit_rows: np.ndarray,
    visit_starts: np.ndarray,
    visit_sizes: np.ndarray,
    columns: np.ndarray,
    row_starts: np.ndarray,
    weights: np.ndarray | None,
    time_bins: np.ndarray | None,
    assignments: np.ndarray,
    long_rows: np.ndarray,
    table: np.ndarray,
    totals: np.ndarray,
    alpha: np.ndarray,
    beta: float,
    beta_sum: float,
    time_density: np.ndarray,
    rows_are_documents: bool,
    topics: int,
    vectors: tuple[int, ...] | None,
    batch: int,
    key: int,
    tile: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """Resample one block. `batch` visits form a tile, whose rows take turns to give a token to a batch.

    `vectors` has an element for each vector of topics. Its length is part of its type, so the kernel is
    compiled for that width, with its loops unrolled.
    """
    width = len(alpha) if vectors is None else LANES * len(vectors)
    z, column_of, sizes = at(assignments, 0), at(columns, 0), at(visit_sizes, 0)
    rows, firsts, starts = at(visit_rows, 0), at(visit_starts, 0), at(row_starts, 0)
    inverse, smoothed, buffer = at(scratch, 0), at(scratch, width), at(scratch, 2 * width)
    total_of = at(totals, 0)
    row_counts, column_counts = stack(total_of, MAX_BATCH), stack(total_of, MAX_BATCH)
    densities = stack(inverse, MAX_BATCH)
    lanes, depths = stack(np.int32(0), MAX_BATCH), stack(np.int32(0), _DEPTHS)
    remainders = stack(np.float32(0), MAX_BATCH)
    for slot in range(MAX_BATCH):  # idle slots of a vector are weighed too, and must point somewhere
        row_counts[slot], column_counts[slot], densities[slot] = total_of, total_of, inverse
    docs, words = (row_counts, column_counts) if rows_are_documents else (column_counts, row_counts)

    visits, done = len(visit_rows), 0
    for first in range(0, visits, batch):
        size = min(batch, visits - first)
        for k in range(0, size * width, LANES):
            store(tile, k, splat(np.int32(0)))
        for slot in range(size):
            ahead = min(first + size + slot, visits - 1)
            prefetch(starts, wide(rows[ahead]))
            prefetch(z, wide(firsts[ahead]))
            row = wide(rows[first + slot])
            if row < len(long_rows):
                counts = row_counts[slot] = at(long_rows, row * width)
                _prefetch_counts(counts)
            else:
                counts = row_counts[slot] = at(tile, slot * width)
                for token in range(wide(starts[row]), wide(starts[row + 1])):
                    counts[z[token]] += 1 if weights is None else at(weights, token)[0]

        for turn in range(wide(sizes[first])):
            while sizes[first + size - 1] <= turn:  # visits come longest first
                size -= 1
            for slot in range(size):
                token = firsts[first + slot] + turn
                counts = column_counts[slot] = at(table, column_of[done + slot] * width)
                _prefetch_counts(counts)
                if time_bins is not None:
                    densities[slot] = at(time_density, at(time_bins, token)[0] * width)
                weight = 1 if weights is None else at(weights, token)[0]
                _move(row_counts[slot], counts, total_of, z[token], -weight)

            for k in range(0, width, LANES):
                share = splat(np.float32(1)) / (load(totals, k) + splat(np.float32(beta_sum)))
                store(inverse, k, share)
                store(smoothed, k, share * load(alpha, k))
            for part in range(0, size, WEIGHED_AT_ONCE):
                sums, end = at(buffer, -part * width), min(size, part + WEIGHED_AT_ONCE)
                for slot in range(part, end, _TOGETHER):
                    _weigh(docs, words, densities, slot, inverse, smoothed, beta, time_bins, width, sums)
                for slot in range(part, end, LANES):
                    _pick_lanes(sums, slot, width, uniforms(key, done + slot), lanes, remainders)
                for slot in range(part, end, _TOGETHER):
                    _pick_depths(sums, slot, width, remainders, depths)

            for slot in range(size):
                token = firsts[first + slot] + turn
                # Rounding reaches a padding lane about once in 10**7 draws.
                z[token] = topic = min(depths[slot * LANES + lanes[slot]] * LANES + lanes[slot], topics - 1)
                weight = 1 if weights is None else at(weights, token)[0]
                _move(row_counts[slot], column_counts[slot], total_of, topic, weight)
            done += size


@inlined
def _prefetch_counts(counts: Any) -> None:
    for line in range(4):  # the processor follows on by itself in a wider row
        prefetch(counts, line * _PER_CACHE_LINE)


@inlined
def _move(row: Any, column: Any, totals: Any, topic: int, weight: int) -> None:
    row[topic] += weight
    column[topic] += weight
    totals[topic] += weight


@inlined
def _weigh(
    docs: Any,
    words: Any,
    densities: Any,
    slot: int,
    inverse: Any,
    smoothed: Any,
    beta: float,
    time_bins: np.ndarray | None,
    width: int,
    sums: Any,
) -> None:
    """For four tokens, write each lane's running sum of topic weights."""
    doc_a, doc_b, doc_c, doc_d = docs[slot], docs[slot + 1], docs[slot + 2], docs[slot + 3]
    word_a, word_b, word_c, word_d = words[slot], words[slot + 1], words[slot + 2], words[slot + 3]
    a = b = c = d = splat(np.float32(0))
    prior = splat(np.float32(beta))
    out = at(sums, slot * width)
    for k in range(0, width, LANES):
        share, base = load(inverse, k), load(smoothed, k)
        term_a, term_b = load(word_a, k) + prior, load(word_b, k) + prior
        term_c, term_d = load(word_c, k) + prior, load(word_d, k) + prior
        if time_bins is not None:
            term_a, term_b = term_a * load(densities[slot], k), term_b * load(densities[slot + 1], k)
            term_c, term_d = term_c * load(densities[slot + 2], k), term_d * load(densities[slot + 3], k)
        a = multiply_add(multiply_add(load(doc_a, k), share, base), term_a, a)
        b = multiply_add(multiply_add(load(doc_b, k), share, base), term_b, b)
        c = multiply_add(multiply_add(load(doc_c, k), share, base), term_c, c)
        d = multiply_add(multiply_add(load(doc_d, k), share, base), term_d, d)
        store(out, _TOGETHER * k, a)
        store(out, _TOGETHER * k + LANES, b)
        store(out, _TOGETHER * k + 2 * LANES, c)
        store(out, _TOGETHER * k + 3 * LANES, d)


@inlined
def _pick_lanes(sums: Any, slot: int, width: int, uniform: Any, lanes: Any, remainders: Any) -> None:
    """For eight tokens at once, choose a lane by its total, and keep how far into it the draw fell."""
    last = at(sums, (slot + _TOGETHER) * width - _TOGETHER * LANES)
    by_lane = transposed(last, at(last, _TOGETHER * width))
    whole = splat(np.float32(0))
    for mass in by_lane:
        whole = whole + mass
    target = uniform * whole
    reached = passed = splat(np.float32(0))
    chosen = splat(np.int32(0))
    for index in range(LANES - 1):
        reached = reached + by_lane[index]
        beyond = reached < target
        chosen, passed = chosen + beyond, where(beyond, reached, passed)
    store(lanes, slot, chosen)
    store(remainders, slot, target - passed)


@inlined
def _pick_depths(sums: Any, slot: int, width: int, remainders: Any, depths: Any) -> None:
    """For four tokens, count in every lane the running sums that lie below the remainder."""
    left_a, left_b = splat(remainders[slot]), splat(remainders[slot + 1])
    left_c, left_d = splat(remainders[slot + 2]), splat(remainders[slot + 3])
    a = b = c = d = splat(np.int32(0))
    source = at(sums, slot * width)
    for k in range(0, _TOGETHER * (width - LANES), _TOGETHER * LANES):
        a, b = a + below(load(source, k), left_a), b + below(load(source, k + LANES), left_b)
        c, d = c + below(load(source, k + 2 * LANES), left_c), d + below(load(source, k + 3 * LANES), left_d)
    store(depths, slot * LANES, a)
    store(depths, (slot + 1) * LANES, b)
    store(depths, (slot + 2) * LANES, c)
    store(depths, (slot + 3) * LANES, d)
