"""Held-out perplexity by document completion: one part of a document predicts the other."""

import numpy as np

from topickin.data.arrays import pieces
from topickin.data.sparse_rows import SparseRows
from topickin.evaluation.metrics import Measured, mean
from topickin.lda.inference import fold_in, pad_topics
from topickin.lda.pilots import token_probabilities
from topickin.lda.posterior import mixtures

_CELLS_AT_ONCE = 2**22
_LEAST_CHANCE = float(np.finfo(np.float32).tiny)


def log_likelihoods(known: SparseRows, hidden: SparseRows, fit: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """For each row, log p(hidden words | the mixture of the known ones). `fit` is words x topics."""
    wide, sums = pad_topics(fit), np.zeros(len(known))
    for rows in pieces(known.indptr, _CELLS_AT_ONCE, max(1, _CELLS_AT_ONCE // len(alpha))):
        mixed, words = mixtures(fold_in(known.take(rows), wide, alpha), alpha), hidden.take(rows)
        logs = np.log(np.maximum(token_probabilities(words, mixed, fit), _LEAST_CHANCE))
        sums[rows] = np.bincount(words.entry_rows(), logs * words.values, len(words))
    return sums


def perplexity(known: SparseRows, hidden: SparseRows, fit: np.ndarray, alpha: np.ndarray) -> Measured:
    """Of the hidden words, from 1 up. Guessing evenly among V words scores V."""
    surprise = mean(
        -log_likelihoods(known, hidden, fit, alpha), hidden.row_sums(), (0, -np.log(_LEAST_CHANCE))
    )
    value, low, high = np.exp([surprise.value, surprise.low, surprise.high]).tolist()
    return Measured(value, low, high, "lower", surprise.cases)
