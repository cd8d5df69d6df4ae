"""Open whatever holds a table: delimited text, Parquet, xlsx, JSON Lines, a folder of those, or a frame."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from topickin.errors import DataError, UsageError
from topickin.io import files
from topickin.io.delimited import UNAMBIGUOUS_SEPARATORS, Records, guess_separator, records_of
from topickin.io.files import Block
from topickin.io.headings import Column, header_row, is_usual, plain, stands_out
from topickin.io.json_records import read_json_array, read_json_lines
from topickin.io.outputs import PathLike
from topickin.io.partitions import with_partition
from topickin.io.sheets import read_sheet
from topickin.io.tables import Table, unreadable
from topickin.notes import counted, note

_SAMPLE_ROWS = 100
_COVER_ROWS = 10
_MOST_COLUMNS = 20_000
_SPELLED_SEPARATORS = {"\\t": "\t", "tab": "\t", "\\x01": "\x01", "\\001": "\x01", "\\u0001": "\x01"}


@dataclass(frozen=True)
class Layout:
    """What is known about a file before it is opened."""

    sep: str | None = None
    encoding: str | None = None
    header: bool | None = None
    prefix: str | None = "--"
    """How the three options above begin on the command line; None if they cannot be given."""
    named: tuple[Column | None, ...] = ()
    """The columns that options ask for. A row that holds one of these names is the header."""
    is_log: bool = False
    parts: slice = field(default_factory=lambda: slice(None))
    """Which of a folder's files are read."""

    @property
    def headings(self) -> list[str]:
        """The columns that options ask for by name."""
        return [column for column in self.named if isinstance(column, str) and not plain(column).isdecimal()]

    def option(self, name: str) -> str | None:
        return self.prefix and self.prefix + name


def open_tables(data: Any, layout: Layout) -> Iterator[Table]:
    """One table for each part that is not empty. Read each before asking for the next."""
    if not files.is_path(data):
        yield _frame_table(_as_frame(data), files.name_of(data))
        return
    for path in files.parts_of(data)[layout.parts]:
        with files.opened(path) as stream:
            table = _file_table(stream, path, layout)
            if table is not None:
                yield with_partition(table, path, layout.named)


def split_text(blocks: Iterator[Block], name: str, layout: Layout) -> Iterator[Records]:
    """The rows of a delimited file, from the first block that holds any."""
    first = next((block for block in blocks if not block.text.isspace()), None)
    if first is None:
        return iter(())
    separator = _SPELLED_SEPARATORS.get(layout.sep or "", layout.sep)
    if separator is None:
        top = first.text.lstrip().partition("\n")[0].strip('" ')
        one_column = not layout.is_log and (is_usual(top, "text") or top in layout.named)
        separator = "\t" if one_column else guess_separator(first.text, spaces=layout.is_log)
    return records_of(chain([first], blocks), separator, name)


def _file_table(stream: files.Stream, path: PathLike, layout: Layout) -> Table | None:
    name = files.name_of(path)
    with files.explaining(path):
        start = stream.peek(8)[:8]
        if start.startswith(b"PAR1\x15"):
            on_disk = Path(path).is_file() and isinstance(stream, io.BufferedReader)
            source = Path(path).absolute() if on_disk else stream.read()
            return _frame_table(pl.scan_parquet(source, glob=False), name)
        if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            return _sheet_table(stream.read(), path, layout)
    blocks = files.blocks_of(stream, path, layout.encoding, layout.option("encoding"))
    first = next(blocks, None)
    if first is None:
        return None
    blocks = chain([first], blocks)
    if layout.sep is None and (json := re.match(r'\s*(\[\s*)?\{\s*"', first.text)):
        return _frame_table((read_json_array if json[1] else read_json_lines)(blocks, name).lazy(), name)
    return _delimited_table(split_text(blocks, name, layout), name, layout)


def _delimited_table(records: Iterator[Records], name: str, layout: Layout) -> Table | None:
    read: list[Records] = []
    sample = pl.DataFrame(schema={"line": pl.UInt32, "fields": pl.List(pl.String)})
    while len(sample) < _SAMPLE_ROWS and len(read) < 4 and (block := next(records, None)):
        read.append(block)
        sample = pl.concat([sample, _not_blank(block.fields()).head(_SAMPLE_ROWS)])
    if sample.is_empty():
        return _delimited_table(records, name, layout) if len(read) == 4 else None
    headings, first_line = _read_head(sample, name, layout)
    # A comma too many may shift the columns of a log. A tab too many only adds one.
    longer = layout.is_log and read[0].separator in UNAMBIGUOUS_SEPARATORS

    def pieces() -> Iterator[pl.DataFrame]:
        mind_short_rows = not layout.is_log  # a line break inside an unquoted text leaves two short rows
        for block in chain(read, records):
            columns = block.full_columns(len(headings))
            if columns is None:
                rows = _not_blank(block.fields()).filter(pl.col("line") >= first_line)
                _check_widths(rows, len(headings), name, layout, longer=longer)
                short = rows.filter(pl.col("fields").list.len() < len(headings))["line"]
                if mind_short_rows and len(short):
                    note(f"{name}, line {short[0]}: the row ends early. Missing fields are read as empty.")
                    mind_short_rows = False
                columns = _spread(rows, len(headings) + longer)
            yield columns if block.line >= first_line else columns.filter(pl.col("line") >= first_line)

    return Table(name, headings, pieces())


