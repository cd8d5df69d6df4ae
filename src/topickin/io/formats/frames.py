"""Tables with typed columns: Polars and pandas frames, and Parquet."""

import io
from pathlib import Path
from typing import Any

import polars as pl

from topickin.errors import UsageError
from topickin.io import files
from topickin.io.layout import Layout
from topickin.io.outputs import PathLike
from topickin.io.tables import Table, unreadable


def read_parquet(stream: files.Stream, path: PathLike, layout: Layout) -> Table:
    on_disk = Path(path).is_file() and isinstance(stream, io.BufferedReader)
    source = Path(path).absolute() if on_disk else stream.read()
    return frame_table(pl.scan_parquet(source, glob=False), files.name_of(path))


def as_frame(data: Any) -> pl.LazyFrame:
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return data.lazy()
    if isinstance(data, dict):
        return pl.LazyFrame(data, strict=False)
    if not hasattr(data, "iloc") or data.ndim != 2:
        raise UsageError(f"A table is a path or a Polars or pandas DataFrame, not {type(data).__name__}.")
    if any(data.index.names) and not set(data.index.names) & set(data.columns):
        data = data.reset_index()
    return pl.LazyFrame({str(heading): _from_pandas(column) for heading, column in data.items()})


def _from_pandas(column: Any) -> pl.Series:
    try:
        return pl.Series(column)
    except (ImportError, TypeError, ValueError, OverflowError):  # no pyarrow, or cells of mixed types
        cells = zip(column.tolist(), column.isna().tolist(), strict=True)
        return pl.Series([None if missing else str(cell) for cell, missing in cells], dtype=pl.String)


def frame_table(frame: pl.LazyFrame, name: str) -> Table:
    try:
        headings = tuple(frame.collect_schema())
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise unreadable(name, "a table", error) from None
    if not headings:
        raise files.no_rows(name)
    return Table(
        name, headings, frame.select(pl.nth(at).alias(str(at)) for at in range(len(headings))), "row"
    )
