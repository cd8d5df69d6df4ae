"""`topickin.evaluate`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from topickin.api.options import split_options, thread_count
from topickin.data.corpus import Corpus
from topickin.data.recipe import ReadOptions
from topickin.errors import UsageError
from topickin.io.headings import Column
from topickin.progress import Step, Watch, run_watched

if TYPE_CHECKING:
    import polars as pl

    from topickin.evaluation.comparison import Result

_TASKS = ("user", "also", "cold", "alike", "topics")


def evaluate(
    data: Any,
    *,
    labels: Column | None = None,
    split: str = "random",
    split_column: Column | None = None,
    topics: int | str | Sequence[int | str] | None = None,
    threads: int | None = None,
    progress: Callable[[Step], None] | None = None,
    **options: Any,
) -> pl.DataFrame:
    """Split the data, train on one part, and score the model and some baselines on the other.

    Args:
        data: Anything that `train` reads.
        labels: A column of categories or tags to score neighbours against. It is never modelled.
        split: "random", or "time" to hide the latest fifth.
        split_column: The column of times to split by. By default that of `time`.
        topics: A number of topics, "auto", or several of these to compare.
        threads: All cores by default. The result never depends on it.
        progress: Called with a `Step` after each sweep.
        **options: The other options of `train`.

    Returns:
        The columns `task, metric, method, topics, value, low, high, better, cases`, where `low` and
        `high` bound a 95% confidence interval.

    Example:
        >>> texts = [["tank", "gun", "plane"] * 3, ["doll", "dress", "pony"] * 3] * 20
        >>> evaluate(texts, topics=2, sweeps=50)["metric"].unique(maintain_order=True).to_list()
        ['perplexity', 'npmi', 'diversity']
    """
    reading, training = split_options(options)
    counts: list[Any] = (
        list(topics) if isinstance(topics, Iterable) and not isinstance(topics, str) else [topics]
    )
    variants = list(dict.fromkeys(replace(training, topics=count) for count in counts or [None]))
    cores, dates = thread_count(threads), _column_to_split_by(split, split_column, reading)

    def job(watch: Watch) -> list[Result]:
        from topickin.data.reading.python_objects import as_documents
        from topickin.evaluation.comparison import Comparison
        from topickin.evaluation.labels import read_labels
        from topickin.evaluation.trials import plan_trials

        watch.report("Reading")
        documents = as_documents(data)
        column, unlabelled = (None, reading) if labels is None else read_labels(documents, reading, labels)
        corpus, times = _read_with_times(documents, unlabelled, dates)
        labelled = None if column is None else column.of_items(corpus.item_ids)
        comparison = Comparison(variants, cores, watch)
        watch.report("Splitting")
        trials = plan_trials(corpus, labelled, times, training.seed, unlabelled.min_docs)
        return [result for trial in trials for result in comparison.results(trial)]

    return _frame(run_watched(job, progress))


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
    from topickin.data.reading.read import read_corpus
    from topickin.evaluation.labels import refuse_pipes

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
    import polars as pl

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
