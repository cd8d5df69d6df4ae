"""How much each token counts. Tokens are never merged or multiplied, so a weight costs no time."""

import numpy as np

from topickin.compiling import kernel
from topickin.corpus.corpus import Corpus, Weighting
from topickin.corpus.frequency import word_frequencies

_LARGEST_CORRECTION = 16
"""Balancing changes the ratio of two kinds by at most this, so one tag never outweighs a whole text."""
_FLOAT32 = np.finfo(np.float32)


def token_weights(corpus: Corpus, weighting: Weighting, balance_kinds: bool) -> np.ndarray | None:
    """A float32 above 0 for each token, or None where all are 1.

    The values of a (document, word) pair add up to a total, where a token without a value adds 1.
    The pair weighs that total (`none`), 1 (`binary`), log2(1 + total) (`log`) or that times the word's
    inverse document frequency (`tfidf`), and its tokens share this weight in proportion to their values.
    `balance_kinds` is for training: it also scales the weights by what the whole corpus holds.
    """
    lift = balance_kinds and corpus.values is not None and weighting != "binary"
    balance_kinds = balance_kinds and len(corpus.kinds) > 1
    if not len(corpus.words) or (weighting == "none" and corpus.values is None and not balance_kinds):
        return None
    weights = np.ones(len(corpus.words), np.float32)
    if corpus.values is not None:
        weights[:] = corpus.values
    if weighting != "none":
        totals = np.zeros(corpus.kind_starts[-1])
        _share_pair_weights(corpus.starts, corpus.words, weights, totals, weighting == "binary")
    if weighting == "tfidf":
        spread, _ = word_frequencies(corpus)
        _scale_words(corpus, weights, np.log1p(len(corpus.documents) / np.maximum(spread, 1)))
    if balance_kinds:
        _scale_words(corpus, weights, _balancing_factors(corpus, weights))
    if lift and (mean := weights.mean(dtype=float)) < 1:  # the priors would drown weights that are all small
        weights /= np.float32(max(mean, _FLOAT32.tiny))
    np.clip(weights, _FLOAT32.tiny, _FLOAT32.max, out=weights)
    return None if weights.min() == weights.max() == 1 else weights


def pair_weighting(weighting: Weighting) -> Weighting:
    """The part of a weighting that looks at one document alone."""
    return "log" if weighting == "tfidf" else weighting


def _balancing_factors(corpus: Corpus, weights: np.ndarray) -> np.ndarray:
    """For each word, what brings its kind's total weight down to that of the lightest kind."""
    by_kind = np.array(
        [part.sum() for part in np.split(_word_totals(corpus, weights), corpus.kind_starts[1:-1])]
    )
    target = max(by_kind[by_kind > 0].min(), by_kind.max() / _LARGEST_CORRECTION)
    return (target / np.maximum(by_kind, target)).repeat(np.diff(corpus.kind_starts))


def _scale_words(corpus: Corpus, weights: np.ndarray, factors: np.ndarray) -> None:
    """Multiply each token by its word's factor, and bring the mean weight to 1."""
    mean = (factors * _word_totals(corpus, weights)).sum() / len(weights)
    weights *= (factors / mean).astype(np.float32)[corpus.words]


def _word_totals(corpus: Corpus, weights: np.ndarray) -> np.ndarray:
    totals = np.zeros(corpus.kind_starts[-1])
    _add_by_word(corpus.words, weights, totals)  # np.bincount would first widen both arrays to 64 bits
    return totals


@kernel
def _add_by_word(words: np.ndarray, weights: np.ndarray, totals: np.ndarray) -> None:
    for token in range(len(words)):
        totals[words[token]] += weights[token]


@kernel
def _share_pair_weights(
    starts: np.ndarray, words: np.ndarray, weights: np.ndarray, totals: np.ndarray, binary: bool
) -> None:
    for document in range(len(starts) - 1):
        first, end = starts[document], starts[document + 1]
        for token in range(first, end):
            totals[words[token]] += weights[token]
        for token in range(first, end):
            total = totals[words[token]]
            weights[token] *= (1.0 if binary else np.log1p(total) / np.log(2.0)) / total
        for token in range(first, end):
            totals[words[token]] = 0.0
