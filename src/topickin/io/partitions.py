"""Hive keeps a partition's columns in the names of its folders: `dt=2026-01-01/000000_0`."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import polars as pl

from topickin.io.headings import Column, plain
from topickin.io.outputs import PathLike
from topickin.io.tables import Table

_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


def with_partition(table: Table, path: PathLike, named: Iterable[Column | None]) -> Table:
    """The table with the partition's values that options ask for, as further columns.

    The others stay out: a folder `device=ios` must not be taken for the users of a log without a header.
    """
    folders = (unquote(folder).partition("=") for folder in Path(path).absolute().parent.parts)
    lacking = {plain(name) for name in named if isinstance(name, str) and table.position(name) is None}
    values = {key: value for key, equals, value in folders if equals and plain(key) in lacking}
    if not values:
        return table
    columns = {
        str(at): pl.lit("" if value == _NO_VALUE else value)
        for at, value in enumerate(values.values(), len(table.headings))
    }
    own = table.headings if any(table.headings) else [f"column_{at + 1}" for at in range(len(table.headings))]
    if isinstance(table.rows, pl.LazyFrame):
        return replace(table, headings=(*own, *values), rows=table.rows.with_columns(**columns))
    return replace(
        table, headings=(*own, *values), rows=(rows.with_columns(**columns) for rows in table.rows)
    )
