"""Plain LDA as the `lda` command runs it: one chain, fixed priors, no weights, and single samples."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from topickin.data.corpus import Corpus
from topickin.lda.backend import as_states, thread_backend
from topickin.lda.budget import check_memory
from topickin.lda.gibbs.plan import choose_plan
from topickin.lda.options import TrainOptions
from topickin.lda.run import Run, first_state
from topickin.lda.warm_start import complete
from topickin.progress import Monitor
from topickin.storage.schema import Trained
from topickin.training.trainer import Trainer


class Snapshot(NamedTuple):
    """The state of the chain after some sweeps."""

    sweep: int
    assignments: np.ndarray
    """uint16 for each token of the corpus, counting from 0."""
    time_shapes: np.ndarray | None


def snapshots(
    corpus: Corpus,
    options: TrainOptions,
    every: int,
    start: np.ndarray | None,
    threads: int,
    monitor: Monitor,
) -> Iterator[Snapshot]:
    """Yield the starting state, the state after each `every` sweeps, and the last, each once.

    `start` has a topic for each token, or -1 where one is to be drawn.
    """
    assert options.topics is not None
    plan, state = (
        choose_plan(corpus, options.topics, options.grid),
        first_state(corpus, options.topics, 1, options),
    )
    check_memory(corpus, plan, 1)
    backend = thread_backend(corpus, None, plan, options.seed, threads)
    backend.start(
        1,
        as_states(backend, [] if start is None else [complete(corpus, start, state.priors[0], options.seed)]),
    )
    run = Run(backend, corpus, None, options, state)
    if corpus.topic_times is not None:
        run.check()
    while True:
        if state.sweep % every == 0 or run.finished:
            yield Snapshot(state.sweep, run.assignments()[0], state.priors[0].time_shapes)
        if run.finished:
            return
        if corpus.topic_times is None:
            run.sweep()  # there is nothing to refit
        else:
            run.advance(averaging=False)
        monitor.report("Sampling", state.sweep, options.sweeps, len(corpus.words))


def adopt(
    corpus: Corpus, assignments: np.ndarray, options: TrainOptions, threads: int, monitor: Monitor
) -> Trained:
    """A model whose only sample is `assignments`, with priors fitted to it unless they are given."""
    assert options.topics is not None
    trainer = Trainer(corpus, replace(options, sweeps=0, chains=1), threads, monitor)
    state = first_state(corpus, options.topics, 1, trainer.options)
    assignments = assignments.astype(np.uint16)
    if options.alpha is None or options.beta is None:
        plan = choose_plan(corpus, options.topics, options.grid)
        check_memory(corpus, plan, 1)
        backend = thread_backend(corpus, trainer.weights, plan, options.seed, threads)
        backend.start(1, as_states(backend, [assignments]))
        run = Run(backend, corpus, trainer.weights, options, replace(state, sweep=100))  # as after a burn-in
        for _ in range(20):  # each check takes the priors a few steps towards their fit
            run.check()
        state.priors = run.state.priors
        del run, backend
    return trainer.completed(trainer.sample(state, [assignments]))
