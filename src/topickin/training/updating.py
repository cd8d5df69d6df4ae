"""Daily updates: go on sampling from a model's state, so that topics keep their numbers and meanings."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from topickin.data.corpus import Corpus, word_rows
from topickin.data.recipe import ReadOptions
from topickin.data.sparse_rows import SparseRows
from topickin.data.subsets import keep_words
from topickin.data.updating.revision import revise
from topickin.data.vocabulary import frequency_mask
from topickin.errors import UsageError
from topickin.lda.options import checked
from topickin.lda.posterior import Estimate
from topickin.lda.run import State
from topickin.lda.warm_start import complete
from topickin.parallel import run_all
from topickin.progress import Watch
from topickin.storage.schema import Trained
from topickin.training.trainer import Trainer

_LEAST_SWEEPS, _SWEEPS_IF_ALL_NEW = 16, 300
_MEMORY, _SWEEPS_TO_FORGET = 0.8, 150


def update_model(
    model: Trained,
    data: Any,
    reading: ReadOptions,
    *,
    remove_items: Sequence[str] = (),
    remove_users: Sequence[str] = (),
    keep_repeats: bool = False,
    sweeps: int | None = None,
    threads: int,
    watch: Watch,
) -> Trained:
    """The work of `Model.update`, which documents the options."""
    if model.is_public:
        raise UsageError(
            "A public model holds no sampler state, so it cannot be updated. Update the full one."
        )
    reading.refuse(("min_docs", "stop_words", "dictionary"), "is fixed by training, so an update takes none")
    sweeps = None if sweeps is None else checked("sweeps", sweeps)
    watch.report("Reading")
    corpus, origins = revise(model.corpus, data, reading, keep_repeats, remove_items, remove_users)
    return update(model, corpus, origins, sweeps, threads, watch)


def update(
    model: Trained, corpus: Corpus, origins: np.ndarray, sweeps: int | None, threads: int, watch: Watch
) -> Trained:
    """The model of the revised `corpus`. `origins` has each token's position in the model's own, or -1."""
    wanted = _vocabulary_mask(model.corpus, corpus)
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
    if changed == fresh and model.record.samples:  # rows that were removed must leave no trace
        updated = _with_earlier_counts(model, updated, _MEMORY * (1 - sweeps / _SWEEPS_TO_FORGET))
    return trainer.completed(replace(updated, options=model.options, record=record), model)


def _with_earlier_counts(old: Trained, new: Trained, memory: float) -> Trained:
    """Mix in the old mean counts, which average far more sweeps. Each word keeps its new total."""
    if memory <= 0:
        return new
    new_rows = word_rows(new.corpus)
    rows = np.concatenate(
        [
            new_rows[at].start
            + new.corpus.modalities[at].vocabulary.positions(old.corpus.modalities[at].vocabulary)
            for at in new_rows
        ]
    )
    if np.any(np.diff(rows, prepend=-1) <= 0):  # a word without tokens was removed
        return new

    def mixed(before: Estimate, after: Estimate) -> Estimate:
        counts, past = after.word_counts.dense(), before.word_counts
        totals = np.maximum(after.word_counts.row_sums()[rows], 1e-30)
        past = past.scaled(memory * np.minimum(1, totals / np.maximum(past.row_sums(), 1e-30)))
        counts[rows] *= (1 - past.row_sums() / totals).astype(np.float32)[:, None]
        counts[rows[past.entry_rows()], past.columns] += past.values
        return replace(after, word_counts=SparseRows.from_dense(counts))

    return replace(new, chains=tuple(map(mixed, old.chains, new.chains)))


def _vocabulary_mask(old: Corpus, merged: Corpus) -> np.ndarray:
    """New words pass the frequency filter that training applied; the model's own all stay."""
    min_docs = old.recipe.min_docs
    wanted = np.ones(merged.modality_starts[-1], bool)
    filtered = [
        at
        for at, modality in enumerate(old.modalities)
        if modality.role == "words" and (modality.text is not None or min_docs is not None)
    ]
    if filtered:
        frequent = frequency_mask(merged, min_docs)
        for at in filtered:
            words = slice(*merged.modality_starts[at : at + 2])
            wanted[words] = frequent[words] | (
                old.modalities[at].vocabulary.positions(merged.modalities[at].vocabulary) >= 0
            )
    return wanted


def _same_shape(old: Corpus, new: Corpus) -> bool:
    return old.documents == new.documents and old.modalities == new.modalities
