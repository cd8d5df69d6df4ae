"""`topickin.evaluate`."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any, Literal

from topickin.api.options import Format, Progress, Weighting, options_from, read_options, thread_count
from topickin.api.parameters import Column, Columns, Condition, Path, Table, Words, public
from topickin.errors import UsageError
from topickin.model import Model, as_model
from topickin.progress import Monitor, run_monitored

if TYPE_CHECKING:
    import polars as pl

    from topickin.queries.view import View


@public
def evaluate(
    data: Any,
    *,
    model: Annotated[Path | Model | Iterable[Path | Model], "MODEL"] | None = None,
    labels: Column | None = None,
    split: Literal["random", "time", "last"] | None = None,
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
    seeds: Table = None,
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
    time_format: str | None = None,
    weight: Column | None = None,
    items: Table = None,
    items_sep: str | None = None,
    items_encoding: str | None = None,
    items_header: bool | None = None,
    words: Table = None,
    rows: Condition | None = None,
    where: Condition | None = None,
    min_users: int | None = None,
    tag_sep: str = "|",
    stop_words: Words | None = None,
    dictionary: Words | None = None,
    stem: bool = True,
    min_docs: int | None = None,
    max_docs: float | None = None,
) -> "pl.DataFrame":
    """Split the data, train on one part, and score the model and some baselines on the other.

    The options that are not listed here are those of `train`.

    Args:
        model: Score this saved model on the data, which must be later rows, with no training. Give two,
            the old one first, to learn whether the new one is clearly worse.
        labels: Score neighbours against this column of categories or tags. It is never modelled.
        split: Hide random rows, the latest fifth, or each user's last item. Default: time where a log has
            times, last where it has only an order, else random.
        split_column: The times to split by. Default: those of `time`.
        topics: A number of topics, or several to compare.

    Returns:
        `task, metric, method, topics, value, low, high, better, cases`. `low` and `high` bound a 95%
        confidence interval. With two models, `verdict` is "better", "level" or "worse" in one row.

    Example:
        >>> scores = topickin.evaluate("apps.tsv", text="description", topics=[4, 8], sweeps=30)
        >>> scores["metric"].unique(maintain_order=True).to_list()
        ['perplexity', 'npmi', 'diversity']
    """
    arguments = locals()
    from topickin.lda.options import TrainOptions

    counts = list(topics) if isinstance(topics, Iterable) and not isinstance(topics, str) else [topics]
    variants = [options_from(arguments | {"topics": count}, TrainOptions) for count in counts or [None]]
    cores = thread_count(threads)
    reading = read_options(arguments, cores)
    if model is not None:
        unchanged = options_from({"seed": seed}, TrainOptions)
        if variants != [unchanged] or any(each is not None for each in (labels, split, split_column)):
            raise UsageError("With `model` nothing is split or trained, so leave out the options for that.")

    def job(monitor: Monitor) -> "pl.DataFrame":
        from topickin.evaluation import run

        if model is not None:
            return run.evaluate_models(data, reading, _views_of(model, cores), seed=seed, monitor=monitor)
        distinct = list(dict.fromkeys(variants))
        return run.evaluate(
            data,
            reading,
            distinct,
            labels=labels,
            split=split,
            split_column=split_column,
            threads=cores,
            monitor=monitor,
        )

    return run_monitored(job, progress)


def _views_of(models: Any, threads: int) -> dict[str, "View"]:
    """The models by the names that the column `method` shows."""
    given = [models] if isinstance(models, str | os.PathLike | Model) else list(models)
    if not 1 <= len(given) <= 2:
        raise UsageError("`model` takes one model, or two: the old one, then the new one.")
    names = [str(each) for each in given if not isinstance(each, Model)]
    if len(set(names)) < len(given):
        names = ["old", "new"] if len(given) == 2 else ["topickin"]
    views = (as_model(each, threads).view for each in given)
    return dict(zip(names, views, strict=True))
