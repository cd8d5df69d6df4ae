"""Rows of cells, from delimited text or a sheet: find the header, and turn the rows into columns.

A grid is a frame with each row's `line` number and its list of `fields`.
"""

import polars as pl

from topickin.errors import DataError
from topickin.io.headings import header_row, stands_out
from topickin.io.layout import Layout
from topickin.notes import counted, note

MAX_COLUMNS = 20_000


def read_header(sample: pl.DataFrame, name: str, layout: Layout) -> tuple[tuple[str, ...], int]:
    """The headings in a grid's first rows, empty if it has no header, and the first line that may be data."""
    lines, widths = sample["line"], sample["fields"].list.len().to_list()
    if max(widths) > MAX_COLUMNS:
        raise DataError(
            f"{name}, line {lines[widths.index(max(widths))]}: more than {MAX_COLUMNS:,} columns.\n"
            'Check the line breaks. For a document on each line, use `format="tokens"`.'
        )
    rows = short_cells(sample)
    at = None if layout.header is False else header_row(rows, layout.headings, is_log=layout.is_log)
    if layout.folder_headings is not None and at is None:  # parts cut by `split` have no header of their own
        shared = {*rows[0]} & {*layout.folder_headings} - {""}
        return (tuple(rows[0]), lines[0] + 1) if shared else (("",) * len(layout.folder_headings), 0)
    if at is None and layout.header:
        at = 0
    if at is None:
        if layout.header is None and (option := layout.option("header")) and stands_out(rows[0], rows[1:]):
            note(f"{name}: line {lines[0]} is read as data. If it is a header, add `{option}=True`.")
        usual_width = max(widths, key=widths.count)
        return ("",) * max(usual_width, min(max(widths), 2)), 0
    if at:
        note(f"{name}: skipped {counted(at, 'title row')} above the header on line {lines[at]}.")
    return tuple(rows[at]), lines[at] + 1


def short_cells(grid: pl.DataFrame) -> list[list[str]]:
    """The cells as lists, trimmed and cut to a length that any heading fits in."""
    return [[cell.strip()[:200] for cell in row] for row in grid["fields"].to_list()]


def without_blank_rows(grid: pl.DataFrame) -> pl.DataFrame:
    return grid.filter(pl.col("fields").list.join("").str.contains(r"\S"))


def as_columns(grid: pl.DataFrame, width: int) -> pl.DataFrame:
    """`line` and the columns "0", "1", ..., which are null where a row ends early."""
    fields = pl.col("fields").list
    return grid.select("line", *(fields.get(at, null_on_oob=True).alias(str(at)) for at in range(width)))
