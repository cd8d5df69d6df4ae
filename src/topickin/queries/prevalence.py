"""The query `prevalence`: the shares of topics or themes by a column's values, or by period."""

import io
from typing import NamedTuple, get_args

import numpy as np
import polars as pl

from topickin.data.arrays import pair_keys, starts_of
from topickin.data.id_map import IdMap
from topickin.data.interactions import Interactions
from topickin.data.sparse_rows import SparseRows
from topickin.data.top_k import row_shares
from topickin.errors import DataError, UsageError
from topickin.io.headings import is_usual, plain
from topickin.lda.options import checked
from topickin.queries.answer import Answer, Lookup, rounded
from topickin.queries.topic_labels import (
    counted_themes,
    theme_count,
    theme_names,
    topic_names,
    visible_themes,
)
from topickin.queries.topic_tables import visible_topics
from topickin.queries.view import View, derived
from topickin.storage.public import rare_items
from topickin.topics.edits import regrouped
from topickin.topics.groups import MOST_VALUES, Groups, Period, column_groups, column_times, time_groups
from topickin.topics.prevalence import group_shares

MAX_CELLS = 10_000_000
"""Groups times topics."""
TIME = "time"
"""As `by`, the times that the model was trained with, whatever their column was called."""


class _Sample(NamedTuple):
    """The documents of all groups. In a log, a document is one user's rows within one group."""

    labels: list[str]
    groups: np.ndarray
    """Each document's place in `labels`."""
    counts: SparseRows
    """Documents x topics."""


def prevalence(
    view: View, by: str, every: Period | None = None, themes: bool = False, min_users: int = 1
) -> Answer:
    """A row for each group and topic: the topic's share, its 95% interval, and the group's documents.

    Texts count alike, whatever their length. In a log every row counts, and `documents` are the group's
    users. A group with fewer than `min_users` of them is left out.
    """
    if not isinstance(by, str):
        raise UsageError(f"`by` is the name of a column, not {by!r}.")
    if every not in (None, *get_args(Period)):
        raise UsageError(f"`every` is one of {', '.join(get_args(Period))}, not {every!r}.")
    labels, groups, counts = _sample(view, by, every, checked("min_users", min_users))
    sizes = counts.row_sums()
    level, shown, names = "topic", visible_topics(view), topic_names(view)
    if themes:
        level, shown, names = "theme", visible_themes(view), theme_names(view)
        counts = regrouped(counts, counted_themes(view), theme_count(view))
    used, groups = np.unique(groups, return_inverse=True)
    if len(used) * counts.width > MAX_CELLS:
        raise UsageError(
            f"{len(used):,} groups of {counts.width:,} {level}s pass the limit of {MAX_CELLS:,} rows.\n"
            "Choose another `by`, a longer `every`, or `themes=True`."
        )
    shares = group_shares(counts, sizes, groups) if len(used) else [np.zeros((0, counts.width))] * 3
    topics = np.tile(shown, len(used))
    return Answer(
        {
            "group": Lookup(IdMap.of(labels), used.repeat(len(shown))),
            level: topics.astype(np.int64) + 1,
            "name": Lookup(IdMap.of(names), topics),
            **{
                heading: rounded(table[:, shown].ravel())
                for heading, table in zip(("share", "low", "high"), shares, strict=True)
            },
            "documents": np.bincount(groups).repeat(len(shown)),
        }
    )


def groupings(view: View) -> list[str]:
    """The values of `by` that are worth a chart: times, and columns whose values repeat."""
    if view.corpus.is_log and view.trained.is_public:
        return []
    columns = [
        name
        for name in item_columns(view).columns
        if is_time(view, name) or 1 < _values(view, name)[1].n_unique() <= _most_groups(view, name)
    ]
    has_times = view.corpus.times is not None and (
        _has_dated_rows(view) or _time_heading(view) not in columns
    )
    return [TIME] * has_times + [name for name in columns if not (has_times and name == TIME)]


def is_time(view: View, by: str) -> bool:
    """Whether the groups of `by` are periods."""
    return _means_model_times(view, by) or column_times(_values(view, _column_name(view, by))[1]) is not None


