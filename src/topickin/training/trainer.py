"""Training from end to end: choose what was left open, run the chains, and assemble the model."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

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
from topickin.lda.options import TrainOptions
from topickin.lda.pilots import Pilots
from topickin.lda.posterior import Estimate
from topickin.lda.run import MOST_SWEEPS, Run, State, first_state
from topickin.parallel import release_memory
from topickin.progress import Monitor
from topickin.storage.schema import Record, Trained
from topickin.training.checkpoints import Checkpoint, Checkpoints
from topickin.training.recommender import fit_recommender
from topickin.training.similarity import fit_similarity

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
        if self.options.topics is not None:  # refuse before anything is written
            plan = choose_plan(self.corpus, self.options.topics)
            self.check_memory(self.corpus, plan, self.options.chains or 1)
        checkpoints = Checkpoints(checkpoint_path, self.corpus, self.options)
        start = checkpoints.begin(resume)
        if start.state is None:
            start = self._first_checkpoint(start)
        assert start.state is not None
        trials, saved = start.topic_trials, start.states
        model = self._sample(
            start.state, lambda _: saved, lambda run, now: checkpoints.save_if_due(run, trials, now)
        )
        chains = model.chains + self._quick_chains(model.topics)
        return self.completed(
            replace(model, chains=chains, record=replace(model.record, topic_trials=trials))
        )

    def sample(self, state: State, assignments: Sequence[np.ndarray]) -> Trained:
        """Go on sampling from each chain's assignments, given in corpus order.

        The chains keep their order. The model holds topics only, until it is passed to `completed`.
        """
        return self._sample(
            state, lambda backend: as_states(backend, assignments), lambda run, now: None, warm=True
        )

    def completed(self, model: Trained, earlier: Trained | None = None) -> Trained:
        """Add what is fitted on top of the topics. An update passes the model that it started from."""
        if self.corpus.user_ids is not None and self.options.blend:
            fitted = fit_recommender(model, earlier, lambda: self._pilots, self.threads, self.monitor)
            model = replace(model, recommender=fitted)
        vars(self).pop("_pilots", None)
        return replace(model, similarity=fit_similarity(model, earlier, self.threads, self.monitor))

    @cached_property
    def weights(self) -> np.ndarray | None:
        """Each token's weight; None if all are 1."""
        return token_weights(self.corpus, self.corpus.weighting)

    @cached_property
    def _pilots(self) -> Pilots:
        return Pilots(self.corpus, self.options, self.threads, self.monitor)

    def _first_checkpoint(self, empty: Checkpoint) -> Checkpoint:
        options = self.options
        topics, trials = (options.topics, ()) if options.topics else self._pilots.choose_topics()
        chains, _ = budget.choose_chains(self.corpus, choose_plan(self.corpus, topics), options)
        return replace(empty, state=first_state(self.corpus, topics, chains, options), topic_trials=trials)

    def _sample(
        self,
        state: State,
        states: Callable[[Backend], Iterable[np.ndarray]],
        after_sweep: Callable[[Run, bool], None],
        warm: bool = False,
    ) -> Trained:
        """Run the chains from `states` of the backend, or from random topics if it gives none.

        `after_sweep` gets the run and whether the user has asked to stop.
        """
        corpus, chains = self.corpus, len(state.priors)
        plan = choose_plan(corpus, len(state.priors[0].alpha), self.options.grid)
        self.check_memory(corpus, plan, chains)
        self.monitor.report("Preparing")
        release_memory()
        backend = self.create_backend(corpus, self.weights, plan, self.options.seed, self.threads)
        backend.start(chains, states(backend))
        release_memory()
        run = Run(backend, corpus, self.weights, self.options, state)
        if warm:  # the span of time may have moved under a given state
            run.check()
        while not run.finished:
            run.advance()
            after_sweep(run, self.monitor.stopped.is_set())
            self.monitor.report(
                "Sampling", state.sweep, state.last_sweep or MOST_SWEEPS, chains * len(corpus.words)
            )
        if not state.checks:
            run.check()
        if not state.samples:
            run.add_sample()
        assignments, unit = run.assignments(), backend.grid.unit
        del run, backend  # the shards are most of the memory
        release_memory()
        return self._assemble(plan, state, assignments, unit, best_first=not warm)

    def _quick_chains(self, topics: int) -> tuple[Estimate, ...]:
        """Short runs that only sharpen the scores. Like pilots, they run locally, with no checkpoint."""
        _, chains = budget.choose_chains(self.corpus, choose_plan(self.corpus, topics), self.options)
        if not chains:
            return ()
        options = replace(self.options, sweeps=budget.QUICK_SWEEPS, seed=self.options.seed ^ 2**62)
        trainer = Trainer(collected(self.corpus), options, self.threads, self.monitor)
        state = first_state(self.corpus, topics, chains, options)
        return trainer._sample(state, lambda _: (), lambda run, now: None).chains

    def _assemble(
        self, plan: Plan, state: State, assignments: Sequence[np.ndarray], unit: float, best_first: bool
    ) -> Trained:
        corpus, weights = self.corpus, self.weights
        self.monitor.report("Averaging")
        chains = averaging.estimate_chains(corpus, weights, state, tuple(assignments), unit, self.threads)
        order = rank_chains(corpus, chains, state.checks[-1][1]) if best_first else range(len(chains))
        record = Record(
            corpus.weighting,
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
