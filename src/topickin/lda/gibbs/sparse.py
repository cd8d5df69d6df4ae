"""The sparse kernel, for many topics: the same draw as the dense one, in time that follows the topics in use.

Tokens come column by column. With `phi_k = (n_column,k + column_prior_k) / (n_k + V * beta)`, a token's
weight splits in two: `n_row,k * phi_k`, over the few topics of its row, and `row_prior_k * phi_k`, whose
sum is kept up to date in bundles of topics. Where there are times, `phi_k` includes the topic's density,
and a column's tokens come time by time.
"""

from typing import Any

import numpy as np

from topickin.compiling import inlined, kernel
from topickin.simd import (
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
    time_bins: np.ndarray | None,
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
    time_density: np.ndarray,
    topics: int,
    batch: int,
    key: int,
    scratch: np.ndarray,
) -> None:
    """Resample one block. Short rows have no list: their tokens serve as one."""
    width, visits, long_rows = len(row_prior), len(visit_rows), len(list_sizes)
    z, starts, rows, tokens = at(assignments, 0), at(row_starts, 0), at(visit_rows, 0), at(visit_starts, 0)
    lists = at(list_starts, 0), at(list_sizes, 0), at(listed_topics, 0), at(listed_counts, 0), at(entries, 0)
    phi, inverse, bundles = at(scratch, 0), at(scratch, width), at(scratch, 2 * width)
    sums, masses = at(scratch, 3 * width), at(scratch, 4 * width)
    column_of, smoothing = at(columns, 0), np.float32(beta_sum)
    draws, targets = stack(np.float32(0), _DRAWS), stack(np.float32(0), MAX_SPARSE_BATCH)
    pending, chosen = stack(np.int64(0), MAX_SPARSE_BATCH), stack(np.int64(0), MAX_SPARSE_BATCH)
    for k in range(0, width, LANES):
        store(inverse, k, splat(np.float32(1)) / (load(totals, k) + splat(smoothing)))
        store(bundles, k, splat(np.float32(0)))

    first, entered, column_start, weighed_row, last_entry = 0, (-1, -1), 0, -1, 0
    prior_mass = list_mass = np.float32(0)
    while first < visits:
        column_id, time = place = _place(column_of, tokens, time_bins, first)
        factors = at(row_prior, 0), at(column_prior, 0), at(time_density, time * width)
        column = at(table, column_id * width), at(totals, 0), factors, phi, inverse, bundles, smoothing
        if place != entered:
            entered, column_start, weighed_row, prior_mass = place, first, -1, _enter_column(column, width)
        # Long rows come first in a column, and go one token at a time. A batch is a small part of the rest.
        most = 1 if rows[first] < long_rows else min(batch, 1 + (first - column_start) // _COLUMN_PER_BATCH)
        size = _batch_size(column_of, tokens, time_bins, rows, first, min(first + most, visits))
        for visit in range(first, first + size):
            _prefetch_ahead(rows, tokens, visit, visits, starts, z, lists, long_rows)
            prior_mass += _move(column, wide(z[tokens[visit]]), -_weight(weights, tokens[visit]))
        for offset in range(0, 2 * size, LANES):
            store(draws, offset, uniforms(key, 2 * first + offset))

        waiting = 0
        for slot in range(size):
            row, token = wide(rows[first + slot]), wide(tokens[first + slot])
            if row < long_rows:
                listed, amounts, length, entry = _list_of(lists, row, token)
                amounts[entry] -= _weight(weights, token)
                if row == weighed_row:  # a word repeats in its document: only two of the masses have moved
                    list_mass += _reweigh(listed, amounts, entry, phi, masses)
                    list_mass += _reweigh(listed, amounts, last_entry, phi, masses)
                else:
                    list_mass = _weigh_list(listed, amounts, length, phi, masses)
                target = draws[2 * slot] * (list_mass + prior_mass)
                beyond_row, weighed_row = target - list_mass, -1
                if beyond_row < 0:
                    weighed_row, last_entry = row, _pick_entry(masses, length, entry, target, sums)
                    amounts[last_entry] += _weight(weights, token)
                    chosen[slot] = listed[last_entry]
            else:
                span = wide(starts[row]), wide(starts[row + 1])
                chosen[slot], beyond_row = _draw_from_tokens(
                    span, token, z, weights, phi, draws[2 * slot], prior_mass, sums
                )
            pending[waiting], targets[waiting] = slot, beyond_row
            waiting += beyond_row >= 0

        if waiting:  # these fell to the prior's part. They wait for nothing, so the processor overlaps them
            by_lane = _running_sums(bundles, width // BUNDLE, sums)
            for index in range(waiting):
                chosen[pending[index]] = _pick(sums, width // BUNDLE, by_lane, targets[index]) * BUNDLE
            for index in range(waiting):
                slot = pending[index]
                bundle = min(chosen[slot], width - BUNDLE)
                within = _pick_in_bundle(at(phi, bundle), at(row_prior, bundle), draws[2 * slot + 1], sums)
                chosen[slot] = min(bundle + within, topics - 1)
            if rows[first] < long_rows:
                _add_to_list(
                    lists, wide(rows[first]), wide(tokens[first]), chosen[0], _weight(weights, tokens[first])
                )

        for slot in range(size):
            z[tokens[first + slot]] = chosen[slot]
            prior_mass += _move(column, chosen[slot], _weight(weights, tokens[first + slot]))
        first += size


@inlined
def _weight(weights: np.ndarray | None, token: int) -> int:
    return 1 if weights is None else at(weights, token)[0]


@inlined
def _place(columns: Any, tokens: Any, time_bins: np.ndarray | None, visit: int) -> tuple[int, int]:
    """A visit's column and time."""
    return wide(columns[visit]), 0 if time_bins is None else wide(at(time_bins, tokens[visit])[0])


@inlined
def _batch_size(
    columns: Any, tokens: Any, time_bins: np.ndarray | None, rows: Any, first: int, most: int
) -> int:
    """A batch stays in one column and time, and holds no row twice."""
    place, end = _place(columns, tokens, time_bins, first), first + 1
    while end < most and _place(columns, tokens, time_bins, end) == place and rows[end] != rows[end - 1]:
        end += 1
    return end - first


@inlined
def _prefetch_ahead(
    rows: Any, tokens: Any, visit: int, visits: int, starts: Any, z: Any, lists: Any, long_rows: int
) -> None:
    later, soon = min(visit + _LOOKAHEAD, visits - 1), wide(rows[min(visit + _LOOKAHEAD // 4, visits - 1)])
    prefetch(starts, wide(rows[later]))
    prefetch(z, wide(tokens[later]))
    if soon < long_rows:
        list_starts, _, topics, counts, entries = lists
        prefetch(entries, wide(tokens[later]))
        for offset in range(0, 96, 32):
            prefetch(topics, list_starts[soon] + offset)
            prefetch(counts, list_starts[soon] + offset)
            prefetch(counts, list_starts[soon] + offset + 16)


@inlined
def _list_of(lists: Any, row: int, token: int) -> tuple[Any, Any, int, int]:
    """A row's topics, their counts, how many they are, and the token's entry among them."""
    starts, sizes, topics, counts, entries = lists
    return at(topics, starts[row]), at(counts, starts[row]), wide(sizes[row]), wide(entries[token])


@inlined
def _weigh_list(listed: Any, amounts: Any, length: int, phi: Any, masses: Any) -> np.float32:
    by_lane = splat(np.float32(0))
    for k in range(0, length, LANES):
        mass = gather(phi, listed, k) * load(amounts, k)
        by_lane = by_lane + mass
        store(masses, k, mass)
    return total(by_lane)


@inlined
def _reweigh(listed: Any, amounts: Any, entry: int, phi: Any, masses: Any) -> np.float32:
    before, masses[entry] = masses[entry], phi[listed[entry]] * np.float32(amounts[entry])
    return masses[entry] - before


@inlined
def _pick_entry(masses: Any, length: int, own: int, target: np.float32, sums: Any) -> int:
    """The token's own entry comes first: most tokens keep their topic, and need no search."""
    own_mass = masses[own]
    if target < own_mass:
        return own
    masses[own] = 0
    entry = _pick(sums, length, _running_sums(masses, length, sums), target - own_mass)
    masses[own] = own_mass
    return min(entry, length - 1)


@inlined
def _draw_from_tokens(
    span: tuple[int, int],
    token: int,
    z: Any,
    weights: np.ndarray | None,
    phi: Any,
    draw: np.float32,
    prior_mass: np.float32,
    sums: Any,
) -> tuple[int, np.float32]:
    """The topic of another token of a short row, and how far the draw fell beyond them all."""
    start, end = span
    row_mass, passed = np.float32(0), 0
    for other in range(start, end):
        row_mass += phi[z[other]] * np.float32(_weight(weights, other) * (other != token))
        sums[other - start] = row_mass
    target = draw * (row_mass + prior_mass)
    for k in range(end - start - 1):
        passed += sums[k] <= target
    return wide(z[start + passed]), target - row_mass


@inlined
def _enter_column(column: Any, width: int) -> np.float32:
    """Fill in the column's phi and bundles. Return the prior's mass."""
    counts, _, (row_prior, column_prior, density), phi, inverse, bundles, _ = column
    whole = splat(np.float32(0))
    for bundle in range(width // BUNDLE):
        mass = splat(np.float32(0))
        for step in range(0, BUNDLE, LANES):
            k = bundle * BUNDLE + step
            value = (load(counts, k) + load(column_prior, k)) * load(inverse, k) * load(density, k)
            store(phi, k, value)
            mass = mass + value * load(row_prior, k)
        bundles[bundle] = total(mass)
        whole = whole + mass
    return total(whole)


@inlined
def _move(column: Any, topic: int, weight: int) -> np.float32:
    """Add `weight` to the column's count of `topic`. Return how much the prior's mass grew."""
    counts, totals, (row_prior, column_prior, density), phi, inverse, bundles, smoothing = column
    counts[topic] += weight
    totals[topic] += weight
    inverse[topic] = share = np.float32(1) / (np.float32(totals[topic]) + smoothing)
    value = (np.float32(counts[topic]) + column_prior[topic]) * share * density[topic]
    change = (value - phi[topic]) * row_prior[topic]
    phi[topic] = value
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
def _pick_in_bundle(phi: Any, row_prior: Any, draw: np.float32, sums: Any) -> int:
    by_lane = splat(np.float32(0))
    for k in range(0, BUNDLE, LANES):
        by_lane = multiply_add(load(phi, k), load(row_prior, k), by_lane)
        store(sums, k, by_lane)
    return _pick(sums, BUNDLE, by_lane, draw * total(by_lane))


@inlined
def _add_to_list(lists: Any, row: int, token: int, topic: int, weight: int) -> None:
    """Add a token to its row's list: in its topic's entry, else in an empty one, else at the end."""
    starts, sizes = lists[0], lists[1]
    listed, amounts, size, entry = _list_of(lists, row, token)
    found = 0
    while found < size and listed[found] != topic:
        found += 1
    if found < size:
        entry = found
    elif amounts[entry] != 0:
        entry = size if size < starts[row + 1] - starts[row] else 0
        while entry < size and amounts[entry] != 0:
            entry += 1
        sizes[row] = max(size, entry + 1)
    listed[entry] = topic
    amounts[entry] += weight
