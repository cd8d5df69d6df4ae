"""The sparse kernel, for many topics: the same draw as the dense one, in time that follows the topics in use.

Tokens come column by column. With `fit_k = (n_column,k + column_prior_k) / (n_k + V * beta)`, a token's
weight splits in two: `n_row,k * fit_k`, over the few topics of its row, and `row_prior_k * fit_k`, whose
sum is kept up to date in bundles of topics.
"""

from typing import Any

import numpy as np

from topickin.compiling import inlined, kernel
from topickin.vectors import (
    LANES,
    at,
    count_true,
    gather,
    lane,
    load,
    multiply_add,
    prefetch,
    running_sums,
    splat,
    stack,
    store,
    total,
    uniforms,
    wide,
)

BUNDLE = 32
MAX_SPARSE_BATCH = 16
_DRAWS = 2 * MAX_SPARSE_BATCH
_COLUMN_PER_BATCH = 16
_LOOKAHEAD = 16


@kernel
def list_topics(
    row_starts: np.ndarray,
    weights: np.ndarray | None,
    assignments: np.ndarray,
    list_starts: np.ndarray,
    list_sizes: np.ndarray,
    listed_topics: np.ndarray,
    listed_counts: np.ndarray,
    entries: np.ndarray,
    entry_of_topic: np.ndarray,
) -> None:
    """List each long row's topics with their counts, and note each token's entry in its row's list."""
    for row in range(len(list_sizes)):
        topics, counts = at(listed_topics, list_starts[row]), at(listed_counts, list_starts[row])
        for entry in range(0, list_sizes[row], LANES):
            store(counts, entry, splat(np.int32(0)))
        size = 0
        for token in range(wide(row_starts[row]), wide(row_starts[row + 1])):
            topic = assignments[token]
            entry = wide(entry_of_topic[topic])
            fresh = entry == 0
            size += fresh
            entry_of_topic[topic] = entry = entry + size * fresh
            entries[token], topics[entry - 1] = entry - 1, topic
            counts[entry - 1] += 1 if weights is None else weights[token]
        list_sizes[row] = size
        for entry in range(size):
            entry_of_topic[topics[entry]] = 0


