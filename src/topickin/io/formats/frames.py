"""Tables with typed columns: Polars and pandas frames, Parquet, ORC and Arrow."""

import io
import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import polars as pl

from topickin.errors import DataError, UsageError
from topickin.io import files
from topickin.io.arrays import flattened
from topickin.io.files import PathLike
from topickin.io.layout import Layout
from topickin.io.tables import PIECE_ROWS, Table, unreadable


def read_parquet(stream: files.Stream, path: PathLike, layout: Layout) -> Table:
    name, source = files.name_of(path), _path_or_bytes(stream, path)
    with _reading(name, "Parquet"):
        pandas = pl.read_parquet_metadata(stream if isinstance(source, Path) else source)
    index = None
    with suppress(ValueError, LookupError, TypeError):
        index = json.loads(pandas["pandas"])["index_columns"][0]
    return frame_table(pl.scan_parquet(source, glob=False), name, index)


def read_arrow(stream: files.Stream, path: PathLike, layout: Layout) -> Table:
    return frame_table(pl.scan_ipc(files.read_whole(stream, path)), files.name_of(path))


def read_orc(stream: files.Stream, path: PathLike, layout: Layout) -> Table | None:
    name = files.name_of(path)
    try:
        from pyarrow import ArrowException, orc  # type: ignore[import-untyped]
    except ImportError:
        raise DataError(f"{name}: this is ORC, which needs an extra: pip install 'topickin[orc]'") from None
    with _reading(name, "ORC", ArrowException):
        file = orc.ORCFile(files.seekable(stream, path))
        headings = tuple(file.schema.names)

    def rows(wanted: Collection[int], limit: int | None) -> Iterator[pl.DataFrame]:
        chosen, line = {headings[at]: str(at) for at in wanted if at < len(headings)}, 1
        for stripe in range(file.nstripes):
            with _reading(name, "ORC", ArrowException):
                frame = pl.DataFrame(file.read_stripe(stripe, list(chosen) or None))
            columns = {at: frame[heading] for heading, at in chosen.items()}
            lines = pl.int_range(line, line := line + len(frame), dtype=pl.UInt32, eager=True)
            yield from pl.DataFrame({"line": lines} | columns).iter_slices(PIECE_ROWS)

    return Table(name, headings, rows, "row", by_name=True) if file.nrows else None


def read_frame(data: Any) -> Table:
    """A Polars or pandas frame, or a dict of columns."""
    name = files.name_of(data)
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return frame_table(data.lazy(), name)
    if isinstance(data, dict):
        return frame_table(pl.LazyFrame(data, strict=False), name)
    if not hasattr(data, "iloc") or data.ndim != 2:
        raise UsageError(f"A table is a path or a Polars or pandas DataFrame, not {type(data).__name__}.")
    index = None
    if any(data.index.names) and not set(data.index.names) & set(data.columns):
        data = data.reset_index()
        index = str(data.columns[0])
    columns = {str(heading): _from_pandas(column) for heading, column in data.items()}
    return frame_table(pl.LazyFrame(columns), name, index)


def frame_table(frame: pl.LazyFrame, name: str, index: str | None = None) -> Table:
    """`index` is the heading of the column that was a pandas index."""
    with _reading(name, "a table"):
        headings = tuple(frame.collect_schema())
    if not headings:
        raise files.no_rows(name)

    def rows(wanted: Collection[int], limit: int | None) -> Iterator[pl.DataFrame]:
        chosen = [at for at in wanted if at < len(headings)] or [0]
        columns = frame.select(pl.nth(at).alias(str(at)) for at in chosen).with_row_index("line", 1)
        with _reading(name, "a table"):
            if limit is None:
                yield from columns.collect_batches(chunk_size=PIECE_ROWS)
            else:
                yield columns.head(limit).collect()

    stored_index = headings.index(index) if index in headings else None
    return Table(name, headings, rows, "row", stored_index=stored_index, by_name=True)


def _path_or_bytes(stream: files.Stream, path: PathLike) -> Path | bytes:
    """Polars reads a plain file on disk itself, and then only the columns that are used."""
    is_on_disk = isinstance(stream.raw, io.FileIO) and path != "-" and Path(path).is_file()
    return Path(path).absolute() if is_on_disk else files.read_whole(stream, path)


def _from_pandas(column: Any) -> pl.Series:
    try:
        return pl.Series(column)
    except (ImportError, TypeError, ValueError, OverflowError):  # no pyarrow, or cells of mixed types
        cells = zip(column.tolist(), column.isna().tolist(), strict=True)
        return pl.Series([None if missing else flattened(cell) for cell, missing in cells], dtype=pl.String)


@contextmanager
def _reading(name: str, form: str, *faults: type[Exception]) -> Iterator[None]:
    caught: tuple[type[BaseException], ...] = (
        pl.exceptions.PolarsError,
        pl.exceptions.PanicException,
        OSError,
        *faults,
    )
    try:
        yield
    except caught as error:
        raise unreadable(name, form, error) from None
