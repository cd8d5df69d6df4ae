"""Held-out perplexity by document completion: one part of a document predicts the other."""

import numpy as np

from topickin.corpus.arrays import pieces
from topickin.corpus.sparse_rows import SparseRows
from topickin.evaluation.metrics import Measured, mean
from topickin.model.estimates import mixtures
from topickin.sampler.folding import fold_in, widen
from topickin.training.pilots import chances_of

_CELLS_AT_ONCE = 2**22
_LEAST_CHANCE = float(np.finfo(np.float32).tiny)


def log_likelihoods(known: SparseRows, hidden: SparseRows, fit: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    """For each row, log p(hidden words | the mixture of the known ones). `fit` is words x topics."""
    wide, sums = widen(fit), np.zeros(len(known))
    for rows in pieces(known.starts, _CELLS_AT_ONCE, max(1, _CELLS_AT_ONCE // len(alpha))):
        mixed, words = mixtures(fold_in(known.take(rows), wide, alpha), alpha), hidden.take(rows)
        logs = np.log(np.maximum(chances_of(words, mixed, fit), _LEAST_CHANCE))
        sums[rows] = np.bincount(words.entry_rows(), logs * words.values, len(words))
    return sums


def perplexity(known: SparseRows, hidden: SparseRows, fit: np.ndarray, alpha: np.ndarray) -> Measured:
    """Of the hidden words, from 1 up. Guessing evenly among V words scores V."""
    surprise = mean(
        -log_likelihoods(known, hidden, fit, alpha), hidden.row_sums(), (0, -np.log(_LEAST_CHANCE))
    )
    value, low, high = np.exp([surprise.value, surprise.low, surprise.high]).tolist()
    return Measured(value, low, high, "lower", surprise.cases)
