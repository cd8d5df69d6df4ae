"""A whole evaluation: read the data, split it, train, and tabulate the scores."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from topickin.data.corpus import Corpus
from topickin.data.reading.python_objects import as_documents
from topickin.data.reading.read import read_corpus
from topickin.data.recipe import ReadOptions
from topickin.errors import UsageError
from topickin.evaluation.comparison import Comparison, Result
from topickin.evaluation.labels import read_labels, refuse_pipes
from topickin.evaluation.trials import plan_trials
from topickin.io.headings import Column
from topickin.lda.options import TrainOptions
from topickin.progress import Monitor

_TASKS = ("user", "also", "cold", "alike", "topics")


def evaluate(
    data: Any,
    reading: ReadOptions,
    variants: Sequence[TrainOptions],
    *,
    labels: Column | None,
    split: str,
    split_column: Column | None,
    threads: int,
    watch: Monitor,
) -> pl.DataFrame:
    """The scores of a model for each of `variants`, and of the baselines. See `topickin.evaluate`."""
    dates = _column_to_split_by(split, split_column, reading)
    watch.report("Reading")
    documents = as_documents(data)
    column, unlabelled = (None, reading) if labels is None else read_labels(documents, reading, labels)
    corpus, times = _read_with_times(documents, unlabelled, dates)
    labelled = None if column is None else column.of_items(corpus.item_ids)
    comparison = Comparison(variants, threads, watch)
    watch.report("Splitting")
    trials = plan_trials(corpus, labelled, times, variants[0].seed)
    return _frame([result for trial in trials for result in comparison.results(trial)])


def _column_to_split_by(split: str, column: Column | None, reading: ReadOptions) -> Column | None:
    if split not in ("random", "time"):
        raise UsageError(f"`split` is random or time, not {split!r}.")
    if split == "random":
        if column is not None:
            raise UsageError('`split_column` goes with `split="time"`.')
        return None
    if column is None and reading.time is None:
        raise UsageError('`split="time"` needs a column of times. Name it with `split_column`.')
    return reading.time if column is None else column


def _read_with_times(
    data: Any, reading: ReadOptions, dates: Column | None
) -> tuple[Corpus, np.ndarray | None]:
    """The corpus as `train` would read it, and each token's time in the column `dates`."""
    if dates is None:
        return read_corpus(data, reading), None
    if reading.time not in (None, dates):
        refuse_pipes("A `split_column` other than `time`", data, reading.items, reading.words)
    dated = read_corpus(data, replace(reading, time=dates))
    if reading.time is None:
        return replace(dated, times=None, time_format=None), dated.times
    corpus = dated if reading.time == dates else read_corpus(data, reading)
    if not np.array_equal(corpus.words, dated.words) or corpus.documents != dated.documents:
        raise UsageError(
            "With two columns of times the ids are unclear. Name them: `user` and `item`, or `id`."
        )
    return corpus, dated.times


def _frame(results: list[Result]) -> pl.DataFrame:
    """The methods of one task and metric stand together."""
    rows = [
        (result.task, metric, result.method, result.topics, *measured)
        for result in sorted(results, key=lambda result: _TASKS.index(result.task))
        for metric, measured in result.metrics.items()
    ]
    groups = list(dict.fromkeys(row[:2] for row in rows))
    rows.sort(key=lambda row: groups.index(row[:2]))
    columns = ("task", "metric", "method", "topics", "value", "low", "high", "better", "cases")
    frame = pl.DataFrame(rows, columns, schema_overrides={"topics": pl.Int64}, orient="row")
    return frame.with_columns(pl.col(pl.Float64).round(4))
