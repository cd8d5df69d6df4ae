"""Daily updates: go on sampling from a model's state, so that topics keep their numbers and meanings."""

from dataclasses import replace

import numpy as np

from topickin.corpus.corpus import Corpus
from topickin.corpus.editing import keep_words
from topickin.corpus.frequency import telling_words
from topickin.corpus.screening import filters_of
from topickin.model.trained import Trained
from topickin.parallel import run_all
from topickin.training.run import State
from topickin.training.trainer import Trainer
from topickin.training.warm_start import complete
from topickin.training.watching import Watch

_LEAST_SWEEPS, _SWEEPS_IF_ALL_NEW = 16, 300


def update(
    model: Trained, corpus: Corpus, origins: np.ndarray, sweeps: int | None, threads: int, watch: Watch
) -> Trained:
    """The model of the revised `corpus`. `origins` has each token's position in the model's own, or -1."""
    wanted = _known_or_telling(model.corpus, corpus)
    corpus, origins = keep_words(corpus, wanted), origins[wanted[corpus.words]]
    fresh, record = np.count_nonzero(origins < 0), model.record
    changed = fresh + len(model.corpus.words) - (len(origins) - fresh)
    if not changed and sweeps is None and _same_shape(model.corpus, corpus):
        return replace(model, corpus=corpus)
    if sweeps is None:
        sweeps = _LEAST_SWEEPS + round(_SWEEPS_IF_ALL_NEW * min(1, changed / len(origins)))
    seed = model.options.seed + record.updates + 1

    def carry(number: int) -> np.ndarray:
        chain = model.chains[number]
        assert chain.assignments is not None
        partial = np.where(origins < 0, np.int16(-1), chain.assignments[origins].view(np.int16))
        return complete(corpus, partial, chain.priors, seed + number)

    watch.report("Placing the new tokens")
    assignments = run_all(carry, range(len(model.chains)), threads)
    trainer = Trainer(corpus, replace(model.options, sweeps=sweeps, seed=seed % 2**63), threads, watch)
    updated = trainer.sample(State(tuple(chain.priors for chain in model.chains), sweeps), assignments)
    record = replace(
        updated.record,
        sweeps=record.sweeps + sweeps,
        converged=record.converged,
        curve=(*record.curve, *((record.sweeps + sweep, value) for sweep, value in updated.record.curve)),
        topic_trials=record.topic_trials,
        updates=record.updates + 1,
    )
    return trainer.blended(replace(updated, options=model.options, record=record), model.blend)


def _known_or_telling(old: Corpus, merged: Corpus) -> np.ndarray:
    """New words pass the frequency filter that training applied; the model's own all stay."""
    min_docs = filters_of(old).min_docs
    wanted = np.ones(merged.kind_starts[-1], bool)
    filtered = [
        at
        for at, kind in enumerate(old.kinds)
        if kind.role == "words" and (kind.text is not None or min_docs is not None)
    ]
    if filtered:
        telling = telling_words(merged, min_docs)
        for at in filtered:
            words = slice(*merged.kind_starts[at : at + 2])
            wanted[words] = telling[words] | (
                old.kinds[at].vocabulary.positions(merged.kinds[at].vocabulary) >= 0
            )
    return wanted


def _same_shape(old: Corpus, new: Corpus) -> bool:
    return old.documents == new.documents and old.kinds == new.kinds