@kernel
def sample_sparse(
    visit_rows: np.ndarray,
    visit_starts: np.ndarray,
    columns: np.ndarray,
    row_starts: np.ndarray,
    weights: np.ndarray | None,
    assignments: np.ndarray,
    list_starts: np.ndarray,
    list_sizes: np.ndarray,
    listed_topics: np.ndarray,
    listed_counts: np.ndarray,
    entries: np.ndarray,
    table: np.ndarray,
    totals: np.ndarray,
    row_prior: np.ndarray,
    column_prior: np.ndarray,
    beta_sum: float,
    topics: int,
    batch: int,
    key: int,
    scratch: np.ndarray,
) -> None:
    """Resample one block. Short rows have no list: their tokens serve as one."""
    width, visits = len(row_prior), len(visit_rows)
    z, starts, rows, tokens = at(assignments, 0), at(row_starts, 0), at(visit_rows, 0), at(visit_starts, 0)
    fit, inverse, bundles = at(scratch, 0), at(scratch, width), at(scratch, 2 * width)
    bundle_sums, sums = at(scratch, 3 * width), at(scratch, 4 * width)
    column_of, total_of = at(columns, 0), at(totals, 0)
    row_prior_of, column_prior_of, smoothing = at(row_prior, 0), at(column_prior, 0), np.float32(beta_sum)
    draws, targets = stack(np.float32(0), _DRAWS), stack(np.float32(0), MAX_SPARSE_BATCH)
    pending, chosen = stack(np.int64(0), MAX_SPARSE_BATCH), stack(np.int64(0), MAX_SPARSE_BATCH)
    for k in range(0, width, LANES):
        store(inverse, k, splat(np.float32(1)) / (load(totals, k) + splat(smoothing)))
        store(bundles, k, splat(np.float32(0)))

    first, column_start, prior_mass, counts = 0, 0, np.float32(0), at(table, 0)
    while first < visits:
        if first == 0 or column_of[first] != column_of[column_start]:
            column_start, counts = first, at(table, column_of[first] * width)
            prior_mass = _enter_column(counts, column_prior_of, row_prior_of, inverse, width, fit, bundles)
        state = counts, total_of, column_prior_of, row_prior_of, fit, inverse, bundles, smoothing
        # A batch is a small part of its column, and holds no row twice.
        size, most = 1, min(batch, 1 + (first - column_start) // _COLUMN_PER_BATCH, visits - first)
        while (
            size < most
            and column_of[first + size] == column_of[first]
            and rows[first + size] != rows[first + size - 1]
        ):
            size += 1
        for visit in range(first, first + size):
            ahead = min(visit + _LOOKAHEAD, visits - 1)
            prefetch(starts, wide(rows[ahead]))
            prefetch(z, wide(tokens[ahead]))
            prior_mass += _move(state, wide(z[tokens[visit]]), -_weight(weights, tokens[visit]))
        for offset in range(0, 2 * size, LANES):
            store(draws, offset, uniforms(key, 2 * first + offset))

        waiting = 0
        for slot in range(size):
            row, token = wide(rows[first + slot]), wide(tokens[first + slot])
            if row < len(list_sizes):
                start, length = at(list_starts, row)[0], wide(at(list_sizes, row)[0])
                listed, amounts = at(listed_topics, start), at(listed_counts, start)
                amounts[at(entries, token)[0]] -= _weight(weights, token)
                by_lane = splat(np.float32(0))
                for k in range(0, length, LANES):
                    by_lane = by_lane + gather(fit, listed, k) * load(amounts, k)
                    store(sums, k, by_lane)
                target = draws[2 * slot] * (total(by_lane) + prior_mass)
                beyond_row = target - total(by_lane)
                if beyond_row < 0:
                    entry = min(_pick(sums, length, by_lane, target), length - 1)
                    amounts[entry] += _weight(weights, token)
                    chosen[slot] = listed[entry]
            else:
                start, length = wide(starts[row]), wide(starts[row + 1]) - wide(starts[row])
                row_mass = np.float32(0)
                for k in range(length):
                    row_mass += fit[z[start + k]] * np.float32(
                        _weight(weights, start + k) * (start + k != token)
                    )
                    sums[k] = row_mass
                target = draws[2 * slot] * (row_mass + prior_mass)
                beyond_row, passed = target - row_mass, 0
                for k in range(length - 1):
                    passed += sums[k] <= target
                chosen[slot] = z[start + passed]
            pending[waiting], targets[waiting] = slot, beyond_row
            waiting += beyond_row >= 0

        if waiting:  # these draws wait for nothing, so the processor overlaps them
            by_lane = _running_sums(bundles, width // BUNDLE, bundle_sums)
            for index in range(waiting):
                chosen[pending[index]] = _pick(bundle_sums, width // BUNDLE, by_lane, targets[index]) * BUNDLE
            for index in range(waiting):
                slot = pending[index]
                bundle = min(chosen[slot], width - BUNDLE)
                within = _pick_in_bundle(at(fit, bundle), at(row_prior, bundle), draws[2 * slot + 1], sums)
                chosen[slot] = min(bundle + within, topics - 1)
            for index in range(waiting):
                row, token = wide(rows[first + pending[index]]), wide(tokens[first + pending[index]])
                if row < len(list_sizes):
                    lists = list_starts, list_sizes, listed_topics, listed_counts
                    _enlist(
                        lists,
                        row,
                        wide(entries[token]),
                        chosen[pending[index]],
                        _weight(weights, token),
                        width,
                    )

        for slot in range(size):
            z[tokens[first + slot]] = chosen[slot]
            prior_mass += _move(state, chosen[slot], _weight(weights, tokens[first + slot]))
        first += size


@inlined
def _weight(weights: np.ndarray | None, token: int) -> int:
    return 1 if weights is None else at(weights, token)[0]


@inlined
def _enter_column(
    counts: Any, column_prior: Any, row_prior: Any, inverse: Any, width: int, fit: Any, bundles: Any
) -> np.float32:
    whole = splat(np.float32(0))
    for bundle in range(width // BUNDLE):
        mass = splat(np.float32(0))
        for step in range(0, BUNDLE, LANES):
            k = bundle * BUNDLE + step
            value = (load(counts, k) + load(column_prior, k)) * load(inverse, k)
            store(fit, k, value)
            mass = mass + value * load(row_prior, k)
        bundles[bundle] = total(mass)
        whole = whole + mass
    return total(whole)


@inlined
def _move(state: Any, topic: int, weight: int) -> np.float32:
    """Add `weight` to the column's count of `topic`. Return how much the prior's mass grew."""
    counts, totals, column_prior, row_prior, fit, inverse, bundles, smoothing = state
    counts[topic] += weight
    totals[topic] += weight
    inverse[topic] = share = np.float32(1) / (np.float32(totals[topic]) + smoothing)
    value = (np.float32(counts[topic]) + column_prior[topic]) * share
    change = (value - fit[topic]) * row_prior[topic]
    fit[topic] = value
    bundles[topic // BUNDLE] += change
    return change


@inlined
def _pick(sums: Any, size: int, by_lane: Any, target: np.float32) -> int:
    """The position at which `target` falls, given each lane's running sums and their totals."""
    reached = running_sums(by_lane)
    chosen = min(count_true(reached < splat(target)), LANES - 1)
    remainder = lane(splat(target) - (reached - by_lane), chosen)
    position = chosen
    for k in range(0, size - LANES, LANES):
        position += LANES * (sums[k + chosen] < remainder)
    return position


@inlined
def _running_sums(masses: Any, size: int, sums: Any) -> Any:
    by_lane = splat(np.float32(0))
    for k in range(0, size, LANES):
        by_lane = by_lane + load(masses, k)
        store(sums, k, by_lane)
    return by_lane


@inlined
def _pick_in_bundle(fit: Any, row_prior: Any, draw: np.float32, sums: Any) -> int:
    by_lane = splat(np.float32(0))
    for k in range(0, BUNDLE, LANES):
        by_lane = multiply_add(load(fit, k), load(row_prior, k), by_lane)
        store(sums, k, by_lane)
    return _pick(sums, BUNDLE, by_lane, draw * total(by_lane))


@inlined
def _enlist(lists: Any, row: int, entry: int, topic: int, weight: int, width: int) -> None:
    """Add a token to its row's list: in its old entry if that is empty now, else in a new one.

    A topic may stand twice in a list, but once the list is long only a new topic may lengthen it.
    """
    starts, sizes, topics, counts = lists
    listed, amounts, size = at(topics, starts[row]), at(counts, starts[row]), wide(sizes[row])
    if amounts[entry] != 0:
        entry = size if size < min(starts[row + 1] - starts[row], width) else 0
        while entry < size and amounts[entry] != 0 and listed[entry] != topic:
            entry += 1
        sizes[row] = max(size, entry + 1)
    listed[entry] = topic
    amounts[entry] += weight
