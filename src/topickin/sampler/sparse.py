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
_LOOKAHEAD = 8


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
    key: int,
    scratch: np.ndarray,
) -> None:
    """Resample one block, a token at a time. Short rows have no list: their tokens serve as one."""
    width, visits = len(row_prior), len(visit_rows)
    z, starts, rows, tokens = at(assignments, 0), at(row_starts, 0), at(visit_rows, 0), at(visit_starts, 0)
    fit, inverse, bundles = at(scratch, 0), at(scratch, width), at(scratch, 2 * width)
    prior_sums, sums = at(scratch, 3 * width), at(scratch, 4 * width)
    total_of, row_prior_of, column_prior_of = at(totals, 0), at(row_prior, 0), at(column_prior, 0)
    smoothing = np.float32(beta_sum)
    draws = stack(np.float32(0), LANES)
    for k in range(0, width, LANES):
        store(inverse, k, splat(np.float32(1)) / (load(totals, k) + splat(smoothing)))
        store(bundles, k, splat(np.float32(0)))

    column, prior_mass, counts = -1, np.float32(0), at(table, 0)
    for visit in range(visits):
        if visit + _LOOKAHEAD < visits:
            prefetch(starts, wide(rows[visit + _LOOKAHEAD]))
            prefetch(z, wide(tokens[visit + _LOOKAHEAD]))
        if at(columns, visit)[0] != column:
            column = wide(at(columns, visit)[0])
            counts = at(table, column * width)
            prior_mass = _enter_column(counts, column_prior_of, row_prior_of, inverse, width, fit, bundles)
        if visit % (LANES // 2) == 0:
            store(draws, 0, uniforms(key, 2 * visit))
        first_draw, second_draw = draws[2 * visit % LANES], draws[2 * visit % LANES + 1]

        row, token = wide(rows[visit]), wide(tokens[visit])
        weight = 1 if weights is None else at(weights, token)[0]
        state = counts, total_of, column_prior_of, row_prior_of, fit, inverse, bundles, smoothing
        prior_mass += _move(state, wide(z[token]), -weight)

        topic = -1
        if row < len(list_sizes):
            start, size = at(list_starts, row)[0], wide(at(list_sizes, row)[0])
            listed, amounts = at(listed_topics, start), at(listed_counts, start)
            entry = wide(at(entries, token)[0])
            amounts[entry] -= weight
            by_lane = splat(np.float32(0))
            for k in range(0, size, LANES):
                by_lane = by_lane + gather(fit, listed, k) * load(amounts, k)
                store(sums, k, by_lane)
            row_mass = total(by_lane)
            target = first_draw * (row_mass + prior_mass)
            if target < row_mass:
                entry = min(_pick(sums, size, by_lane, target), size - 1)
                topic = wide(listed[entry])
            else:
                topic = _pick_by_prior(state, width, topics, target - row_mass, second_draw, prior_sums)
                if amounts[entry] != 0:
                    entry = _free_entry(
                        listed, amounts, size, min(at(list_starts, row)[1] - start, width), topic
                    )
                    at(list_sizes, row)[0] = max(size, entry + 1)
                listed[entry] = topic
            amounts[entry] += weight
        else:
            start, size = wide(starts[row]), wide(starts[row + 1]) - wide(starts[row])
            row_mass = np.float32(0)
            for k in range(size):
                other = np.float32(1 if weights is None else at(weights, start + k)[0])
                row_mass += fit[z[start + k]] * other * np.float32(start + k != token)
                sums[k] = row_mass
            target = first_draw * (row_mass + prior_mass)
            if target < row_mass:
                passed = 0
                for k in range(size - 1):
                    passed += sums[k] <= target
                topic = wide(z[start + passed])
            else:
                topic = _pick_by_prior(state, width, topics, target - row_mass, second_draw, prior_sums)
        z[token] = topic
        prior_mass += _move(state, topic, weight)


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
def _pick_by_prior(
    state: Any, width: int, topics: int, target: np.float32, draw: np.float32, sums: Any
) -> int:
    _, _, _, row_prior, fit, _, bundles, _ = state
    by_lane = splat(np.float32(0))
    for k in range(0, width // BUNDLE, LANES):
        by_lane = by_lane + load(bundles, k)
        store(sums, k, by_lane)
    first = min(_pick(sums, width // BUNDLE, by_lane, target) * BUNDLE, width - BUNDLE)
    by_lane = splat(np.float32(0))
    for k in range(0, BUNDLE, LANES):
        by_lane = by_lane + load(fit, first + k) * load(row_prior, first + k)
        store(sums, k, by_lane)
    return min(first + _pick(sums, BUNDLE, by_lane, draw * total(by_lane)), topics - 1)


@inlined
def _free_entry(listed: Any, amounts: Any, size: int, unsearched: int, topic: int) -> int:
    """A topic may stand twice in a list, but past `unsearched` entries only new topics may lengthen it."""
    if size < unsearched:
        return size
    entry = 0
    while entry < size and amounts[entry] != 0 and listed[entry] != topic:
        entry += 1
    return entry