def _read_head(sample: pl.DataFrame, name: str, layout: Layout) -> tuple[tuple[str, ...], int]:
    """The headings, and the first line that may hold data."""
    lines, widths = sample["line"], sample["fields"].list.len().to_list()
    if max(widths) > _MOST_COLUMNS:
        raise DataError(
            f"{name}, line {lines[widths.index(max(widths))]}: more than {_MOST_COLUMNS:,} columns.\n"
            "Check the line breaks. For a document on each line, use --format tokens."
        )
    rows = _cells(sample)
    at = None if layout.header is False else header_row(rows, layout.headings, is_log=layout.is_log)
    if at is None and layout.header:
        at = 0
    if at is None:
        if layout.header is None and layout.prefix and stands_out(rows[0], rows[1:]):
            note(
                f"{name}: line {lines[0]} is read as data. If it is a header, add {layout.option('header')}."
            )
        return ("",) * max(max(widths, key=widths.count), min(max(widths), 2)), 0
    if at:
        note(f"{name}: skipped {counted(at, 'title row')} above the header on line {lines[at]}.")
    return tuple(rows[at]), lines[at] + 1


def _cells(sample: pl.DataFrame) -> list[list[str]]:
    return [[cell.strip()[:200] for cell in row] for row in sample["fields"].to_list()]


def _check_widths(rows: pl.DataFrame, width: int, name: str, layout: Layout, *, longer: bool) -> None:
    """A row may leave out its last fields, but not all save one, and may add only empty ones."""
    fields = pl.col("fields").list
    wrong = fields.len() < min(width, 2)
    if not longer:
        wrong |= fields.slice(width).list.join("").str.strip_chars() != ""
    for line, cells in rows.filter(wrong).head(1).iter_rows():
        remedy = "Remove or mend that line"
        if len(cells) > width:
            remedy = "Put quotes around a field that holds the separator"
        if layout.prefix:
            remedy += f", or name the right separator with {layout.option('sep')}"
        raise DataError(
            f"{name}, line {line}: {counted(len(cells), 'field')} where {width} are expected; "
            f"it begins {cells[0][:50]!r}.\n{remedy}."
        )


def _not_blank(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.filter(pl.col("fields").list.join("").str.contains(r"\S"))


def _spread(rows: pl.DataFrame, width: int) -> pl.DataFrame:
    fields = pl.col("fields").list
    return rows.select("line", *(fields.get(at, null_on_oob=True).alias(str(at)) for at in range(width)))


def _sheet_table(workbook: bytes, path: PathLike, layout: Layout) -> Table | None:
    def fit(sheet: pl.DataFrame) -> int:
        """A cover is short and has no header. Of two tables, a log has users and an item table has none."""
        rows = _cells(sheet.head(_SAMPLE_ROWS))
        at = header_row(rows, layout.headings, is_log=layout.is_log)
        header = rows[at] if at is not None and at + 1 < len(rows) else []
        asked = {*map(plain, header)} & {*map(plain, layout.headings)}
        is_log = any(is_usual(heading, "user") and not plain(heading).endswith("s") for heading in header)
        size = _COVER_ROWS + 1 if header else min(len(rows), _COVER_ROWS + 1)
        return 1000 * len(asked) + size + (is_log if layout.is_log else -is_log)

    name = files.name_of(path)
    rows = read_sheet(workbook, name, files.file_and_sheet(path)[1], fit)
    if rows is None:
        return None
    headings, first_line = _read_head(rows.head(_SAMPLE_ROWS), name, layout)
    return Table(name, headings, [_spread(rows.filter(pl.col("line") >= first_line), len(headings))], "row")


def _as_frame(data: Any) -> pl.LazyFrame:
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


def _frame_table(frame: pl.LazyFrame, name: str) -> Table:
    try:
        headings = tuple(frame.collect_schema())
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise unreadable(name, "a table", error) from None
    if not headings:
        raise files.no_rows(name)
    return Table(
        name, headings, frame.select(pl.nth(at).alias(str(at)) for at in range(len(headings))), "row"
    )
