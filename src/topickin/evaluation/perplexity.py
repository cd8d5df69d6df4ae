"""Held-out perplexity by document completion: one part of a document predicts the other."""

import numpy as np

from topickin.data.arrays import pieces
from topickin.data.sparse_rows import SparseRows
from topickin.evaluation.metrics import Measured, mean
from topickin.lda.inference import fold_in, pad_topics
from topickin.lda.pilots import token_probabilities
from topickin.lda.posterior import mixtures

_CELLS_AT_ONCE = 2**22
_MIN_PROBABILITY = float(np.finfo(np.float32).tiny)


def log_likelihoods(known: SparseRows, hidden: SparseRows, phi: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """For each row, log p(hidden words | the mixture of the known ones). `phi` is words x topics."""
    padded, sums = pad_topics(phi), np.zeros(len(known))
    for rows in pieces(known.indptr, _CELLS_AT_ONCE, max(1, _CELLS_AT_ONCE // len(alpha))):
        theta, words = mixtures(fold_in(known.take(rows), padded, alpha), alpha), hidden.take(rows)
        logs = np.log(np.maximum(token_probabilities(words, theta, phi), _MIN_PROBABILITY))
        sums[rows] = np.bincount(words.entry_rows(), logs * words.values, len(words))
    return sums


def perplexity(known: SparseRows, hidden: SparseRows, phi: np.ndarray, alpha: np.ndarray) -> Measured:
    """Of the hidden words, from 1 up. Guessing evenly among V words scores V."""
    surprise = mean(
        -log_likelihoods(known, hidden, phi, alpha), hidden.row_sums(), (0, -np.log(_MIN_PROBABILITY))
    )
    value, low, high = np.exp([surprise.value, surprise.low, surprise.high]).tolist()
    return Measured(value, low, high, "lower", surprise.cases)
