"""How much each token counts. Tokens are never merged or multiplied, so a weight costs no time."""

import numpy as np

from topickin.compiling import kernel
from topickin.data.arrays import extent
from topickin.data.corpus import Corpus, Weighting
from topickin.data.scattered import by_pieces, joined
from topickin.data.vocabulary import word_frequencies

_LARGEST_CORRECTION = 16
"""Balancing changes the ratio of two modalities by at most this, so one tag never outweighs a whole text."""
_FLOAT32 = np.finfo(np.float32)


def token_weights(corpus: Corpus, weighting: Weighting) -> np.ndarray | None:
    """What training counts: `pair_weights` times `word_scales`. None where all are 1."""
    weights = pair_weights(corpus, weighting)
    scales = word_scales(corpus, weighting, weights)
    return weights if scales is None else _unless_all_ones(_scaled(corpus.words, weights, scales))


def pair_weights(corpus: Corpus, weighting: Weighting) -> np.ndarray | None:
    """The part of a token's weight that its own document decides: float32 above 0, or None where all are 1.

    The values of a (document, word) pair add up to a total, where a token without a value adds 1.
    The pair weighs that total (`none`), 1 (`binary`) or log2(1 + total) (`log` and `tfidf`), and its tokens
    share this weight in proportion to their values.
    """
    if not len(corpus.words) or (weighting == "none" and corpus.values is None):
        return None
    return _unless_all_ones(_pair_weights(corpus, weighting))


def word_scales(corpus: Corpus, weighting: Weighting, weights: np.ndarray | None) -> np.ndarray | None:
    """The part that the whole corpus decides, for each word, given the `pair_weights`. None where all are 1.

    It holds the IDF of `tfidf` and the balance between modalities, and keeps the mean weight at 1.
    """
    differs = weighting == "tfidf" or len(corpus.modalities) > 1
    if not len(corpus.words) or not (differs or (corpus.values is not None and weighting != "binary")):
        return None
    scales = np.ones(corpus.modality_starts[-1])
    if weighting == "tfidf":
        scales = np.log1p(len(corpus.documents) / np.maximum(word_frequencies(corpus)[0], 1))
    if len(corpus.modalities) > 1:
        scales *= _balancing_factors(corpus, weights, scales)
    mean = document_weights(corpus, weights, scales).sum() / len(corpus.words)
    if differs or mean < 1:  # the priors would drown weights that are all small
        scales /= mean
    return _unless_all_ones(np.minimum(scales, _FLOAT32.max).astype(np.float32))


@by_pieces(joined)
def document_weights(corpus: Corpus, weights: np.ndarray | None, by_word: np.ndarray | None) -> np.ndarray:
    """Each document's sum of `weights`, which `by_word` may scale."""
    sums = np.zeros(len(corpus.documents))
    _add_by_document(corpus.indptr, corpus.words, weights, by_word, sums)
    return sums


@by_pieces()
def _pair_weights(corpus: Corpus, weighting: Weighting) -> np.ndarray:
    weights = np.ones(len(corpus.words), np.float32) if corpus.values is None else corpus.values.copy()
    if weighting != "none":
        totals = np.zeros(corpus.modality_starts[-1])
        _share_pair_weights(corpus.indptr, corpus.words, weights, totals, weighting == "binary")
    return np.clip(weights, _FLOAT32.tiny, _FLOAT32.max, out=weights)


@by_pieces()
def _scaled(words: np.ndarray, weights: np.ndarray | None, scales: np.ndarray) -> np.ndarray:
    scaled = scales[words]
    if weights is not None:
        scaled *= weights
    return np.clip(scaled, _FLOAT32.tiny, _FLOAT32.max, out=scaled)


def _unless_all_ones(weights: np.ndarray) -> np.ndarray | None:
    return None if extent(weights) == (1, 1) else weights


def _balancing_factors(corpus: Corpus, weights: np.ndarray | None, scales: np.ndarray) -> np.ndarray:
    """For each word, what brings its modality's total weight down to that of the lightest modality."""
    modalities = np.arange(len(corpus.modalities), dtype=np.uint16)
    modality_of = modalities.repeat(np.diff(corpus.modality_starts))
    totals = np.array(
        [document_weights(corpus, weights, scales * (modality_of == k)).sum() for k in modalities]
    )
    target = max(totals[totals > 0].min(), totals.max() / _LARGEST_CORRECTION)
    return (target / np.maximum(totals, target))[modality_of]


@kernel
def _add_by_document(
    starts: np.ndarray,
    words: np.ndarray,
    weights: np.ndarray | None,
    by_word: np.ndarray | None,
    sums: np.ndarray,
) -> None:
    for document in range(len(sums)):
        for token in range(starts[document], starts[document + 1]):
            scale = 1.0 if by_word is None else by_word[words[token]]
            sums[document] += scale if weights is None else scale * weights[token]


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
