"""Pilot runs: small models of a sample with some pairs held out. They choose the number of topics."""

from dataclasses import dataclass, replace

import numpy as np

from topickin.data.arrays import pair_keys
from topickin.data.bag_of_words import word_bags
from topickin.data.corpus import Corpus, ItemTable, user_token_count
from topickin.data.interactions import histories
from topickin.data.scattered import collected
from topickin.data.sparse_rows import SparseRows
from topickin.data.subsets import keep_tokens, sample_documents, sample_users
from topickin.data.vocabulary import count_item_users
from topickin.data.weighting import token_weights
from topickin.lda.averaging import mean_counts
from topickin.lda.backend import thread_backend
from topickin.lda.gibbs.plan import choose_plan
from topickin.lda.inference import fold_in, pad_topics
from topickin.lda.options import TrainOptions
from topickin.lda.posterior import Estimate, item_probabilities, mixtures, word_probabilities
from topickin.lda.run import Run, first_state
from topickin.limits import MIN_PRIOR
from topickin.machine import release_memory
from topickin.parallel import run_all
from topickin.progress import Monitor

_CANDIDATE_TOPICS = (2, 3, 5, 8, 12, 25, 50, 100, 200)
_DOCUMENTS_PER_TOPIC, _TOKENS_PER_TOPIC = 4, 2_000
_USER_TOKENS, _TEXT_TOKENS = 300_000, 600_000
_HELD_OUT, _NEW_ITEMS = 0.15, 0.1
_SWEEPS, _CHAINS = 50, 2
_TOPICS_PER_WORD = 4
_SHORT_TEXT, _MANY_TOKENS, _LEAST_FOR_SHORT_TEXTS = 12, 250_000, 50
_MOST_QUERIES = 5_000
_AMPLE_TOKENS, _NEAR, _NEAR_WITH_TIMES = 50_000, 1.03, 1.02
_WORTHWHILE_GAIN = 0.995  # of perplexity, for twice the topics


@dataclass(frozen=True, eq=False)
class HeldOut:
    """A sample of the corpus without its held-out pairs, and the rows on which a model of it is scored."""

    corpus: Corpus
    weights: np.ndarray | None
    known: SparseRows
    """Some users with their items, or where there are no users, some documents with their words."""
    hidden: SparseRows
    """What was held out of those rows."""


