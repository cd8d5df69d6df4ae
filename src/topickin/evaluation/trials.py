"""Which corpora must be trained on, and what each is then asked."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from topickin.data.corpus import Corpus
from topickin.data.sparse_rows import SparseRows
from topickin.errors import DataError
from topickin.evaluation import splits, tasks
from topickin.evaluation.tasks import Task
from topickin.notes import note


@dataclass(frozen=True, eq=False)
class Trial:
    train: Corpus
    tasks: tuple[Task, ...] = ()
    completion: tuple[SparseRows, SparseRows] | None = None
    """The known and the hidden part of some rows, where this trial also judges the topics."""


def plan_trials(
    corpus: Corpus, labels: SparseRows | None, times: np.ndarray | None, seed: int
) -> Iterator[Trial]:
    """With `times`, one for each token, the latest data is hidden; without, a random part."""
    most = tasks.affordable_queries(corpus)
    alike = None if labels is None else tasks.alike_task(corpus, labels, seed, most)
    if corpus.user_ids is None:
        split = splits.hold_out_documents(corpus, seed, times)
        rows = tasks.testable_rows(split, seed, most)
        yield Trial(split.train, (), (split.known.take(rows), split.hidden.take(rows)))
    else:
        yield from _log_trials(corpus, times, seed, most)
    if alike is not None:
        yield Trial(corpus, (alike,))


def _log_trials(corpus: Corpus, times: np.ndarray | None, seed: int, most: int) -> Iterator[Trial]:
    split = splits.hide_rows(corpus, seed) if times is None else splits.hide_latest_rows(corpus, times)
    users = tasks.user_task(split, seed, most)
    asked = (users, tasks.also_task(users, seed))
    if corpus.is_collective and times is not None:
        asked_too = _cold(split, split.known.column_sums() == 0, seed, most)
        yield Trial(split.train, asked + asked_too, (users.known, users.wanted))
        return
    yield Trial(split.train, asked, (users.known, users.wanted))
    if corpus.is_collective:
        split, new = splits.hide_items(corpus, seed)
        if cold := _cold(split, new, seed, most):
            yield Trial(split.train, cold)


def _cold(split: splits.Split, new: np.ndarray, seed: int, most: int) -> tuple[Task, ...]:
    try:
        return (tasks.cold_task(split, new, seed, most),)
    except DataError:
        note("Left out the task `cold`: too few test users have an item that is new to training.")
        return ()
