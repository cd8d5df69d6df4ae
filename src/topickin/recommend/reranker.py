"""The ranker: a small network that reorders a shortlist, fitted to put held-out items first.

Its output is added to the log of the shortlist's rough score, so with little data it changes little.
"""

from typing import Any, NamedTuple

import numpy as np

from topickin.compiling import inlined, kernel
from topickin.parallel import run_all
from topickin.recommend.descent import minimise
from topickin.recommend.fitted import Reranker
from topickin.simd import LANES, at, largest, load, multiply_add, splat, store, total, where

_HIDDEN = 2 * LANES
_LEAST_HITS = 100
_PENALTY = 3.0  # in hits: the pull of the parameters towards zero
_STEPS = 60


class Candidates(NamedTuple):
    items: np.ndarray
    """Queries x places."""
    retrieval_score: np.ndarray
    """Queries x places: the score that chose the items. 0 in an unfilled place."""
    features: np.ndarray
    """Features x queries x places."""


def probabilities(lists: Candidates, reranker: Reranker | None) -> np.ndarray:
    """Queries x places: each item's share of the chance to be the one that is taken next."""
    if reranker is None:
        weights = lists.retrieval_score
    else:
        weights = _softmax_weights(
            _corrections(_standardised(lists, reranker), reranker.parameters), lists.retrieval_score
        )
    return weights / np.maximum(weights.sum(axis=1, keepdims=True), np.finfo(np.float32).tiny)


def fit_reranker(batches: list[tuple[Candidates, np.ndarray]], threads: int) -> Reranker | None:
    """Minimise the cross-entropy of the held-out items. None if they are few.

    A lesson is some shortlists, and what each of their places gains. The list is emptied.
    """
    hits, gained = (sum(measure(gains) for _, gains in batches) for measure in (np.count_nonzero, np.sum))
    if hits < _LEAST_HITS:
        return None
    centre, spread = _moments([lists for lists, _ in batches])
    start = np.random.default_rng(0).normal(0, 0.3, (len(centre) + 2, _HIDDEN))
    start[-1] /= 10
    reranker, cases = Reranker(centre, spread + np.float32(1e-2), start), []
    while batches:
        lists, gains = batches.pop()
        cases.append(
            (
                _standardised(lists, reranker),
                lists.retrieval_score,
                (gains * (hits / gained)).astype(np.float32),
            )
        )

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        parameters = flat.reshape(start.shape).astype(np.float32)
        entropy, gradient = map(
            sum, zip(*run_all(lambda case: _errors(parameters, *case), cases, threads), strict=True)
        )
        return (entropy + _PENALTY * (flat**2).sum() / 2) / hits, (gradient + _PENALTY * flat) / hits

    fitted = minimise(loss, start.ravel(), _STEPS)
    return Reranker(reranker.centre, reranker.spread, fitted.reshape(start.shape).astype(np.float32))


def _moments(parts: list[Candidates]) -> np.ndarray:
    """Each feature's mean and standard deviation, over the filled places."""
    features = range(len(parts[0].features))
    values = (
        np.concatenate([lists.features[f][lists.retrieval_score > 0] for lists in parts]) for f in features
    )
    return np.array([(each.mean(), each.std()) for each in values]).T.copy()


def _errors(
    parameters: np.ndarray, inputs: np.ndarray, retrieval_score: np.ndarray, gains: np.ndarray
) -> tuple[Any, Any]:
    """The cross-entropy, and its gradient."""
    shares = _softmax_weights(_corrections(inputs, parameters), retrieval_score)
    shares /= shares.sum(axis=1, keepdims=True)
    gradient, wanted = np.zeros_like(parameters), gains > 0
    _backward(inputs, parameters, (shares * gains.sum(axis=1, keepdims=True) - gains).ravel(), gradient)
    return -(gains[wanted] * np.log(shares[wanted])).sum(dtype=float), gradient.ravel()


def _standardised(lists: Candidates, reranker: Reranker) -> np.ndarray:
    inputs = lists.features.reshape(len(lists.features), -1) - reranker.centre[:, None]
    inputs /= reranker.spread[:, None]
    return np.ascontiguousarray(inputs)


def _corrections(inputs: np.ndarray, parameters: np.ndarray) -> np.ndarray:
    outputs = np.empty(inputs.shape[1], np.float32)
    _forward(inputs, parameters, outputs)
    return outputs


def _softmax_weights(corrections: np.ndarray, retrieval_score: np.ndarray) -> np.ndarray:
    corrections = corrections.reshape(retrieval_score.shape)
    return retrieval_score * np.exp(np.maximum(corrections - corrections.max(axis=1, keepdims=True), -40))


# Parameters are rows of `_HIDDEN`: one for each feature, then the biases, then the output weights.
# The kernels add in a fixed order, so a score is the same in any batch; BLAS would not promise that.


@inlined
def _hidden(inputs: np.ndarray, parameters: np.ndarray, case: int) -> tuple[Any, Any]:
    features, cases = inputs.shape
    low, high = load(parameters, features * _HIDDEN), load(parameters, features * _HIDDEN + LANES)
    for feature in range(features):
        value = splat(at(inputs, feature * cases + case)[0])
        low = multiply_add(value, load(parameters, feature * _HIDDEN), low)
        high = multiply_add(value, load(parameters, feature * _HIDDEN + LANES), high)
    return largest(low, splat(np.float32(0))), largest(high, splat(np.float32(0)))


@kernel
def _forward(inputs: np.ndarray, parameters: np.ndarray, outputs: np.ndarray) -> None:
    last = at(parameters, (len(inputs) + 1) * _HIDDEN)
    for case in range(len(outputs)):
        low, high = _hidden(inputs, parameters, case)
        outputs[case] = total(multiply_add(low, load(last, 0), high * load(last, LANES)))


@kernel
def _backward(inputs: np.ndarray, parameters: np.ndarray, errors: np.ndarray, gradient: np.ndarray) -> None:
    features, cases = inputs.shape
    zero = splat(np.float32(0))
    for case in range(cases):
        error, half = splat(errors[case]), 0
        for active in _hidden(inputs, parameters, case):
            bias, last = features * _HIDDEN + half, (features + 1) * _HIDDEN + half
            back = where(zero < active, error * load(parameters, last), zero)
            store(gradient, last, multiply_add(error, active, load(gradient, last)))
            store(gradient, bias, load(gradient, bias) + back)
            for feature in range(features):
                value, cell = splat(at(inputs, feature * cases + case)[0]), feature * _HIDDEN + half
                store(gradient, cell, multiply_add(value, back, load(gradient, cell)))
            half += LANES
