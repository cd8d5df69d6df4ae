"""Which corpora must be trained on, and what each is then asked."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from topickin.data.corpus import Corpus
from topickin.data.ignored import cancelled
from topickin.data.sparse_rows import SparseRows
from topickin.data.subsets import keep_tokens
from topickin.errors import DataError
from topickin.evaluation import splits, tasks
from topickin.evaluation.tasks import MAX_QUERIES, Task
from topickin.notes import note

SplitName = Literal["random", "time", "last"]


@dataclass(frozen=True, eq=False)
class Trial:
    train: Corpus
    tasks: tuple[Task, ...] = ()
    completion: tuple[SparseRows, SparseRows] | None = None
    """The known and the hidden part of some rows, where this trial also judges the topics."""
    by_time: bool = False
    """Whether the hidden rows come after the known ones."""


def plan_trials(
    corpus: Corpus, labels: SparseRows | None, split: SplitName, times: np.ndarray | None, seed: int
) -> Iterator[Trial]:
    """`times` has one for each token, and is what the splits `time` and `last` go by.

    The corpus still holds the likes that negative rows cancel, since at a cut in time some of them stood.
    """
    whole, stands = corpus, ~cancelled(corpus)
    corpus = keep_tokens(whole, stands)
    alike = None if labels is None else tasks.alike_task(corpus, labels, seed, MAX_QUERIES)
    if corpus.user_ids is None:
        texts = splits.hold_out_documents(corpus, seed, times)
        rows = tasks.testable_rows(texts, seed, MAX_QUERIES)
        yield Trial(texts.train, (), (texts.known.take(rows), texts.hidden.take(rows)))
    elif times is None:
        if not corpus.models_time:  # lists would aim at what comes next, which is not what is hidden
            corpus = replace(corpus, times=None, time_format=None)
        yield _log_trial(splits.hide_rows(corpus, seed), seed)
        if corpus.is_collective:
            yield from _cold_trial(*splits.hide_items(corpus, seed), seed)
    elif split == "last":
        yield _log_trial(splits.hide_last_rows(corpus, times[stands]), seed, by_time=True)
    else:
        past = splits.hide_latest_rows(whole, times)
        more = _optional(lambda: tasks.newcomer_task(past, seed, MAX_QUERIES))
        if corpus.is_collective:
            more += _cold(past, past.known.column_sums() == 0, seed)
        yield _log_trial(past, seed, more, by_time=True)
    if alike is not None:
        yield Trial(corpus, (alike,))


def _log_trial(
    split: splits.LogSplit, seed: int, more: tuple[Task, ...] = (), by_time: bool = False
) -> Trial:
    users = tasks.user_task(split, seed, MAX_QUERIES)
    hidden = users.wanted.keep(users.wanted.columns < split.known.width)
    completion = split.known.take(users.queries), hidden
    return Trial(split.train, (users, tasks.also_task(users, seed), *more), completion, by_time)


def _cold_trial(split: splits.LogSplit, new: np.ndarray, seed: int) -> Iterator[Trial]:
    if cold := _cold(split, new, seed):
        yield Trial(split.train, cold)


def _cold(split: splits.LogSplit, new: np.ndarray, seed: int) -> tuple[Task, ...]:
    cold = _optional(lambda: tasks.cold_task(split, new, seed, MAX_QUERIES))
    if not cold:
        note("Left out the task 'cold': too few test users have an item that is new to training.")
    return cold


def _optional(make: Callable[[], Task]) -> tuple[Task, ...]:
    """The task, unless it has too few test cases."""
    try:
        return (make(),)
    except DataError:
        return ()
