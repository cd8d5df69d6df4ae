"""`topickin.evaluate`."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from topickin.api.options import split_options, thread_count
from topickin.io.headings import Column
from topickin.progress import Step, Watch, run_watched

if TYPE_CHECKING:
    import polars as pl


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
    cores = thread_count(threads)

    def job(watch: Watch) -> pl.DataFrame:
        from topickin.evaluation import run

        return run.evaluate(
            data,
            reading,
            variants,
            labels=labels,
            split=split,
            split_column=split_column,
            threads=cores,
            watch=watch,
        )

    return run_watched(job, progress)
