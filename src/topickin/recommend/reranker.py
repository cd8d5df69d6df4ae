"""The second stage of a list: a small network reorders the candidates, fitted to put held-out items first.

Its output is added to the log of the retrieval score, so with little data it changes little.
"""

from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from topickin.compiling import kernel
from topickin.data.arrays import aligned_zeros
from topickin.machine import release_memory
from topickin.parallel import run_all
from topickin.recommend.candidates import Candidates
from topickin.recommend.fitted import Reranker
from topickin.simd import (
    LANES,
    WIDE_LANES,
    at,
    largest,
    load,
    load_wide,
    multiply_add,
    padded,
    splat,
    splat_wide,
    store,
    total,
    where,
)

_NETWORKS, _HIDDEN = 3, WIDE_LANES  # a network's hidden units fill one vector
_LEAST_HITS = 100
_PENALTY = 8.0  # in hits: the pull of the parameters towards zero
_LISTS_PER_STEP, _EPOCHS, _LEAST_STEPS = 32, 5, 300
_RATE, _MOMENTUM, _MEMORY = 0.03, 0.9, 0.99  # of Adam
_CASES_AT_ONCE = 4 * LANES


class Examples(NamedTuple):
    """Lists to learn from, each with a held-out item among its candidates."""

    names: tuple[str, ...]
    inputs: np.ndarray
    """Lists x features x places."""
    weights: np.ndarray
    """Lists x places: the retrieval score."""
    gains: np.ndarray
    """Lists x places: above 0 at a held-out item."""


class Network:
    """A reranker, ready to answer."""

    def __init__(self, reranker: Reranker) -> None:
        self._centres = dict(zip(reranker.features, reranker.centre, strict=True))
        weights = reranker.parameters[:-2] / reranker.spread[:, None].astype(float)
        biases = reranker.parameters[-2] - (reranker.centre[:, None] * weights).sum(axis=0)
        self._units = np.ascontiguousarray(
            np.vstack([weights, biases, reranker.parameters[-1]]).T, np.float32
        )

    def corrections(self, candidates: Candidates) -> np.ndarray:
        """Queries x places: what to add to the log of each retrieval score."""
        cases = candidates.items.size
        inputs = np.empty((len(self._centres), padded(cases, _CASES_AT_ONCE)), np.float32)
        inputs[:, cases:] = 0
        rows = inputs[:, :cases].reshape(len(inputs), *candidates.items.shape)
        for number, (name, centre) in enumerate(self._centres.items()):
            rows[number] = candidates.features.get(name, centre)  # a public model may have lost a signal
        outputs = np.empty(inputs.shape[1], np.float32)
        _forward(inputs, self._units, outputs)
        return outputs[:cases].reshape(candidates.items.shape)


def examples_of(candidates: Candidates, gains: np.ndarray) -> Examples:
    """The lists that have a gain."""
    lists, features = np.flatnonzero(gains.any(axis=1)), candidates.features
    inputs = np.empty((len(lists), len(features), gains.shape[1]), np.float32)
    for number, values in enumerate(features.values()):
        inputs[:, number] = values[lists]
    return Examples(tuple(features), inputs, candidates.retrieval_score[lists], gains[lists])


def fit_reranker(batches: list[Examples], threads: int = 1) -> Reranker | None:
    """Minimise the cross-entropy of the held-out items. None if they are few. Empties `batches`."""
    hits = sum(np.count_nonzero(batch.gains) for batch in batches)
    if hits < _LEAST_HITS:
        return None
    examples, centre, spread = _standardised(batches)
    # The mean of a few networks is steadier than one, and is itself one wider network.
    parameters = np.hstack(run_all(partial(_descend, examples, _PENALTY / hits), range(_NETWORKS), threads))
    parameters[-1] /= _NETWORKS
    return Reranker(examples.names, centre, spread, parameters.astype(np.float32))


