"""Training from end to end: choose what was left open, run the chains, and assemble the model."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from topickin.data.arrays import extent
from topickin.data.corpus import Corpus, with_recipe
from topickin.data.scattered import collected
from topickin.data.vocabulary import count_item_users
from topickin.data.weighting import token_weights
from topickin.lda import averaging, budget
from topickin.lda.backend import Backend, as_states, thread_backend
from topickin.lda.coherence import rank_chains
from topickin.lda.gibbs.plan import Plan, choose_plan
from topickin.lda.gibbs.starts import CoarseTopics
from topickin.lda.options import TrainOptions
from topickin.lda.pilots import Pilots
from topickin.lda.posterior import Estimate
from topickin.lda.run import Run, State, first_state
from topickin.lda.seeds import Seed, seed_priors
from topickin.limits import MAX_TOPICS
from topickin.machine import release_memory
from topickin.parallel import run_all
from topickin.progress import Monitor
from topickin.recommend.fitted import FittedRecommender
from topickin.storage.schema import Record, Trained
from topickin.topics.themes import fit_themes
from topickin.training.checkpoints import Checkpoints
from topickin.training.recommender import Outline, fit_recommender
from topickin.training.similarity import fit_similarity

_LEAST_SPLIT_TOPICS = 20

CreateBackend = Callable[[Corpus, np.ndarray | None, Plan, int, int], Backend]


@dataclass
class Trainer:
    """Trains one model of a corpus."""

    corpus: Corpus
    options: TrainOptions
    threads: int
    monitor: Monitor = field(default_factory=Monitor)
    create_backend: CreateBackend = thread_backend
    """Builds the sampler from the corpus, its weights, the plan, the seed and the number of threads."""
    check_memory: Callable[[Corpus, Plan, int], None] = budget.check_memory

    def __post_init__(self) -> None:
        self.corpus = with_recipe(self.corpus, weighting=self.options.weighting or self.corpus.weighting)

    def train(self, checkpoint_path: Path | None = None, resume: bool = False) -> Trained:
        """A complete model. With a path, checkpoints are written there, and a matching one is resumed."""
        return self.completed(self.fit_topics(checkpoint_path, resume, with_recommender=True))

    def fit_topics(
        self,
        checkpoint_path: Path | None = None,
        resume: bool = False,
        first_chain: Callable[[int], np.ndarray] | None = None,
        with_recommender: bool = False,
    ) -> Trained:
        """A model that holds topics, and if asked its recommender, until it is passed to `completed`.

        `first_chain(topics)` gives each token's starting topic in corpus order, for a chain that then stays
        the shown one. The other chains start afresh.
        """
        if self.options.seeds:  # refuse before anything is written
            self._seeds = seed_priors(self.corpus, self.weights, self.options.seeds, first_chain is None)
        if self.options.topics is not None:
            self.check_memory(self.corpus, self._plan(self.options.topics), self.options.chains or 1)
        checkpoints = Checkpoints(checkpoint_path, self.corpus, self.options)
        start = checkpoints.begin(resume)
        state, trials = self._first_state() if start.state is None else (start.state, start.topic_trials)
        is_open = start.state is None and self.options.sweeps is None and not self.options.seeds
        topics = len(state.priors[0].alpha)
        coarse = self._coarse_topics(topics) if is_open else []

        def states(backend: Backend) -> Iterable[np.ndarray]:
            if start.state is not None or first_chain is None:
                return start.states
            return as_states(backend, [first_chain(topics)])

        def save(run: Run, now: bool) -> None:
            checkpoints.save_if_due(run, trials, now)

        plan, full = self._plan(topics), len(state.priors)
        _, quick = budget.choose_chains(self.corpus, plan, self.options)
        # The three jobs need nothing of each other, so threads that the full chains leave idle run the rest.
        are_beside = self.threads >= 2 * full * plan.grid
        monitor = Monitor(stopped=self.monitor.stopped) if are_beside else self.monitor
        outline = Outline(self.corpus, self.options, topics, full + quick)
        jobs: list[Callable[[], Any]] = [
            partial(self._sample, state, states, save, rank=first_chain is None, coarse=coarse),
            partial(self._quick_chains, topics, quick, monitor),
            lambda: self._recommender(outline, None, monitor) if with_recommender else None,
        ]
        model, quick_chains, recommender = run_all(lambda job: job(), jobs, self.threads if are_beside else 1)
        record = replace(model.record, topic_trials=trials)
        return replace(model, chains=model.chains + quick_chains, record=record, recommender=recommender)

    def sample(self, state: State, assignments: Sequence[np.ndarray]) -> Trained:
        """Go on sampling from each chain's assignments, given in corpus order.

        The chains keep their order. The model holds topics only, until it is passed to `completed`.
        """
        return self._sample(
            state,
            lambda backend: as_states(backend, assignments),
            lambda run, now: None,
            warm=True,
            rank=False,
        )

    def completed(self, model: Trained, earlier: Trained | None = None) -> Trained:
        """Add what is fitted on top of the topics. An update passes the model that it started from."""
        model = _with_themes_and_edits(model, earlier)
        if model.recommender is None:
            model = replace(model, recommender=self._recommender(Outline.of(model), earlier, self.monitor))
        vars(self).pop("pilots", None)
        return replace(model, similarity=fit_similarity(model, earlier, self.threads, self.monitor))

    @cached_property
    def weights(self) -> np.ndarray | None:
        """Each token's weight; None if all are 1."""
        return token_weights(self.corpus, self.corpus.weighting)

    @cached_property
    def pilots(self) -> Pilots:
        """Short runs on a held-out split, shared by all that is fitted on one."""
        return Pilots(self.corpus, self.options, self.threads, self.monitor)

    @cached_property
    def _seeds(self) -> tuple[Seed, ...]:
        """The prior of the seed words. A corpus that has lost some of them in an update goes on without."""
        seeds = self.options.seeds
        return seed_priors(self.corpus, self.weights, seeds, must_match=False) if seeds else ()

    def _recommender(
        self, model: Outline, earlier: Trained | None, monitor: Monitor
    ) -> FittedRecommender | None:
        if self.corpus.user_ids is None or not self.options.blend:
            return None
        return fit_recommender(model, earlier, self._hand_over_pilots, self.threads, monitor)

    def _hand_over_pilots(self) -> Pilots:
        """For their last user, who frees them."""
        pilots = self.pilots
        del self.pilots
        return pilots

    def _plan(self, topics: int) -> Plan:
        return choose_plan(self.corpus, topics, self.options.grid, self._seeds)

    def _first_state(self) -> tuple[State, tuple[tuple[int, float], ...]]:
        """The state before the first sweep, and the trials that chose the number of topics."""
        options = self.options
        topics, trials = (options.topics, ()) if options.topics else self.pilots.choose_topics()
        if not options.topics:  # one more than the seeded topics, for whatever else the data holds
            topics = min(max(topics, len(options.seeds) + 1), MAX_TOPICS)
        chains, _ = budget.choose_chains(self.corpus, self._plan(topics), options)
        return first_state(self.corpus, topics, chains, options), trials

    def _coarse_topics(self, topics: int) -> list[CoarseTopics]:
        """What the first chains start from. A collective pilot keeps no counts of users to give."""
        if topics < _LEAST_SPLIT_TOPICS or self.corpus.is_collective:
            return []
        return [
            CoarseTopics.of(chain.word_counts, self.options.seed) for chain in self.pilots.coarser(topics)
        ]

    def _sample(
        self,
        state: State,
        states: Callable[[Backend], Iterable[np.ndarray]],
        after_sweep: Callable[[Run, bool], None],
        warm: bool = False,
        rank: bool = True,
        coarse: Sequence[CoarseTopics] = (),
    ) -> Trained:
        """Run the chains from `states` of the backend, or from random topics if it gives none.

        `after_sweep` gets the run and whether the user has asked to stop. A `warm` state has priors from
        other data. With `rank`, the best chain comes first.
        """
        corpus, chains = self.corpus, len(state.priors)
        plan = self._plan(len(state.priors[0].alpha))
        self.check_memory(corpus, plan, chains)
        self.monitor.report("Preparing")
        release_memory()
        backend = self.create_backend(corpus, self.weights, plan, self.options.seed, self.threads)
        backend.start(chains, states(backend), coarse)
        release_memory()
        run = Run(backend, corpus, self.weights, self.options, state)
        if warm:  # the span of time may have moved under a given state
            run.check()
        while not run.finished:
            run.advance()
            after_sweep(run, self.monitor.stopped.is_set())
            self.monitor.report("Sampling", state.sweep, run.most_sweeps, chains * len(corpus.words))
        if not state.checks:
            run.check()
        if not state.samples:
            run.add_sample()
        assignments, unit = run.assignments(), backend.grid.unit
        del run, backend  # the shards are most of the memory
        release_memory()
        return self._assemble(plan, state, assignments, unit, rank)

    def _quick_chains(self, topics: int, chains: int, monitor: Monitor) -> tuple[Estimate, ...]:
        """Short runs that only sharpen the scores. Like pilots, they run locally, with no checkpoint."""
        if not chains:
            return ()
        options = replace(self.options, sweeps=budget.QUICK_SWEEPS, seed=self.options.seed ^ 2**62)
        trainer = Trainer(collected(self.corpus), options, self.threads, monitor)
        state = first_state(self.corpus, topics, chains, options)
        return trainer._sample(state, lambda _: (), lambda run, now: None, rank=False).chains

    def _assemble(
        self, plan: Plan, state: State, assignments: Sequence[np.ndarray], unit: float, rank: bool
    ) -> Trained:
        corpus, weights = self.corpus, self.weights
        self.monitor.report("Averaging")
        chains = averaging.estimate_chains(corpus, weights, state, tuple(assignments), unit, self.threads)
        order = rank_chains(corpus, chains, state.checks[-1][1]) if rank else range(len(chains))
        record = Record(
            plan.grid,
            plan.batch,
            state.sweep,
            state.samples if state.sweep else 0,
            state.converged,
            tuple((sweep, likelihoods[order[0]]) for sweep, likelihoods in state.checks),
            time_span=None if corpus.topic_times is None else extent(corpus.topic_times),
        )
        return Trained(
            corpus,
            self.options,
            record,
            tuple(chains[number] for number in order),
            averaging.item_counts(corpus, weights, assignments[order[0]], plan.topics),
            count_item_users(corpus),
            averaging.public_word_scales(corpus),
        )


def _with_themes_and_edits(model: Trained, earlier: Trained | None) -> Trained:
    """Keep the themes and edits that there are, and give a theme to each topic that has none."""
    if earlier is not None:
        known = fit_themes(earlier.chains) if earlier.themes is None else earlier.themes
        return replace(model, themes=fit_themes(model.chains, known), edits=earlier.edits)
    names = {topic: name for topic, (name, _) in enumerate(model.options.seeds)} | dict(model.edits.names)
    edits = replace(model.edits, names=tuple(sorted(names.items())))
    return replace(model, themes=fit_themes(model.chains, model.themes), edits=edits)
