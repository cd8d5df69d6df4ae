"""The columns that `where` and `max_per` can name: the item table's, and two that the log gives."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from topickin.data.interactions import Interactions
from topickin.errors import UsageError
from topickin.queries.view import View, derived

if TYPE_CHECKING:
    import polars as pl


@derived(16)
def matching_items(view: View, where: str) -> np.ndarray:
    """The mask of the items that meet a condition."""
    from topickin.data.where import matching_rows

    return matching_rows(_facts(view, "first_time" in where.lower()), where)


@derived(8)
def item_groups(view: View, column: str) -> np.ndarray:
    """Each item's value in a column, numbered from 0. It is -1 where the item has none."""
    facts = _facts(view, column.lower() == "first_time")
    headings = {heading.rpartition(".")[2].casefold(): heading for heading in facts.columns}
    heading = column if column in facts.columns else headings.get(column.casefold())
    if heading is None:
        raise UsageError(
            f"`max_per` names the column {column!r}, which the item table lacks.\n"
            f"Its columns: {', '.join(facts.columns)}. Give a table with `items` when training."
        )
    values = facts[heading].cast(str).replace("", None)
    return values.rank("dense").cast(int).fill_null(0).to_numpy() - 1


@derived(2)
def _facts(view: View, with_times: bool) -> pl.DataFrame:
    """A row for each item. A column of the item table hides one of the same name from the log."""
    import polars as pl

    stored, users = view.corpus.items.columns, view.trained.item_users
    table = view.corpus.item_ids.to_series("item").to_frame() if stored is None else pl.read_parquet(stored)
    from_log = [] if users is None else [pl.Series("users", users, pl.Int64)]
    if with_times and (times := _first_times(view)) is not None:
        from_log.append(times.alias("first_time"))
    taken = {heading.rpartition(".")[2].casefold() for heading in table.columns}
    return table.with_columns(column for column in from_log if column.name not in taken)


def _first_times(view: View) -> pl.Series | None:
    """The time of each item's first row: a date as `2015-01-31 08:00:00`, else the number as it was given."""
    import polars as pl

    if view.trained.item_users is None or view.trained.is_public:
        return None
    log, time_format = Interactions.of(view.corpus), view.corpus.time_format
    if log.times is None or not log.dated:
        return None
    first = np.full(log.item_count, np.nan)
    np.fmin.at(first, log.items, log.times)
    times = pl.Series(first, nan_to_null=True)
    if time_format in ("number", "year"):
        return times
    moments = (
        (times if time_format == "milliseconds" else times * 1000).cast(pl.Int64).cast(pl.Datetime("ms"))
    )
    return moments.dt.to_string("%Y-%m-%d %H:%M:%S").str.strip_suffix(" 00:00:00")
