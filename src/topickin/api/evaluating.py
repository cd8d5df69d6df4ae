"""`topickin.evaluate`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

from topickin.api.options import Format, Progress, Weighting, options_from, thread_count
from topickin.api.parameters import Column, Columns, Condition, Table, Words, public
from topickin.progress import Monitor, run_monitored

if TYPE_CHECKING:
    import polars as pl


@public
def evaluate(
    data: Any,
    *,
    labels: Column | None = None,
    split: Literal["random", "time"] = "random",
    split_column: Column | None = None,
    threads: int | None = None,
    progress: Progress | None = None,
    topics: int | Literal["auto"] | Iterable[int | Literal["auto"]] | None = None,
    alpha: float | None = None,
    beta: float | None = None,
    sweeps: int | None = None,
    chains: int | None = None,
    seed: int = 0,
    grid: int | None = None,
    weighting: Weighting | None = None,
    blend: bool = True,
    format: Format | None = None,
    vocab: Words | None = None,
    sep: str | None = None,
    encoding: str | None = None,
    header: bool | None = None,
    user: Column | None = None,
    item: Column | None = None,
    id: Column | None = None,
    name: Column | None = None,
    package: Column | None = None,
    text: Columns | None = None,
    tags: Columns | None = None,
    time: Column | None = None,
    weight: Column | None = None,
    items: Table = None,
    items_sep: str | None = None,
    items_encoding: str | None = None,
    items_header: bool | None = None,
    words: Table = None,
    where: Condition | None = None,
    min_users: int | None = None,
    tag_sep: str = "|",
    stop_words: Words | None = None,
    dictionary: Words | None = None,
    min_docs: int | None = None,
) -> "pl.DataFrame":
    """Split the data, train on one part, and score the model and some baselines on the other.

    The options that are not listed here are those of `train`.

    Args:
        labels: Score neighbours against this column of categories or tags. It is never modelled.
        split: Hold out random rows, or the latest.
        split_column: The times to split by. Default: those of `time`.
        topics: A number of topics, or several to compare.

    Returns:
        `task, metric, method, topics, value, low, high, better, cases`. `low` and `high` bound a 95%
        confidence interval.

    Example:
        >>> scores = topickin.evaluate("apps.tsv", text="description", topics=[4, 8], sweeps=30)
        >>> scores["metric"].unique(maintain_order=True).to_list()
        ['perplexity', 'npmi', 'diversity']
    """
    arguments = locals()
    from topickin.data.recipe import ReadOptions
    from topickin.lda.options import TrainOptions

    counts = list(topics) if isinstance(topics, Iterable) and not isinstance(topics, str) else [topics]
    variants = [options_from(arguments | {"topics": count}, TrainOptions) for count in counts or [None]]
    reading, cores = options_from(arguments, ReadOptions), thread_count(threads)

    def job(monitor: Monitor) -> "pl.DataFrame":
        from topickin.evaluation import run

        distinct = list(dict.fromkeys(variants))
        return run.evaluate(
            data,
            reading,
            distinct,
            labels=labels,
            split=split,
            split_column=split_column,
            threads=cores,
            watch=monitor,
        )

    return run_monitored(job, progress)