def _descend(examples: Examples, penalty: float, seed: int) -> np.ndarray:
    """The parameters of one network, by Adam (Kingma and Ba, 2015) with a rate that falls to zero."""
    lists, generator = len(examples.gains), np.random.default_rng(seed)
    size = min(_LISTS_PER_STEP, lists)
    steps = max(_LEAST_STEPS, _EPOCHS * lists // size)
    order = np.concatenate([generator.permutation(lists) for _ in range(1 + steps * size // lists)])
    scale = lists / size / examples.gains.sum(dtype=float)
    parameters = generator.normal(0, 0.3, (len(examples.names) + 2, _HIDDEN))
    parameters[-1] /= 10
    mean, square = np.zeros_like(parameters), np.zeros_like(parameters)
    for step in range(1, steps + 1):
        batch = order[(step - 1) * size : step * size]
        slope = scale * gradient(parameters, examples, batch) + penalty * parameters
        mean += (1 - _MOMENTUM) * (slope - mean)
        square += (1 - _MEMORY) * (slope**2 - square)
        rate = _RATE * (1 - step / steps) * (1 - _MEMORY**step) ** 0.5 / (1 - _MOMENTUM**step)
        parameters -= rate * mean / (np.sqrt(square) + 1e-8)
    return parameters


def gradient(parameters: np.ndarray, examples: Examples, lists: np.ndarray) -> np.ndarray:
    """Of the sum over these lists' hits of `-gain * log(share)`.

    A share is in proportion to `weight * exp(output)`. `parameters` has a column for each hidden unit: its
    input weights, its bias and its output weight.
    """
    slopes, places = aligned_zeros(parameters.shape, np.float32), examples.gains.shape[1]
    scratch = np.empty((places, _HIDDEN), np.float32), np.empty(places, np.float32)
    _add_slopes(parameters.astype(np.float32), *examples[1:], lists, *scratch, slopes)
    return slopes


def _standardised(batches: list[Examples]) -> tuple[Examples, np.ndarray, np.ndarray]:
    """All lists, with the features that all have and that vary, scaled. Also their means and spreads."""
    names = [name for name in batches[0].names if all(name in batch.names for batch in batches)]

    def inputs_of(batch: Examples) -> np.ndarray:
        return batch.inputs[:, [batch.names.index(name) for name in names]]

    count, moments = 0, np.zeros((2, len(names)))
    for batch in batches:
        filled = inputs_of(batch) * (batch.weights[:, None] > 0)
        count += int(np.count_nonzero(batch.weights))
        moments += filled.sum(axis=(0, 2), dtype=float), np.square(filled, dtype=float).sum(axis=(0, 2))
    mean = moments[0] / count
    deviation = np.sqrt(np.maximum(moments[1] / count - mean**2, 0))
    varies = deviation > 1e-4
    centre, spread = mean[varies].astype(np.float32), (deviation[varies] + 1e-2).astype(np.float32)
    names = list(compress(names, varies))

    lists, places = sum(len(batch.gains) for batch in batches), max(batch.gains.shape[1] for batch in batches)
    inputs = np.zeros((lists, len(names), places), np.float32)
    weights, gains = np.zeros((2, lists, places), np.float32)
    while batches:  # each is freed once it is copied
        batch = batches.pop()
        rows, width = slice(lists - len(batch.gains), lists), batch.gains.shape[1]
        inputs[rows, :, :width] = (inputs_of(batch) - centre[:, None]) / spread[:, None]
        weights[rows, :width], gains[rows, :width], lists = batch.weights, batch.gains, rows.start
        release_memory()
    return Examples(tuple(names), inputs, weights, gains), centre, spread


@kernel
def _forward(inputs: np.ndarray, units: np.ndarray, outputs: np.ndarray) -> None:
    """`units` has a row for each hidden unit: its input weights, its bias and its output weight.

    The sums have a fixed order, so a score is the same in any batch. BLAS would not promise that.
    """
    features, cases = inputs.shape
    zero = splat(np.float32(0))
    for first in range(0, cases, _CASES_AT_ONCE):
        sum_a = sum_b = sum_c = sum_d = zero
        for unit in range(len(units)):
            a = b = c = d = splat(units[unit, features])
            for feature in range(features):
                weight, row = splat(units[unit, feature]), at(inputs, feature * cases + first)
                a, b = multiply_add(weight, load(row, 0), a), multiply_add(weight, load(row, LANES), b)
                c = multiply_add(weight, load(row, 2 * LANES), c)
                d = multiply_add(weight, load(row, 3 * LANES), d)
            weight = splat(units[unit, features + 1])
            sum_a, sum_b = sum_a + weight * largest(a, zero), sum_b + weight * largest(b, zero)
            sum_c, sum_d = sum_c + weight * largest(c, zero), sum_d + weight * largest(d, zero)
        for number, sums in enumerate((sum_a, sum_b, sum_c, sum_d)):
            store(outputs, first + number * LANES, sums)


@kernel
def _add_slopes(
    parameters: np.ndarray,
    inputs: np.ndarray,
    weights: np.ndarray,
    gains: np.ndarray,
    lists: np.ndarray,
    hidden: np.ndarray,
    odds: np.ndarray,
    slopes: np.ndarray,
) -> None:
    """One pass forward and one back for each list. `hidden` and `odds` are scratch for its places."""
    _, features, places = inputs.shape
    biases, outputs = features * _HIDDEN, (features + 1) * _HIDDEN
    zero, output_weights = splat_wide(np.float32(0)), load_wide(parameters, outputs)
    for number in lists:
        values, highest = at(inputs, number * features * places), np.float32(-np.inf)
        for place in range(places):
            units = load_wide(parameters, biases)
            for feature in range(features):
                value = splat_wide(values[feature * places + place])
                units = multiply_add(value, load_wide(parameters, feature * _HIDDEN), units)
            active = largest(units, zero)
            store(hidden, place * _HIDDEN, active)
            odds[place] = total(active * output_weights)
            highest = max(highest, odds[place])

        all_odds = all_gains = np.float32(0)
        for place in range(places):
            odds[place] = weights[number, place] * np.exp(max(odds[place] - highest, np.float32(-40)))
            all_odds, all_gains = all_odds + odds[place], all_gains + gains[number, place]

        for place in range(places):
            error = splat_wide(odds[place] / all_odds * all_gains - gains[number, place])
            active = load_wide(hidden, place * _HIDDEN)
            back = where(zero < active, error * output_weights, zero)
            for feature in range(features):
                value, row = splat_wide(values[feature * places + place]), feature * _HIDDEN
                store(slopes, row, multiply_add(value, back, load_wide(slopes, row)))
            store(slopes, biases, back + load_wide(slopes, biases))
            store(slopes, outputs, multiply_add(error, active, load_wide(slopes, outputs)))
