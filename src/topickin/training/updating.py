"""Daily updates: go on sampling from a model's state, so that topics keep their numbers and meanings."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from topickin.corpus.corpus import Corpus
from topickin.corpus.editing import keep_words
from topickin.corpus.frequency import telling_words
from topickin.corpus.merging import merge, remove
from topickin.errors import UsageError
from topickin.model.trained import Trained
from topickin.parallel import run_all
from topickin.training.run import State
from topickin.training.trainer import Trainer
from topickin.training.warm_start import complete
from topickin.training.watching import Watch

_LEAST_SWEEPS, _SWEEPS_IF_ALL_NEW = 16, 300


def revise(
    model: Trained, new: Corpus | None, keep_repeats: bool, items: Sequence[str], users: Sequence[str]
) -> tuple[Corpus, np.ndarray]:
    """The model's corpus with `new` and without these ids, and each token's old position or -1."""
    if model.is_public:
        raise UsageError(
            "A public model holds no sampler state, so it cannot be updated. Update the full one."
        )
    corpus, origins = model.corpus, np.arange(len(model.corpus.words))
    if new is not None:
        corpus, origins = merge(corpus, new, keep_repeats)
        wanted = _known_or_telling(model.corpus, corpus)
        corpus, origins = keep_words(corpus, wanted), origins[wanted[corpus.words]]
    if items or users:  # after the merge, so that an overlapping export cannot bring them back
        corpus, kept = remove(corpus, items, users)
        origins = origins[kept]
    return corpus, origins


def update(
    model: Trained, corpus: Corpus, origins: np.ndarray, sweeps: int | None, threads: int, watch: Watch
) -> Trained:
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
    """New words of raw text pass the frequency filter that training applied; the model's own all stay."""
    wanted = np.ones(merged.kind_starts[-1], bool)
    if any(kind.text is not None for kind in merged.kinds):
        telling = telling_words(merged, None)
        for before, first, end in zip(old.kinds, merged.kind_starts, merged.kind_starts[1:], strict=False):
            if before.text is not None:
                new_words = slice(first + len(before.vocabulary), end)
                wanted[new_words] = telling[new_words]
    return wanted


def _same_shape(old: Corpus, new: Corpus) -> bool:
    return old.documents == new.documents and old.kinds == new.kinds
