"""topickin as a scikit-learn transformer. Needs the `sklearn` extra."""

from numbers import Integral
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from topickin.data.arrays import pieces
from topickin.data.reading.read import read_corpus
from topickin.data.recipe import ReadOptions
from topickin.data.sparse_rows import SparseRows
from topickin.errors import DataError, UsageError
from topickin.evaluation.perplexity import log_likelihoods
from topickin.lda.inference import fold_in, pad_topics
from topickin.lda.options import TrainOptions
from topickin.lda.posterior import mixtures
from topickin.machine import available_cores
from topickin.parallel import run_all
from topickin.progress import run_monitored
from topickin.training.trainer import Trainer

_ENTRIES_AT_ONCE = 20_000
_PARAMETERS = {
    "topics": "n_components",
    "alpha": "doc_topic_prior",
    "beta": "topic_word_prior",
    "sweeps": "max_iter",
    "seed": "random_state",
}


class LDA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Latent Dirichlet allocation by collapsed Gibbs sampling, on a documents x words matrix.

    Whole counts become tokens. If any value is a fraction, each value is the weight of one token;
    small weights, such as TF-IDF's, are scaled up to a mean of 1, lest the priors drown them.

    Args:
        n_components: The number of topics, or "auto" to choose it on held-out words.
        doc_topic_prior: Alpha. None fits one for each topic.
        topic_word_prior: Beta. None fits it.
        max_iter: The sweeps to run. None stops when the chain has converged.
        random_state: A seed, a `RandomState`, or None for NumPy's global one.
        n_jobs: Threads. None and -1 are all cores, -2 all but one. The result never depends on it.

    Attributes:
        components_: Topics x words: mean counts plus beta. Scaled to sum to 1, a row is p(word | topic).
        doc_topic_prior_: Alpha, one for each topic.
        topic_word_prior_: Beta.
        n_iter_: The sweeps that were run.

    Example:
        >>> counts = [[9, 8, 0, 0], [7, 9, 0, 0], [0, 0, 8, 9], [0, 0, 9, 9]]
        >>> topics = LDA(2, random_state=0).fit_transform(counts).argmax(axis=1)
        >>> bool(topics[0] == topics[1] != topics[2] == topics[3])
        True
    """

    def __init__(
        self,
        n_components: int | str = 10,
        *,
        doc_topic_prior: float | None = None,
        topic_word_prior: float | None = None,
        max_iter: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_components = n_components
        self.doc_topic_prior = doc_topic_prior
        self.topic_word_prior = topic_word_prior
        self.max_iter = max_iter
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> Self:
        """Sample the topics. `y` is ignored."""
        options, threads, counts = self._options(), self._threads(), self._counts(X, reset=True)
        if not counts.nnz:
            raise DataError("X holds only zeros, so there is nothing to learn from.")
        corpus = read_corpus(counts[np.diff(counts.indptr) > 0], ReadOptions())
        trained = run_monitored(lambda monitor: Trainer(corpus, options, threads, monitor).train(), None)
        # Unseen documents share the factor by which training lifted small weights. All words have the same.
        self._scale = 1.0 if trained.word_scales is None else float(trained.word_scales.max())
        (chain,) = trained.chains
        self.doc_topic_prior_, self.topic_word_prior_ = chain.priors.alpha, float(chain.priors.beta[0])
        self.components_ = chain.word_counts.dense().T.astype(counts.dtype) + self.topic_word_prior_
        self.n_iter_ = trained.record.sweeps
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Documents x topics. Each row sums to 1, and depends on no other row."""
        check_is_fitted(self)
        counts = self._counts(X, reset=False)
        bags, fit, alpha = (
            _as_rows(counts * self._scale),
            pad_topics(self._word_probabilities()),
            self.doc_topic_prior_,
        )
        parts = pieces(bags.indptr, _ENTRIES_AT_ONCE)
        folded = run_all(lambda rows: fold_in(bags.take(rows), fit, alpha), parts, self._threads())
        return mixtures(np.concatenate(folded), alpha).astype(counts.dtype, copy=False)

    def score(self, X: Any, y: Any = None) -> float:
        """The log-likelihood of `X` by document completion; higher is better.

        Each half of a document's tokens is predicted from the mixture of the other half, so more
        topics do not score better merely by fitting each document more closely.
        """
        return self._completed(X)[0]

    def perplexity(self, X: Any) -> float:
        """`exp(-score(X) / tokens)`; lower is better."""
        log_likelihood, tokens = self._completed(X)
        if not tokens:
            raise DataError("X holds only zeros, so it has no perplexity.")
        return float(np.exp(-log_likelihood / tokens))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.positive_only = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def _options(self) -> TrainOptions:
        seed = self.random_state
        given: dict[str, Any] = {name: getattr(self, parameter) for name, parameter in _PARAMETERS.items()}
        given["seed"] = seed if isinstance(seed, Integral) else check_random_state(seed).randint(2**31 - 1)
        try:
            return TrainOptions(**given, chains=1, weighting="none", blend=False)
        except UsageError as error:  # it names the parameter of `train`
            option, _, problem = str(error).partition(" ")
            raise UsageError(f"{_PARAMETERS[option.strip('`-')]} {problem}") from None

    def _threads(self) -> int:
        jobs = -1 if self.n_jobs is None else self.n_jobs
        if not isinstance(jobs, Integral) or jobs == 0:
            raise UsageError(f"n_jobs must be None or a whole number other than 0, not {jobs!r}.")
        return max(1, min(available_cores(), int(jobs) if jobs > 0 else available_cores() + 1 + int(jobs)))

    def _counts(self, X: Any, reset: bool) -> csr_array:
        X = validate_data(self, X, reset=reset, accept_sparse="csr", dtype=[np.float64, np.float32])
        check_non_negative(X, type(self).__name__)
        counts = csr_array(X, copy=True)
        counts.sum_duplicates()
        counts.eliminate_zeros()
        return counts

    def _word_probabilities(self) -> np.ndarray:
        return np.ascontiguousarray(self.components_.T / self.components_.sum(axis=1), np.float32)

    def _completed(self, X: Any) -> tuple[float, float]:
        """The log-likelihood, and the tokens behind it."""
        check_is_fitted(self)
        bags = _as_rows(self._counts(X, reset=False) * self._scale)
        fit, alpha = self._word_probabilities(), self.doc_topic_prior_
        one, other = _halves(bags)
        total = log_likelihoods(one, other, fit, alpha).sum() + log_likelihoods(other, one, fit, alpha).sum()
        return float(total) / self._scale, float(bags.values.sum(dtype=float)) / self._scale


def _as_rows(counts: csr_array) -> SparseRows:
    arrays = counts.indptr.astype(np.int64), counts.indices.astype(np.uint32), counts.data.astype(np.float32)
    return SparseRows(*arrays, counts.shape[1])


def _halves(bags: SparseRows) -> tuple[SparseRows, SparseRows]:
    """Deal each row's tokens to two sides in turn. A fractional count is dealt whole."""
    tokens = np.where(bags.values % 1, 1, bags.values).astype(np.int64)
    dealt = np.r_[0, tokens.cumsum()]
    leads = (dealt[:-1] - dealt[bags.indptr[:-1]].repeat(bags.sizes)) % 2 == 0
    first = (tokens + leads) // 2
    one, other = (bags.with_values(bags.values * (part / tokens)) for part in (first, tokens - first))
    return one.keep(one.values > 0), other.keep(other.values > 0)
