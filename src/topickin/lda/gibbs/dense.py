"""The dense kernel: weigh every topic for a batch of tokens, then draw them all without a branch.

A token's weight for topic k is `(n_dk + alpha_k) * (n_wk + beta) / (n_k + V * beta)`, times the topic's
density at the token's time where there is one. Topic k lies in lane `k % 16` of vector `k // 16`. A draw
first chooses a lane by its total, and then a vector by that lane's running sums.
"""

from typing import Any

import numpy as np

from topickin.compiling import inlined, kernel
from topickin.simd import (
    WIDE_LANES,
    at,
    below,
    draw_lanes,
    item_size,
    load_wide,
    multiply_add,
    opaque,
    pick_lanes,
    prefetch,
    prefetch_to_write,
    smallest,
    splat_wide,
    stack,
    store,
    uniforms_wide,
    where,
    wide,
)

MAX_BATCH = 2 * WIDE_LANES
_TOGETHER = 4  # tokens weighed in one pass: they share loads and hide each other's latency
_WIDEST_TO_OVERLAP = 128  # the running sums of a wider batch would not fit in the first cache
_CACHE_LINE, _SECOND_CACHE = 64, 2**20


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
    own_counts: np.ndarray,
    totals: np.ndarray,
    row_prior: np.ndarray,
    column_prior: np.ndarray,
    beta_sum: float,
    time_density: np.ndarray,
    topics: int,
    vectors: tuple[int, ...] | None,
    batch: int,
    key: int,
    tile: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """Resample one block. `batch` visits form a tile, whose rows take turns to give a token to a batch.

    `own_counts` is the block's part of `table`. `vectors` has an element for each vector of topics. Its
    length is part of its type, so the kernel is compiled for that width, with its loops unrolled.
    """
    width = len(row_prior) if vectors is None else WIDE_LANES * len(vectors)
    # A draw is a long chain of steps. Where it can, the first half's runs while the second half is weighed.
    overlaps = width <= _WIDEST_TO_OVERLAP
    z, column_of, sizes = at(assignments, 0), at(columns, 0), at(visit_sizes, 0)
    rows, starts, total_of = at(visit_rows, 0), at(row_starts, 0), at(totals, 0)
    inverse, smoothed, sums = at(scratch, 0), at(scratch, width), at(scratch, 2 * width)
    row_counts, column_counts = stack(at(tile, 0), MAX_BATCH), stack(at(table, 0), MAX_BATCH)
    densities, drawn = stack(inverse, MAX_BATCH), stack(np.uint32(0), MAX_BATCH)
    for slot in range(MAX_BATCH):  # idle slots of a vector are weighed too, and must point somewhere
        row_counts[slot], column_counts[slot], densities[slot] = at(tile, 0), at(table, 0), inverse
    counts_of_slots = row_counts, column_counts, densities
    factors = inverse, smoothed, at(column_prior, 0)
    lanes, remainders = splat_wide(np.int32(0)), splat_wide(np.float32(0))

    # Counts that fit the cache and are used often come in one stream; others are fetched token by token.
    are_counts_near = own_counts.size * item_size(table) <= min(_SECOND_CACHE, 8 * len(columns))
    for k in range(0, own_counts.size * are_counts_near, _CACHE_LINE // item_size(table)):
        prefetch_to_write(own_counts, k)

    visits, done, next_division = len(visit_rows), 0, 0
    for first in range(0, visits, batch):
        size, firsts = min(batch, visits - first), at(visit_starts, first)
        coming = min(first + batch, visits - size)
        for slot in range(size):
            prefetch(starts, wide(rows[coming + slot]))
            prefetch(z, wide(at(visit_starts, coming)[slot]))
            row = wide(rows[first + slot])
            if row < len(long_rows):
                row_counts[slot] = at(long_rows, row * width)
                _prefetch_row(long_rows, row * width, width)
            else:
                counts = row_counts[slot] = at(tile, slot * width)
                for k in range(0, width, WIDE_LANES):
                    store(counts, k, splat_wide(np.int32(0)))
                token, end = wide(starts[row]), wide(starts[row + 1])
                while token < end:
                    counts[z[token]] += 1 if weights is None else at(weights, token)[0]
                    token = opaque(token + 1)  # most rows are too short to gain from unrolling

        for turn in range(wide(sizes[first])):
            while sizes[first + size - 1] <= turn:  # visits come longest first
                size -= 1
            if turn % WIDE_LANES == 1:  # the processor cannot follow so many rows by itself
                for slot in range(size):
                    prefetch(z, wide(firsts[slot]) + turn + _CACHE_LINE // 2)
            for slot in range(size):
                token, column = wide(firsts[slot]) + turn, column_of[done + slot] * width
                column_counts[slot] = at(table, column)
                if time_bins is not None:
                    densities[slot] = at(time_density, at(time_bins, token)[0] * width)
                weight = 1 if weights is None else at(weights, token)[0]
                _move(row_counts[slot], at(table, column), total_of, z[token], -weight)

            if done >= next_division:  # for each token if the batch is 1, and every eighth time if it is full
                next_division = done + batch * batch // 4
                for k in range(0, width, WIDE_LANES):
                    topic_sizes = load_wide(totals, k) + splat_wide(np.float32(beta_sum))
                    share = splat_wide(np.float32(1)) / topic_sizes
                    store(inverse, k, share)
                    store(smoothed, k, share * load_wide(row_prior, k))
            for start in range(0, size, WIDE_LANES):
                own_sums = at(sums, start * width * overlaps)
                for slot in range(0, min(size - start, WIDE_LANES), _TOGETHER):
                    target = at(own_sums, slot * WIDE_LANES)
                    _weigh(counts_of_slots, start + slot, factors, time_bins, width, target)
                    if not are_counts_near:  # a few at a time, so that they arrive during the weighing
                        _prefetch_columns(table, columns, done + size + start + slot, width)
                if overlaps and start:
                    store(drawn, 0, _topics(sums, width, topics, lanes, remainders))
                masses = at(own_sums, (width - WIDE_LANES) * WIDE_LANES)
                lanes, remainders = draw_lanes(masses, uniforms_wide(key, done + start))
                if not overlaps or start + WIDE_LANES >= size:
                    store(drawn, start, _topics(own_sums, width, topics, lanes, remainders))

            for slot in range(size):
                token = wide(firsts[slot]) + turn
                z[token] = topic = drawn[slot]
                weight = 1 if weights is None else at(weights, token)[0]
                _move(row_counts[slot], column_counts[slot], total_of, topic, weight)
            done += size


@inlined
def _prefetch_row(counts: np.ndarray, start: int, width: int) -> None:
    for k in range(0, width, _CACHE_LINE // item_size(counts)):
        prefetch_to_write(counts, start + k)


@inlined
def _prefetch_columns(table: np.ndarray, columns: np.ndarray, first: int, width: int) -> None:
    """The counts of four tokens of the next batch."""
    for ahead in range(_TOGETHER):
        _prefetch_row(table, at(columns, min(first + ahead, len(columns) - 1))[0] * width, width)


@inlined
def _move(row: Any, column: Any, totals: Any, topic: int, weight: int) -> None:
    row[topic] += weight
    column[topic] += weight
    totals[topic] += weight


@inlined
def _weigh(counts: Any, slot: int, factors: Any, time_bins: np.ndarray | None, width: int, sums: Any) -> None:
    """For four tokens, write each lane's running sums. Sixteen tokens keep theirs side by side, by vector."""
    rows, columns, densities = counts
    first = rows[slot], columns[slot], densities[slot]
    second = rows[slot + 1], columns[slot + 1], densities[slot + 1]
    third = rows[slot + 2], columns[slot + 2], densities[slot + 2]
    fourth = rows[slot + 3], columns[slot + 3], densities[slot + 3]
    a = b = c = d = splat_wide(np.float32(0))
    for k in range(0, width, WIDE_LANES):
        shared = load_wide(factors[0], k), load_wide(factors[1], k), load_wide(factors[2], k)
        a, b = _add_weights(a, first, k, shared, time_bins), _add_weights(b, second, k, shared, time_bins)
        c, d = _add_weights(c, third, k, shared, time_bins), _add_weights(d, fourth, k, shared, time_bins)
        target = at(sums, k * WIDE_LANES)
        store(target, 0, a)
        store(target, WIDE_LANES, b)
        store(target, 2 * WIDE_LANES, c)
        store(target, 3 * WIDE_LANES, d)


@inlined
def _add_weights(reached: Any, token: Any, k: int, shared: Any, time_bins: np.ndarray | None) -> Any:
    (row, column, density), (inverse, smoothed, column_prior) = token, shared
    of_column = load_wide(column, k) + column_prior
    if time_bins is not None:
        of_column = of_column * load_wide(density, k)
    return multiply_add(multiply_add(load_wide(row, k), inverse, smoothed), of_column, reached)


@inlined
def _topics(sums: Any, width: int, topics: int, lanes: Any, remainders: Any) -> Any:
    """For sixteen tokens, the topic in the chosen lane at which the running sum reaches the remainder."""
    depths = splat_wide(np.int32(0))
    for k in range(WIDE_LANES, width, WIDE_LANES):
        reached = pick_lanes(at(sums, (k - WIDE_LANES) * WIDE_LANES), lanes)
        depths = where(below(reached, remainders), splat_wide(np.int32(k)), depths)
    # Rounding reaches a padding lane about once in 10**7 draws.
    return smallest(depths + lanes, splat_wide(np.int32(topics - 1)))
