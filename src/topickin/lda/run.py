"""One run of the chains: sweep, refit the priors, notice convergence, and average the last samples."""

from dataclasses import dataclass, replace

import numpy as np

from topickin.data.arrays import count_ids
from topickin.data.corpus import Corpus, user_token_count
from topickin.data.weighting import document_weights
from topickin.lda import topics_over_time
from topickin.lda.backend import Backend
from topickin.lda.budget import longest_run
from topickin.lda.gibbs.counting import bins_up_to, summarise_table
from topickin.lda.gibbs.grid import in_units
from topickin.lda.hyperparameters import CountStatistics
from topickin.lda.options import TrainOptions
from topickin.lda.posterior import Priors
from topickin.stored import stored

_CHECK_EVERY = 10
_CONVERGED_GAIN = 0.005  # log-likelihood per token, between one span of checks and the next
_CHECKS_IN_A_SPAN = 3
_BURN_IN = 0.6  # of the longest run
_MOST_AVERAGED_SWEEPS, _SAMPLES = 150, 15
_LEAST_GAP, _LEAST_SAMPLES = 3, 8


@stored("run_state")
@dataclass(eq=False)
class State:
    """The progress of a run. With the assignments, it is all that a checkpoint needs."""

    priors: tuple[Priors, ...]
    """One for each chain."""
    last_sweep: int | None
    """None until the chains have converged."""
    sweep: int = 0
    checks: tuple[tuple[int, tuple[float, ...]], ...] = ()
    """Sweeps, each with every chain's log-likelihood per token."""
    samples: int = 0
    """How many states have been added to the sums."""
    word_sums: np.ndarray | None = None
    """Chains x words x topics, for every modality but users."""
    document_sums: np.ndarray | None = None
    """Chains x items x topics, in a collective model."""

    @property
    def converged(self) -> bool:
        """Whether the likelihood has levelled off, now or at an earlier check."""
        means, span = [np.mean(chains) for _, chains in self.checks], _CHECKS_IN_A_SPAN
        return any(
            np.mean(means[end - span : end]) - np.mean(means[end - 2 * span : end - span]) < _CONVERGED_GAIN
            for end in range(2 * span, len(means) + 1)
        )


def first_state(corpus: Corpus, topics: int, chains: int, options: TrainOptions) -> State:
    """The state before the first sweep, with the given priors or starting values for their fit."""
    alpha = np.full(topics, options.alpha or min(0.1, 5 / topics))
    beta = np.full(len(corpus.modalities), options.beta or 0.02)
    shapes = None if corpus.topic_times is None else np.ones((topics, 2))
    return State((Priors(alpha, beta, shapes),) * chains, options.sweeps)


class Run:
    """The training loop: call `advance` until `finished`. The backend's chains must have been started."""

    def __init__(
        self,
        backend: Backend,
        corpus: Corpus,
        weights: np.ndarray | None,
        options: TrainOptions,
        state: State,
    ) -> None:
        self.backend, self.state, self._corpus = backend, state, corpus
        self._fit_alpha, self._fit_beta = options.alpha is None, options.beta is None
        self._temper = 1.0 if corpus.topic_times is None else topics_over_time.choose_temper(corpus)
        self._length_histogram, self._largest_count = _length_histogram(corpus, weights, backend.grid.unit)
        fits = self._fit_alpha or self._fit_beta or corpus.topic_times is not None
        self._check_every = max(_CHECK_EVERY, (options.sweeps or 0) // (200 if fits else 20))
        backend.set_priors(state.priors, self._temper)

    @property
    def most_sweeps(self) -> int:
        """Where the run will end, or while convergence decides, the latest that it can."""
        return self.state.last_sweep or longest_run(self._corpus, self.backend.grid.plan)

    @property
    def finished(self) -> bool:
        return self.state.sweep == self.state.last_sweep

    def sweep(self) -> None:
        """Do one sweep and nothing else."""
        self.backend.sweep(self.state.sweep)
        self.state.sweep += 1

    def advance(self, averaging: bool = True) -> None:
        """Do one sweep, and whatever is due after it: a check, the end of burn-in, or a sample."""
        self.sweep()
        state = self.state
        if state.sweep % self._check_every == 0 or self.finished:
            self.check()
        if state.last_sweep is None:
            if state.sweep >= _BURN_IN * self.most_sweeps or state.converged:
                state.last_sweep = min(2 * state.sweep, self.most_sweeps)
        elif averaging:
            span = min(-(-state.last_sweep // 2), _MOST_AVERAGED_SWEEPS)
            left = state.last_sweep - state.sweep
            if left < span and left % _sweeps_between_samples(span) == 0:
                self.add_sample()

    def check(self) -> None:
        """Refit the priors that the user did not fix, and record each chain's likelihood."""
        state, grid = self.state, self.backend.grid
        fitted, likelihoods = [], []
        for priors, summary in zip(state.priors, self.backend.summarise(self._largest_count), strict=True):
            statistics = CountStatistics(
                summary, self._length_histogram, np.diff(grid.modality_starts), grid.unit
            )
            if state.sweep > _CHECK_EVERY:  # nearly random counts would ask for huge priors
                priors = statistics.refit(priors, self._fit_alpha, self._fit_beta)
            if priors.time_shapes is not None:
                priors = replace(priors, time_shapes=topics_over_time.fit_shapes(summary.times))
                if self.finished:
                    priors = replace(priors, time_peaks=topics_over_time.find_peaks(summary.times))
            fitted.append(priors)
            likelihoods.append(round(statistics.log_likelihood(priors), 6))
        state.priors, state.checks = tuple(fitted), (*state.checks, (state.sweep, tuple(likelihoods)))
        self.backend.set_priors(state.priors, self._temper)

    def add_sample(self) -> None:
        """Add the chains' current counts to the state's sums."""
        state, corpus = self.state, self._corpus
        first = user_token_count(corpus)
        if state.word_sums is None:
            chains, topics = len(state.priors), self.backend.grid.plan.topics
            state.word_sums = np.zeros((chains, corpus.modality_starts[-1] - first, topics), np.float32)
            if corpus.is_collective:
                state.document_sums = np.zeros((chains, len(corpus.documents), topics), np.float32)
        self.backend.add_counts(state.word_sums, False, first)
        if state.document_sums is not None:
            self.backend.add_counts(state.document_sums, True, 0)
        state.samples += 1

    def assignments(self) -> tuple[np.ndarray, ...]:
        """For each chain, every token's topic in corpus order."""
        return tuple(map(self.backend.assignments, range(len(self.state.priors))))


def _sweeps_between_samples(span: int) -> int:
    """Neighbouring samples are much alike, and each costs as much as a sweep. A short span needs them all."""
    return max(1, span // _SAMPLES, min(_LEAST_GAP, span // _LEAST_SAMPLES))


def _length_histogram(corpus: Corpus, weights: np.ndarray | None, unit: float) -> tuple[np.ndarray, float]:
    """The histogram of the documents' lengths, and a bound on any count."""
    counts = None if weights is None else in_units(weights, unit)
    lengths = corpus.lengths if counts is None else document_weights(corpus, counts, None)
    largest = float(max(lengths.max(), count_ids(corpus.words, corpus.modality_starts[-1], counts).max()))
    histogram = np.zeros((1, bins_up_to(largest), 1, 2), np.int32)
    summarise_table(lengths.astype(np.int32).reshape(-1, 1), np.zeros(len(lengths), np.uint16), histogram)
    return histogram, largest
