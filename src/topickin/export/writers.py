"""A table, given in pieces, as a CSV, Hive or Parquet file."""

import codecs
from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

import polars as pl
from polars.io.plugins import register_io_source

Frames = Iterator[pl.DataFrame]

_FORMULA = r'^[\s"]*[-=+@＝＋－＠]|^[\t\r]'
_BREAKS = r"[\t-\r\x1c-\x1e\x85\u2028\u2029]"
_ROW_GROUP_CELLS = 2**21


def write_csv(frames: Frames, file: BinaryIO) -> None:
    """As Excel opens it. Without the byte-order mark it would garble Chinese."""
    file.write(codecs.BOM_UTF8)
    for number, frame in enumerate(frames):
        safe = frame.with_columns(without_formulas(pl.col(pl.String)).replace("", None))
        file.write(safe.write_csv(include_header=number == 0, line_terminator="\r\n").encode())


def write_hive(frames: Frames, file: BinaryIO) -> None:
    """Tab-delimited, with no header. Hive knows no quoting."""
    for frame in frames:
        flat = frame.with_columns(on_one_line(pl.col(pl.String)))
        file.write(flat.write_csv(include_header=False, separator="\t", quote_style="never").encode())


def write_parquet(frames: Frames, file: BinaryIO) -> None:
    first = next(frames)
    source = register_io_source(lambda *_: chain([first], frames), schema=first.schema)
    try:
        source.sink_parquet(file, row_group_size=_ROW_GROUP_CELLS // first.width)
    except pl.exceptions.ComputeError as error:  # how Polars reports a failed write
        raise OSError(str(error).partition("\n")[0]) from error


def without_formulas(text: pl.Expr) -> pl.Expr:
    """An apostrophe before whatever a spreadsheet would run. A negative number is left as it is."""
    runs = text.str.contains(_FORMULA) & ~text.str.contains(r"^-[0-9]+$")
    return pl.when(runs).then(text.str.replace("^", "'")).otherwise(text)


def on_one_line(text: pl.Expr) -> pl.Expr:
    """A space for each tab or line break."""
    return text.str.replace_all(_BREAKS, " ")
