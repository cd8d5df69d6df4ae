"""Fit the Dirichlet priors to a chain's counts, and compute the likelihood under them."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from topickin.lda.gibbs.counting import Summary
from topickin.lda.posterior import Priors
from topickin.limits import MAX_PRIOR

_FIXED_POINT_STEPS = 5
_LEAST_FITTED = 1e-4
_BETA_DAMPING = 100  # without it, beta grows on a tiny corpus until one topic takes every token


class _Bins(NamedTuple):
    """The occupied bins of a histogram of counts. Each field has one value per bin."""

    owners: np.ndarray
    """The topic or modality whose prior applies."""
    counts: np.ndarray
    """The mean of the counts in the bin, in units of weight."""
    frequencies: np.ndarray
    """How many counts fell in the bin."""

    @classmethod
    def of(cls, histogram: np.ndarray, owner_axis: int, unit: float) -> "_Bins":
        cells = histogram[..., 0].nonzero()
        frequencies, sums = histogram[cells].T
        return cls(cells[owner_axis], sums / frequencies / unit, frequencies)


class CountStatistics:
    """The sufficient statistics of one chain for its priors: how often each size of count occurs."""

    def __init__(self, summary: Summary, lengths: np.ndarray, vocabularies: np.ndarray, unit: float) -> None:
        """`lengths` is the histogram of document lengths, and `vocabularies` each modality's size."""
        self._documents = _Bins.of(summary.documents[0], 1, unit)
        self._words = _Bins.of(summary.words, 0, unit)
        self._lengths = _Bins.of(lengths, 0, unit)
        self._totals = summary.words[..., 1].sum(axis=1) / unit  # modalities x topics
        self._vocabularies = np.maximum(vocabularies, 1)

    def log_likelihood(self, priors: Priors) -> float:
        """log p(words, assignments) per unit of weight."""
        alpha, beta = priors.alpha, priors.beta
        documents, words, lengths = self._documents, self._words, self._lengths
        total = (
            (documents.frequencies * _log_rising(alpha, documents.counts, documents.owners)).sum()
            + (words.frequencies * _log_rising(beta, words.counts, words.owners)).sum()
            - (lengths.frequencies * _log_rising(alpha.sum(), lengths.counts)).sum()
            - _log_rising((beta * self._vocabularies)[:, None], self._totals).sum()
        )
        return float(total / self._totals.sum())

    def refit(self, priors: Priors, fit_alpha: bool, fit_beta: bool) -> Priors:
        """Take some of Minka's fixed-point steps, under a weak Gamma prior that keeps empty topics alive."""
        alpha, beta = priors.alpha, priors.beta
        for _ in range(_FIXED_POINT_STEPS):
            if fit_alpha:
                denominator = (self._lengths.frequencies * _slope(alpha.sum(), self._lengths.counts)).sum()
                alpha = _fixed_point_step(alpha, self._documents, denominator)
            if fit_beta:
                slopes = _slope((beta * self._vocabularies)[:, None], self._totals).sum(axis=1)
                beta = _fixed_point_step(beta, self._words, self._vocabularies * slopes + _BETA_DAMPING)
        return replace(priors, alpha=alpha, beta=beta)


def _log_rising(prior: np.ndarray, counts: np.ndarray, owners: Any = ...) -> np.ndarray:
    """The log of the rising factorial: one count's term in a Dirichlet-multinomial likelihood.

    `owners` says which prior each count has, where the two do not broadcast.
    """
    from scipy.special import gammaln  # slow to import, and a small update fits no prior

    return gammaln(prior[owners] + counts) - gammaln(prior)[owners]


def _slope(prior: np.ndarray, counts: np.ndarray, owners: Any = ...) -> np.ndarray:
    """The derivative of `_log_rising` by the prior."""
    from scipy.special import digamma

    return digamma(prior[owners] + counts) - digamma(prior)[owners]


def _fixed_point_step(prior: np.ndarray, bins: _Bins, denominator: np.ndarray) -> np.ndarray:
    slopes = bins.frequencies * _slope(prior, bins.counts, bins.owners)
    fitted = (prior * np.bincount(bins.owners, slopes, len(prior)) + 0.1) / (denominator + 1)
    # Rounded to the kernels' precision, so that a last-digit difference between machines ends here.
    return np.clip(fitted, _LEAST_FITTED, MAX_PRIOR).astype(np.float32).astype(float)
