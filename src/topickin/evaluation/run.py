"""A whole evaluation: read the data, split it, train, and tabulate the scores."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, cast, get_args

import numpy as np
import polars as pl

from topickin.data.corpus import Corpus
from topickin.data.interactions import Interactions
from topickin.data.reading.new_data import read_histories
from topickin.data.reading.python_objects import as_documents
from topickin.data.reading.read import read_corpus
from topickin.data.recipe import ReadOptions
from topickin.errors import UsageError
from topickin.evaluation import gate
from topickin.evaluation.comparison import Comparison, Result
from topickin.evaluation.labels import read_labels, refuse_pipes
from topickin.evaluation.trials import SplitName, plan_trials
from topickin.io.headings import Column
from topickin.lda.options import TrainOptions
from topickin.notes import each_note_once, note
from topickin.progress import Monitor
from topickin.queries.view import View

_TASKS = ("user", "newcomer", "also", "cold", "alike", "topics")
_DECIDING = "ndcg@10"


def evaluate(
    data: Any,
    reading: ReadOptions,
    variants: Sequence[TrainOptions],
    *,
    labels: Column | None,
    split: str | None,
    split_column: Column | None,
    threads: int,
    monitor: Monitor | None = None,
) -> pl.DataFrame:
    """The scores of a model for each of `variants`, and of the baselines. See `topickin.evaluate`."""
    monitor = monitor or Monitor()
    if split not in (None, *get_args(SplitName)):
        raise UsageError(f"`split` is one of {', '.join(get_args(SplitName))}, not {split!r}.")
    if split == "random" and split_column is not None:
        raise UsageError('`split_column` goes with `split="time"` or `split="last"`.')
    monitor.report("Reading")
    with each_note_once():
        documents = as_documents(data, reading)
        column, unlabelled = (None, reading) if labels is None else read_labels(documents, reading, labels)
        corpus, times = _read_with_times(documents, unlabelled, split_column)
    labelled = None if column is None else column.of_items(corpus.item_ids)
    split = cast(SplitName, split or ("time" if split_column is not None else _default_split(corpus)))
    _check_split(split, corpus, times)
    monitor.report("Splitting")
    trials = plan_trials(corpus, labelled, split, None if split == "random" else times, variants[0].seed)
    comparison = Comparison(variants, threads, monitor)
    return _frame([result for trial in trials for result in comparison.results(trial)])


def evaluate_models(
    data: Any, reading: ReadOptions, models: Mapping[str, View], *, seed: int = 0, monitor: Monitor
) -> pl.DataFrame:
    """The scores of saved models, by name, on later rows. The data is read as the last model's was.

    With two models the rows of the method `difference` are the second's score minus the first's, and that
    of nDCG has a `verdict`: better, level or worse.
    """
    if not 1 <= len(models) <= 2:
        raise UsageError("`model` takes one model, or two: the old one, then the new one.")
    for view in models.values():
        view.require_users("has no lists to score on later rows")
    monitor.report("Reading")
    later = read_histories(data, view.corpus, reading)
    monitor.report("Scoring")
    results = list(gate.score_models(models, later, seed))
    verdict = gate.verdict(results[-1].metrics[_DECIDING]) if len(models) == 2 else None
    decides = (pl.col("method") == gate.DIFFERENCE) & (pl.col("metric") == _DECIDING)
    return _frame(results).with_columns(verdict=pl.when(decides).then(pl.lit(verdict, pl.String)))


def _default_split(corpus: Corpus) -> SplitName:
    """A log is tested as it will be used: on what comes later."""
    if corpus.user_ids is None or (log := Interactions.of(corpus)).times is None or not np.ptp(log.times):
        return "random"
    if log.dated:
        note(
            'The log has times, so its latest fifth is the test. `split="random"` hides random rows instead.'
        )
        return "time"
    note('The log has an order, so the test is each last item. `split="random"` hides random rows instead.')
    return "last"


def _check_split(split: SplitName, corpus: Corpus, times: np.ndarray | None) -> None:
    if split == "last" and corpus.user_ids is None:
        raise UsageError('`split="last"` hides the last item of each user, so it needs a log.')
    if split != "random" and times is None:
        raise UsageError(f'`split="{split}"` needs a column of times. Name it with `split_column`.')
    if split == "time" and corpus.time_format == "order":
        raise UsageError(
            'Sequences have no common clock, so `split="time"` cannot cut them. Use `split="last"`.'
        )


def _read_with_times(
    data: Any, reading: ReadOptions, column: Column | None
) -> tuple[Corpus, np.ndarray | None]:
    """The corpus as `train` would read it, and each token's time in `column`, by default its own."""
    if column is None or column == reading.time:
        corpus = read_corpus(data, reading, cancel=False)
        return corpus, corpus.times
    if reading.time not in (None, "none"):
        refuse_pipes("A `split_column` other than `time`", data, reading.items, reading.words)
    dated = read_corpus(data, replace(reading, time=column), cancel=False)
    if reading.time is None and dated.user_ids is not None:
        return replace(dated, models_time=False), dated.times
    if reading.time in (None, "none"):
        return replace(dated, times=None, time_format=None), dated.times
    corpus = read_corpus(data, reading, cancel=False)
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