class Pilots:
    """Short runs on one held-out split. Each number of topics is trained once."""

    def __init__(self, corpus: Corpus, options: TrainOptions, threads: int, monitor: Monitor) -> None:
        self.split = _hold_out(corpus, options.seed)
        release_memory()
        self._has_times = corpus.topic_times is not None
        self._options, self._threads, self._monitor = options, threads, monitor
        self._estimates: dict[int, tuple[Estimate, ...]] = {}
        self._perplexities: dict[int, float] = {}

    def choose_topics(self) -> tuple[int, tuple[tuple[int, float], ...]]:
        """Search the candidates, from a guess, while held-out perplexity improves.

        Return the number of topics, and each number that was tried with its perplexity.
        """
        if not len(self.split.hidden):
            return _CANDIDATE_TOPICS[0], ()
        # With nearly a topic for each short document, perplexity still gains, but they share no topics.
        documents, tokens = int(np.count_nonzero(self.split.corpus.lengths)), len(self.split.corpus.words)
        most = max(_CANDIDATE_TOPICS[1], documents // _DOCUMENTS_PER_TOPIC, tokens // _TOKENS_PER_TOPIC)
        candidates = [topics for topics in _CANDIDATE_TOPICS if topics <= most]
        trials: dict[int, float] = {}

        def next_is_better(at: int) -> bool:
            lower, higher = candidates[at : at + 2]
            self._run_ahead(candidates[max(at - 1, 0) : at + 3])
            trials.update({topics: self._perplexity(topics) for topics in (lower, higher)})
            return trials[higher] < _WORTHWHILE_GAIN * trials[lower]

        guess, least = tokens**0.5 / 4, 0
        if self.split.corpus.user_ids is None:  # short texts bear few topics
            guess = min(guess, _TOPICS_PER_WORD * tokens / documents)
            # Broad topics best foretell one word of a few, yet finer ones compare such texts better.
            if _MANY_TOKENS <= tokens < _SHORT_TEXT * documents:
                least = _LEAST_FOR_SHORT_TEXTS
        first = at = int(np.abs(np.log(np.array(candidates[:-1]) / guess)).argmin())
        while at + 1 < len(candidates) and next_is_better(at):
            at += 1
        while 0 < at <= first and candidates[at] > least and not next_is_better(at - 1):
            at -= 1
        # The real run has more data, sweeps and chains than a pilot, and each of these favours more topics.
        best, *higher = candidates[at : at + 2]
        if higher and tokens >= _AMPLE_TOKENS:
            if trials[higher[0]] < _NEAR * trials[best]:
                best = higher[0]
            if self._has_times:  # pilots see no times, and a subject needs a topic for each of its periods
                best = max(best, *(k for k in trials if trials[k] < _NEAR_WITH_TIMES * min(trials.values())))
        return max(best, least), tuple(sorted(trials.items()))

    def estimates(self, topics: int, stage: str) -> tuple[Estimate, ...]:
        """The chains of the pilot with so many topics. `stage` names the run in progress reports."""
        if topics not in self._estimates:
            self._estimates[topics] = short_chains(
                self.split.corpus,
                self.split.weights,
                topics,
                self._options,
                self._threads,
                self._monitor,
                stage,
            )
        return self._estimates[topics]

    def coarser(self, topics: int) -> tuple[Estimate, ...]:
        """The chains of a pilot with at most half so many topics. The search has usually run it already."""
        fewer = max(candidate for candidate in _CANDIDATE_TOPICS[:-1] if 2 * candidate <= topics)
        return self.estimates(fewer, "Finding broad topics")

    def ensemble(self, topics: int, stage: str) -> tuple[Estimate, ...]:
        """The chains of `estimates`, and those of the coarser pilot with empty topics added."""
        coarser = self.coarser(topics) if topics >= 2 * _CANDIDATE_TOPICS[0] else ()
        return *self.estimates(topics, stage), *(_widened(chain, topics) for chain in coarser)

    def _run_ahead(self, candidates: list[int]) -> None:
        """With threads to spare, run side by side the pilots that the search may ask for."""
        if self._threads >= len(candidates) * _CHAINS:
            run_all(self._perplexity, candidates, self._threads)

    def _perplexity(self, topics: int) -> float:
        """The perplexity of the held-out pairs under the mean of the chains."""
        if topics not in self._perplexities:
            chains = self.estimates(topics, f"Trying {topics} topics")
            probabilities = np.mean(run_all(self._probabilities, chains, self._threads), axis=0)
            self._perplexities[topics] = round(float(np.exp(-np.log(probabilities).mean())), 3)
        return self._perplexities[topics]

    def _probabilities(self, chain: Estimate) -> np.ndarray:
        """Of each held-out pair, among the words that its row does not already have."""
        corpus, known, hidden = self.split.corpus, self.split.known, self.split.hidden
        if (users := count_item_users(corpus)) is None:
            phi = word_probabilities(corpus, chain.word_counts, chain.priors.beta) / len(corpus.modalities)
        else:
            phi, has_users = item_probabilities(corpus, chain, users), users[hidden.columns] > 0
            if corpus.is_collective and has_users.any():  # one hit among the new items would swamp the rest
                hidden = hidden.keep(has_users)
        theta = mixtures(fold_in(known, pad_topics(phi), chain.priors.alpha), chain.priors.alpha)
        theta = theta.astype(np.float32)
        unseen_mass = 1 - known.with_values(token_probabilities(known, theta, phi)).row_sums()
        return token_probabilities(hidden, theta, phi) / np.maximum(unseen_mass, 1e-6).repeat(hidden.sizes)


def short_chains(
    corpus: Corpus,
    weights: np.ndarray | None,
    topics: int,
    options: TrainOptions,
    threads: int,
    monitor: Monitor,
    stage: str,
    sweeps: int = _SWEEPS,
    chains: int = _CHAINS,
) -> tuple[Estimate, ...]:
    """A short run on this machine, with no checkpoint or mixtures of texts. `stage` names it in reports."""
    options = replace(options, sweeps=sweeps)
    backend = thread_backend(corpus, weights, choose_plan(corpus, topics), options.seed, threads)
    backend.start(chains)
    run = Run(backend, corpus, weights, options, first_state(corpus, topics, chains, options))
    while not run.finished:
        run.advance()
        monitor.report(stage, run.state.sweep, sweeps, chains * len(corpus.words))
    return mean_counts(run.state, run.assignments(), backend.grid.unit, threads)


def token_probabilities(pairs: SparseRows, theta: np.ndarray, phi: np.ndarray) -> np.ndarray:
    """p(word | document) for each entry of `pairs`. `theta` is documents x topics, `phi` words x topics."""
    rows, step = pairs.entry_rows(), 2**17 // phi.shape[1]
    parts = (slice(first, first + step) for first in range(0, len(rows) + 1, step))
    return np.concatenate(
        [np.einsum("ij,ij->i", theta[rows[part]], phi[pairs.columns[part]]) for part in parts]
    )


def _widened(chain: Estimate, topics: int) -> Estimate:
    alpha = np.pad(chain.priors.alpha, (0, topics - len(chain.priors.alpha)), constant_values=MIN_PRIOR)
    words, documents = chain.word_counts, chain.document_counts
    return Estimate(
        replace(chain.priors, alpha=alpha),
        SparseRows(*words.arrays, topics),
        None if documents is None else SparseRows(*documents.arrays, topics),
        chain.assignments,
    )


def _hold_out(corpus: Corpus, seed: int) -> HeldOut:
    generator = np.random.default_rng([seed, 2])
    corpus = replace(corpus, items=ItemTable(), times=None, time_format=None)
    has_users = corpus.user_ids is not None
    if has_users:
        corpus = sample_users(
            corpus, int(np.clip(20 * len(corpus.item_ids), _USER_TOKENS, 10 * _USER_TOKENS)), generator
        )
    if not corpus.is_log:
        corpus = sample_documents(corpus, _TEXT_TOKENS + has_users * 2 * _USER_TOKENS, generator)
    corpus = collected(corpus)
    documents = corpus.token_documents()
    pairs, pair_of_token = np.unique(pair_keys(documents, corpus.words), return_inverse=True)
    is_hidden = (generator.random(len(pairs)) < _HELD_OUT)[pair_of_token]
    if corpus.is_collective:  # some items lose all their users, as if they were new
        is_hidden |= (generator.random(len(corpus.documents)) < _NEW_ITEMS)[documents]
        is_hidden &= corpus.words < user_token_count(corpus)
    is_hidden[0] = False
    kept, rows_of = keep_tokens(corpus, ~is_hidden), histories if has_users else word_bags
    weights = token_weights(kept, kept.weighting)
    known = rows_of(kept, None if corpus.is_collective else weights)
    hidden = rows_of(keep_tokens(corpus, is_hidden))
    queries = generator.permutation(np.flatnonzero((known.sizes > 0) & (hidden.sizes > 0)))[:_MOST_QUERIES]
    return HeldOut(kept, weights, known.take(queries), hidden.take(queries))
