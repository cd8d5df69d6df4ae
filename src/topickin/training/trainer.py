"""Training from end to end: choose what was left open, run the chains, and assemble the model."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from topickin.corpus.arrays import extent
from topickin.corpus.corpus import Corpus, Weighting
from topickin.corpus.scattered import collected
from topickin.corpus.weighting import token_weights
from topickin.model.options import TrainOptions
from topickin.model.trained import Blend, Estimate, Record, Trained
from topickin.parallel import release_memory
from topickin.sampler.plan import Plan, choose_plan
from topickin.training import blending, budget, estimating
from topickin.training.checkpoints import Checkpoint, Checkpoints
from topickin.training.coherence import shown_first
from topickin.training.crew import Crew, as_states, local_crew
from topickin.training.pilots import Pilots
from topickin.training.run import MOST_SWEEPS, Run, State, first_state
from topickin.training.watching import Watch

Hire = Callable[[Corpus, np.ndarray | None, Plan, int, int], Crew]


@dataclass
class Trainer:
    corpus: Corpus
    options: TrainOptions
    threads: int
    watch: Watch = field(default_factory=Watch)
    hire: Hire = local_crew
    """Gives a crew for a corpus, its weights, the plan, the seed and the threads."""
    check_memory: Callable[[Corpus, Plan, int], None] = budget.check_memory

    def train(self, checkpoint_path: Path | None = None, resume: bool = False) -> Trained:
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
            start.state, lambda _: saved, lambda run, now: checkpoints.keep(run, trials, now)
        )
        chains = model.chains + self._quick_chains(model.topics)
        return self.blended(replace(model, chains=chains, record=replace(model.record, topic_trials=trials)))

    def sample(self, state: State, assignments: Sequence[np.ndarray]) -> Trained:
        """Go on from each chain's assignments. The chains keep their order, and there is no blend yet."""
        return self._sample(
            state, lambda crew: as_states(crew, assignments), lambda run, now: None, warm=True
        )

    def blended(self, model: Trained, fitted: Blend | None = None) -> Trained:
        """Add the direct evidence, with weights that are `fitted` already or are fitted now."""
        if not self.options.blend:
            return model
        corpus, seed, blend = self.corpus, self.options.seed, fitted or Blend()
        has_users = corpus.user_ids is not None
        if fitted is None and has_users:
            chains = self._pilots.estimates(model.topics, "Holding out rows")
            self.watch.report("Fitting the blend")
            blend = blending.fit_rankers(self._pilots.split, chains, seed, self.threads)
            del self._pilots, chains
        if fitted is None and not corpus.is_log:
            blend = replace(blend, text_weight=blending.fit_text_weight(corpus, model.chains, seed))
        if blend.ridge_penalty is None:
            return replace(model, blend=blend)
        self.watch.report("Gathering direct evidence")
        release_memory()
        return replace(
            model, blend=blend, evidence=blending.evidence_of(corpus, blend.ridge_penalty, seed, self.threads)
        )

    @property
    def weighting(self) -> Weighting:
        return self.options.weighting_of(self.corpus)

    @cached_property
    def weights(self) -> np.ndarray | None:
        return token_weights(self.corpus, self.weighting)

    @cached_property
    def _pilots(self) -> Pilots:
        return Pilots(self.corpus, self.weighting, self.options, self.threads, self.watch)

    def _first_checkpoint(self, empty: Checkpoint) -> Checkpoint:
        options = self.options
        topics, trials = (options.topics, ()) if options.topics else self._pilots.choose_topics()
        chains, _ = budget.choose_chains(self.corpus, choose_plan(self.corpus, topics), options)
        return replace(empty, state=first_state(self.corpus, topics, chains, options), topic_trials=trials)

    def _sample(
        self,
        state: State,
        states: Callable[[Crew], Iterable[np.ndarray]],
        keep: Callable[[Run, bool], None],
        warm: bool = False,
    ) -> Trained:
        corpus, chains = self.corpus, len(state.priors)
        plan = choose_plan(corpus, len(state.priors[0].alpha), self.options.grid)
        self.check_memory(corpus, plan, chains)
        self.watch.report("Preparing")
        release_memory()
        crew = self.hire(corpus, self.weights, plan, self.options.seed, self.threads)
        crew.start(chains, states(crew))
        release_memory()
        run = Run(crew, corpus, self.weights, self.options, state)
        if warm:  # the span of time may have moved under a given state
            run.check()
        while not run.finished:
            run.advance()
            keep(run, self.watch.stopped.is_set())
            self.watch.report(
                "Sampling", state.sweep, state.last_sweep or MOST_SWEEPS, chains * len(corpus.words)
            )
        if not state.checks:
            run.check()
        if not state.samples:
            run.add_sample()
        assignments, unit = run.assignments(), crew.grid.unit
        del run, crew  # the layout is most of the memory
        release_memory()
        return self._assemble(plan, state, assignments, unit, best_first=not warm)

    def _quick_chains(self, topics: int) -> tuple[Estimate, ...]:
        """Short runs that only sharpen the scores. Like pilots, they run here and keep no checkpoint."""
        _, chains = budget.choose_chains(self.corpus, choose_plan(self.corpus, topics), self.options)
        if not chains:
            return ()
        options = replace(self.options, sweeps=budget.QUICK_SWEEPS, seed=self.options.seed ^ 2**62)
        trainer = Trainer(collected(self.corpus), options, self.threads, self.watch)
        state = first_state(self.corpus, topics, chains, options)
        return trainer._sample(state, lambda _: (), lambda run, now: None).chains

    def _assemble(
        self, plan: Plan, state: State, assignments: Sequence[np.ndarray], unit: float, best_first: bool
    ) -> Trained:
        corpus, weights = self.corpus, self.weights
        self.watch.report("Averaging")
        chains = estimating.estimate_chains(corpus, weights, state, tuple(assignments), unit, self.threads)
        order = shown_first(corpus, chains, state.checks[-1][1]) if best_first else range(len(chains))
        record = Record(
            self.weighting,
            plan.grid,
            plan.batch,
            state.sweep,
            state.samples if state.sweep else 0,
            state.converged,
            tuple((sweep, likelihoods[order[0]]) for sweep, likelihoods in state.checks),
            time_span=None if corpus.times is None else extent(corpus.times),
        )
        return Trained(
            corpus,
            self.options,
            record,
            tuple(chains[number] for number in order),
            estimating.item_counts(corpus, weights, assignments[order[0]], plan.topics),
            estimating.count_item_users(corpus),
            estimating.public_word_scales(corpus, self.weighting),
        )
