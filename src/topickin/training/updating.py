"""An update: the model of a revised corpus, with as much sampling as the change needs.

| the change                       | what is sampled                                                        |
| -------------------------------- | ---------------------------------------------------------------------- |
| small, and no removal            | the new tokens alone                                                   |
| larger, or small ones that add up| every token, from the stored state, for sweeps in proportion to it     |
| the corpus has grown by half     | as in training, but the chain that users see starts from its old state |

That chain keeps its state in every case, so topics keep their numbers and meanings.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from topickin.data.recipe import ReadOptions
from topickin.data.updating.removal import Removals
from topickin.data.updating.revision import Revision, revise
from topickin.data.vocabulary import count_item_users
from topickin.errors import UsageError
from topickin.lda import averaging
from topickin.lda.options import checked
from topickin.lda.run import State
from topickin.lda.warm_start import complete, with_added_topics
from topickin.notes import note
from topickin.parallel import run_all
from topickin.progress import Monitor
from topickin.storage.drift import Drift
from topickin.storage.schema import Trained
from topickin.training.carrying import Carrier
from topickin.training.trainer import Trainer

_SMALL_CHANGE = 0.02  # of the tokens, summed since all were last sampled
_GROWTH_TO_RETRAIN = 1.5
_LEAST_SWEEPS, _SWEEPS_IF_ALL_NEW = 16, 300
_SWEEPS_OF_NEW_TOKENS = (24, 150)
_MEMORY, _SWEEPS_TO_FORGET = 0.8, 150
_SWEEPS_TO_PLACE = 3


def update_model(
    model: Trained,
    data: Any,
    reading: ReadOptions,
    *,
    remove_items: Any = None,
    remove_users: Any = None,
    remove_rows: Any = None,
    missing_ok: bool = False,
    keep_repeats: bool = False,
    sweeps: int | None = None,
    threads: int,
    monitor: Monitor,
) -> Trained:
    """The work of `Model.update`, which documents the options."""
    if model.is_public:
        raise UsageError(
            "A public model holds no sampler state, so it cannot be updated. Update the full one."
        )
    reading.refuse(("min_docs", "stop_words", "dictionary"), "is fixed by training, so an update takes none")
    sweeps = None if sweeps is None else checked("sweeps", sweeps)
    monitor.report("Reading")
    removals = Removals(remove_items, remove_users, remove_rows, missing_ok)
    return _refit(
        model, revise(model.corpus, data, reading, keep_repeats, removals), sweeps, threads, monitor
    )


def _refit(model: Trained, revision: Revision, sweeps: int | None, threads: int, monitor: Monitor) -> Trained:
    old, corpus, record = model.corpus, revision.corpus, model.record
    carrier, tokens = Carrier(old, corpus, revision.origins), len(corpus.words)
    same_ids = old.documents == corpus.documents and old.modalities == corpus.modalities
    if sweeps is None and same_ids and not carrier.changed:
        return replace(model, corpus=corpus)

    drift = Drift(
        record.drift.changed + carrier.changed,
        record.drift.since_sampling + carrier.changed,
        record.drift.trained_on or len(old.words),
    )
    seed = (model.options.seed + record.updates + 1) % 2**63
    trainer = Trainer(corpus, replace(model.options, seed=seed), threads, monitor)
    is_small = drift.since_sampling <= _SMALL_CHANGE * tokens and corpus.topic_times is None
    monitor.report("Placing the new tokens")
    if sweeps is None and tokens >= _GROWTH_TO_RETRAIN * drift.trained_on:
        updated, drift = _retrain(model, carrier, trainer), Drift(drift.changed, 0, tokens)
    elif sweeps is None and is_small and not revision.erases:
        updated = _sample_new_tokens(model, carrier, trainer)
    else:
        if sweeps is None:
            sweeps = _LEAST_SWEEPS + round(_SWEEPS_IF_ALL_NEW * min(1, drift.since_sampling / tokens))
        updated, drift = _sample_all(model, carrier, trainer, sweeps), replace(drift, since_sampling=0)

    run = updated.record
    record = replace(
        run,
        sweeps=record.sweeps + run.sweeps,
        converged=record.converged or run.converged,
        curve=(*record.curve, *((record.sweeps + sweep, value) for sweep, value in run.curve)),
        topic_trials=run.topic_trials or record.topic_trials,
        updates=record.updates + 1,
        drift=drift,
    )
    return trainer.completed(replace(updated, options=model.options, record=record), model)


def _sample_new_tokens(model: Trained, carrier: Carrier, trainer: Trainer) -> Trained:
    corpus, weights, seed = trainer.corpus, trainer.weights, trainer.options.seed
    # As many sweeps as cost about one over the whole corpus.
    sweeps = int(np.clip(len(corpus.words) / 4 / max(1, len(carrier.added)), *_SWEEPS_OF_NEW_TOKENS))
    chains = run_all(
        lambda number: carrier.extended(model.chains[number], weights, seed + number, sweeps),
        range(len(model.chains)),
        trainer.threads,
    )
    assert chains[0].assignments is not None
    return Trained(
        corpus,
        model.options,
        replace(model.record, sweeps=0, curve=()),
        tuple(chains),
        averaging.item_counts(corpus, weights, chains[0].assignments, model.topics),
        count_item_users(corpus),
        averaging.public_word_scales(corpus),
    )


def _sample_all(model: Trained, carrier: Carrier, trainer: Trainer, sweeps: int) -> Trained:
    def start(number: int) -> np.ndarray:
        chain, seed = model.chains[number], trainer.options.seed + number
        return complete(trainer.corpus, carrier.assignments(chain), chain.priors, seed, _SWEEPS_TO_PLACE)

    assignments = run_all(start, range(len(model.chains)), trainer.threads)
    trainer.options = replace(trainer.options, sweeps=sweeps)
    updated = trainer.sample(State(tuple(chain.priors for chain in model.chains), sweeps), assignments)
    memory = _MEMORY * (1 - sweeps / _SWEEPS_TO_FORGET)
    if memory <= 0 or not model.record.samples:
        return updated
    weights = trainer.weights
    pairs = list(zip(model.chains, updated.chains, strict=True))
    chains = run_all(lambda pair: carrier.averaged(*pair, weights, memory), pairs, trainer.threads)
    return replace(updated, chains=tuple(chains))


def _retrain(model: Trained, carrier: Carrier, trainer: Trainer) -> Trained:
    """Where training chose the number of topics, it chooses again, and may add some after the old ones."""
    topics, trials = trainer.pilots.choose_topics() if model.options.topics is None else (0, ())
    if topics > model.topics:
        note(f"The data has grown, so topics {model.topics + 1} to {topics} are added.")
    # An imported model has 0 sweeps.
    trainer.options = replace(
        trainer.options, topics=max(topics, model.topics), sweeps=model.options.sweeps or None
    )

    def first_chain(topics: int) -> np.ndarray:
        chain, seed = model.chains[0], trainer.options.seed
        placed = complete(trainer.corpus, carrier.assignments(chain), chain.priors, seed, _SWEEPS_TO_PLACE)
        return with_added_topics(placed, model.topics, topics, seed)

    retrained = trainer.fit_topics(first_chain=first_chain)
    return replace(retrained, record=replace(retrained.record, topic_trials=trials))
