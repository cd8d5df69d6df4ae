"""The fit of the priors to a chain's counts, and the likelihood under them."""

from dataclasses import replace

import numpy as np
from scipy.special import digamma, gammaln

from topickin.lda.gibbs.counting import Summary
from topickin.lda.posterior import Priors
from topickin.limits import MAX_PRIOR

_FIXED_POINT_STEPS = 5
_LEAST_FITTED = 1e-4


class CountSizes:
    """One chain's counts, as much of them as the priors need. Sizes are in units of weight."""

    def __init__(self, summary: Summary, lengths: np.ndarray, vocabularies: np.ndarray, unit: float) -> None:
        self._topics, self._in_documents, self._in_documents_often = _occupied(summary.documents[0], 1, unit)
        self._kinds, self._in_words, self._in_words_often = _occupied(summary.words, 0, unit)
        _, self._lengths, self._lengths_often = _occupied(lengths, 0, unit)
        self._totals = summary.words[..., 1].sum(axis=1) / unit
        self._vocabularies = np.maximum(vocabularies, 1)

    def log_likelihood(self, priors: Priors) -> float:
        """log p(words, assignments) for each unit of weight."""
        alpha, beta = priors.alpha, priors.beta
        gained = (
            (self._in_documents_often * _log_rising(alpha[self._topics], self._in_documents)).sum()
            + (self._in_words_often * _log_rising(beta[self._kinds], self._in_words)).sum()
            - (self._lengths_often * _log_rising(alpha.sum(), self._lengths)).sum()
            - _log_rising((beta * self._vocabularies)[:, None], self._totals).sum()
        )
        return float(gained / self._totals.sum())

    def refit(self, priors: Priors, fit_alpha: bool, fit_beta: bool) -> Priors:
        """Minka's fixed-point steps, under a weak Gamma prior that keeps an empty topic alive."""
        alpha, beta = priors.alpha, priors.beta
        for _ in range(_FIXED_POINT_STEPS):
            if fit_alpha:
                pull = self._in_documents_often * _slope(alpha[self._topics], self._in_documents)
                push = (self._lengths_often * _slope(alpha.sum(), self._lengths)).sum()
                alpha = _step(alpha, np.bincount(self._topics, pull, len(alpha)), push)
            if fit_beta:
                pull = self._in_words_often * _slope(beta[self._kinds], self._in_words)
                push = self._vocabularies * _slope((beta * self._vocabularies)[:, None], self._totals).sum(
                    axis=1
                )
                # Without the 100, beta grows on a tiny corpus until one topic takes every token.
                beta = _step(beta, np.bincount(self._kinds, pull, len(beta)), push + 100)
        return replace(priors, alpha=alpha, beta=beta)


def _occupied(histogram: np.ndarray, axis: int, unit: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each occupied bin: its place on `axis`, the mean of its counts, and how many they are."""
    cells = histogram[..., 0].nonzero()
    often, sums = histogram[cells].T
    return cells[axis], sums / often / unit, often


def _log_rising(prior: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return gammaln(prior + counts) - gammaln(prior)


def _slope(prior: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return digamma(prior + counts) - digamma(prior)


def _step(prior: np.ndarray, pull: np.ndarray, push: np.ndarray) -> np.ndarray:
    # Rounded to what the kernels hold, so that a last-digit difference between machines dies here.
    return (
        np.clip((prior * pull + 0.1) / (push + 1), _LEAST_FITTED, MAX_PRIOR).astype(np.float32).astype(float)
    )
