"""The second stage of a list: a small network reorders the candidates, fitted to put held-out items first.

Its output is added to the log of the retrieval score, so with little data it changes little.
"""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from topickin.compiling import kernel
from topickin.parallel import run_all
from topickin.recommend.candidates import Candidates
from topickin.recommend.fitted import Reranker
from topickin.simd import LANES, at, largest, load, multiply_add, padded, splat, store

_HIDDEN = 16
_LEAST_HITS = 100
_PENALTY = 30.0  # in hits: the pull of the parameters towards zero
_STEPS = 60
_CASES_AT_ONCE = 4 * LANES


class Examples(NamedTuple):
    """Lists to learn from, each with a held-out item among its candidates."""

    names: tuple[str, ...]
    inputs: np.ndarray
    """Features x (lists * places)."""
    weights: np.ndarray
    """Lists x places: the retrieval score."""
    gains: np.ndarray
    """Lists x places: above 0 at a held-out item."""

    def of(self, names: Sequence[str]) -> np.ndarray:
        """The inputs of these features."""
        return self.inputs[[self.names.index(name) for name in names]]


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
    lists = np.flatnonzero(gains.any(axis=1))
    inputs = np.array(
        [np.broadcast_to(each, gains.shape)[lists] for each in candidates.features.values()], np.float32
    )
    return Examples(
        tuple(candidates.features),
        inputs.reshape(len(inputs), -1),
        candidates.retrieval_score[lists],
        gains[lists],
    )


def fit_reranker(batches: list[Examples], threads: int) -> Reranker | None:
    """Minimise the cross-entropy of the held-out items. None if they are few. `batches` is overwritten."""
    from scipy.optimize import minimize

    hits = sum(np.count_nonzero(batch.gains) for batch in batches)
    if hits < _LEAST_HITS:
        return None
    centre, spread = _standardise(batches)
    scale = hits / sum(batch.gains.sum(dtype=float) for batch in batches)
    start = np.random.default_rng(0).normal(0, 0.3, (len(centre) + 2, _HIDDEN))
    start[-1] /= 10

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        parameters = flat.reshape(start.shape).astype(np.float32)
        parts = run_all(lambda batch: cross_entropy(parameters, batch), batches, threads)
        entropy, gradient = (scale * np.sum(each, axis=0) for each in zip(*parts, strict=True))
        return (entropy + _PENALTY * (flat**2).sum() / 2) / hits, (gradient.ravel() + _PENALTY * flat) / hits

    fitted = minimize(loss, start.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": _STEPS})
    return Reranker(batches[0].names, centre, spread, fitted.x.reshape(start.shape).astype(np.float32))


def cross_entropy(parameters: np.ndarray, batch: Examples) -> tuple[float, np.ndarray]:
    """The loss of a batch, and its gradient."""
    hidden = parameters[:-2].T @ batch.inputs
    hidden += parameters[-2][:, None]
    np.maximum(hidden, 0, out=hidden)
    outputs = (parameters[-1] @ hidden).reshape(batch.gains.shape)
    shares = batch.weights * np.exp(np.maximum(outputs - outputs.max(axis=1, keepdims=True), -40))
    shares /= shares.sum(axis=1, keepdims=True)
    errors, is_hit = (shares * batch.gains.sum(axis=1, keepdims=True) - batch.gains).ravel(), batch.gains > 0
    by_output = hidden @ errors
    back = np.multiply(hidden > 0, errors, out=hidden)
    by_input = np.vstack([batch.inputs @ back.T, back.sum(axis=1)]) * parameters[-1]
    entropy = -(batch.gains[is_hit] * np.log(shares[is_hit])).sum(dtype=float)
    return entropy, np.vstack([by_input, by_output], dtype=float)


def _standardise(batches: list[Examples]) -> tuple[np.ndarray, np.ndarray]:
    """Keep the features that all batches have and that vary, and scale them. Returns their means and spreads."""
    names = [name for name in batches[0].names if all(name in batch.names for batch in batches)]
    count, moments = 0, np.zeros((2, len(names)))
    for batch in batches:
        filled = batch.of(names).compress(batch.weights.ravel() > 0, axis=1).astype(float)
        count += filled.shape[1]
        moments += filled.sum(axis=1), np.einsum("ij,ij->i", filled, filled)
    mean, deviation = (
        moments[0] / count,
        np.sqrt(np.maximum(moments[1] / count - (moments[0] / count) ** 2, 0)),
    )
    varies = deviation > 1e-4
    centre, spread = mean[varies].astype(np.float32), (deviation[varies] + 1e-2).astype(np.float32)
    names = list(compress(names, varies))
    for number, batch in enumerate(batches):  # one at a time, to bound the memory
        batches[number] = batch._replace(
            names=tuple(names), inputs=(batch.of(names) - centre[:, None]) / spread[:, None]
        )
    return centre, spread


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