def _sample(view: View, by: str, every: Period | None, min_users: int) -> _Sample:
    corpus = view.corpus
    if corpus.is_log and view.trained.is_public:
        raise UsageError("prevalence counts the rows of the log, which a public model does not hold.")
    if _means_model_times(view, by):
        assert corpus.times is not None and corpus.time_format is not None
        if corpus.is_log or _has_dated_rows(view):
            log = _log(view)
            times = corpus.times if log.tokens is None else corpus.times[log.tokens]
            return _of_rows(
                view, np.arange(len(times)), time_groups(times, corpus.time_format, every), min_users
            )
        items = np.flatnonzero(corpus.lengths)
        return _of_items(
            view, items, time_groups(corpus.times[corpus.indptr[items]], corpus.time_format, every), min_users
        )
    items, values = _values(view, _column_name(view, by))
    labels, numbers = column_groups(values, every)
    if not labels:
        raise DataError(f"The column {by!r} has no values.")
    items, numbers = items[numbers >= 0], numbers[numbers >= 0]
    if not corpus.is_log:
        return _of_items(view, items, Groups(labels, numbers), min_users)
    memberships = starts_of(np.bincount(items, minlength=len(corpus.item_ids)))
    of_rows = SparseRows(memberships, numbers, np.ones(len(numbers), bool), len(labels)).take(
        _log(view).items
    )
    return _of_rows(view, of_rows.entry_rows(), Groups(labels, of_rows.columns), min_users)


def _of_items(view: View, items: np.ndarray, groups: Groups, min_users: int) -> _Sample:
    """Each of `items` is a document of its group, with the total 1. Empty and rare ones are left out."""
    filled = view.shown.item_counts.sizes[items] > 0
    if view.corpus.is_collective:
        filled &= ~rare_items(view.trained, min_users)[items]
    return _Sample(
        groups.labels, groups.numbers[filled], row_shares(view.shown.item_counts.take(items[filled]))
    )


def _of_rows(view: View, rows: np.ndarray, groups: Groups, min_users: int) -> _Sample:
    """Each of the log's `rows` counts in its group, under its topic in the last sample."""
    log, assignments = _log(view), view.shown.assignments
    assert assignments is not None
    keys = pair_keys(groups.numbers, log.users()[rows])
    order = keys.argsort(kind="stable")
    firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    topics = assignments[rows if log.tokens is None else log.tokens[rows]][order]
    counts = SparseRows.summed(np.r_[firsts, len(keys)], topics, None, view.trained.topics)
    numbers = groups.numbers[order[firsts]]
    common = np.flatnonzero(np.bincount(numbers)[numbers] >= min_users)
    return _Sample(groups.labels, numbers[common], counts.take(common))


@derived()
def _log(view: View) -> Interactions:
    return Interactions.of(view.corpus)


def _has_dated_rows(view: View) -> bool:
    """Whether the model's times are those of a log's rows, and not of its items."""
    return view.trained.item_users is not None and not view.trained.is_public and _log(view).times is not None


def _means_model_times(view: View, by: str) -> bool:
    if view.corpus.times is None:
        return False
    is_free = plain(by) not in map(plain, item_columns(view).columns)
    return (by == TIME and (is_free or _has_dated_rows(view))) or plain(by) == plain(
        _time_heading(view) or TIME
    )


def _time_heading(view: View) -> str | None:
    """The heading of the column that the model's times came from."""
    tables = view.corpus.recipe.data, view.corpus.recipe.items
    return next((table.headings[table.time] for table in tables if table and table.time is not None), None)


@derived()
def item_columns(view: View) -> pl.DataFrame:
    """The user's item table, with a row for each of the model's items."""
    columns = view.corpus.items.columns
    return pl.DataFrame() if columns is None else pl.read_parquet(io.BytesIO(columns))


def _column_name(view: View, by: str) -> str:
    columns = item_columns(view).columns
    for name in (name for name in (by, *columns) if name in columns and plain(name) == plain(by)):
        return name
    choices = [TIME] * (view.corpus.times is not None) + columns
    advice = f"It has: {', '.join(choices[:50])}." if choices else "Train it with `items` or `time`."
    raise UsageError(
        f"The model has no column {by!r} for `by`. It keeps times and the items' columns.\n{advice}"
    )


def _values(view: View, name: str) -> tuple[np.ndarray, pl.Series]:
    """A column's values, each with its item. An item has several where the column lists tags."""
    values, separator = item_columns(view)[name], _tag_separator(view, name)
    if values.dtype != pl.String or separator is None:
        return np.arange(len(values)), values
    lists = values.str.split(separator).alias("tag").to_frame().with_row_index()
    tags = lists.explode("tag", empty_as_null=True)
    tags = tags.with_columns(pl.col("tag").str.strip_chars()).unique(maintain_order=True)
    return tags["index"].to_numpy().astype(np.int64), tags["tag"].alias(name)


def _tag_separator(view: View, name: str) -> str | None:
    """What separates the tags of a column that was trained on as tags, or has a usual heading for them."""
    for modality in view.corpus.modalities:
        if modality.name == name and modality.text is not None:
            return modality.text.separator
    return "|" if is_usual(name, "word") else None


def _most_groups(view: View, name: str) -> int:
    """Ids and names never repeat, so they make no groups."""
    return min(MOST_VALUES, len(_values(view, name)[1]) // 2)
