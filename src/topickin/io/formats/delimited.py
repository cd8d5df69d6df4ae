"""Delimited text: TSV, CSV, Hive's text files and the like."""

import re
from collections.abc import Collection, Iterator
from itertools import chain

import polars as pl

from topickin.errors import DataError
from topickin.io import files
from topickin.io.files import PathLike, TextBlock
from topickin.io.formats.fields import UNAMBIGUOUS_SEPARATORS, Records, guess_separator, records_of
from topickin.io.grid import as_columns, read_header, without_blank_rows
from topickin.io.headings import is_usual
from topickin.io.layout import Layout
from topickin.io.tables import SAMPLE_ROWS, Table
from topickin.notes import counted, note

_BEELINE = rb'(?:[^\n"\t\x01]*\n){0,40}?\+-[-+]*\+\r?\n\|'  # its log may come first
_SPELLED_SEPARATORS = {"\\t": "\t", "tab": "\t", "\\x01": "\x01", "\\001": "\x01", "\\u0001": "\x01"}


def read_delimited(stream: files.Stream, path: PathLike, layout: Layout) -> Table | None:
    name = files.name_of(path)
    if re.match(_BEELINE, stream.peek(4096)):
        raise DataError(
            f"{name}: this is a table drawn for the screen, as by beeline or Spark's show().\n"
            "Export it again with beeline --outputformat=tsv2."
        )
    return _delimited_table(split_text(layout.blocks(stream, path), name, layout), name, layout)


def split_text(blocks: Iterator[TextBlock], name: str, layout: Layout) -> Iterator[Records]:
    """The rows of a delimited file, from the first block that holds any."""
    first = next((block for block in blocks if not block.text.isspace()), None)
    if first is None:
        return iter(())
    top = first.text.lstrip().partition("\n")[0].strip('" ')
    separator, earlier = (_SPELLED_SEPARATORS.get(sep or "", sep) for sep in (layout.sep, layout.earlier_sep))
    if separator is None and earlier and earlier in top:
        separator = earlier
    if separator is None:
        one_column = not layout.is_log and (is_usual(top, "text") or top in layout.named)
        separator = "\t" if one_column else guess_separator(first.text, spaces=layout.is_log)
    if layout.literal and separator == "\t":
        return (Records(line, text.replace("\t", "\0"), "\t") for line, text in chain([first], blocks))
    return records_of(chain([first], blocks), separator, name)


def _delimited_table(records: Iterator[Records], name: str, layout: Layout) -> Table | None:
    read: list[Records] = []
    sample = pl.DataFrame(schema={"line": pl.UInt32, "fields": pl.List(pl.String)})
    while len(sample) < SAMPLE_ROWS and len(read) < 4 and (block := next(records, None)):
        read.append(block)
        sample = pl.concat([sample, without_blank_rows(block.fields()).head(SAMPLE_ROWS)])
    if sample.is_empty():
        return _delimited_table(records, name, layout) if len(read) == 4 else None
    headings, first_line = read_header(sample, name, layout)
    # A comma too many may shift the columns of a log. A tab too many only adds one.
    longer = layout.is_log and read[0].separator in UNAMBIGUOUS_SEPARATORS

    def pieces(wanted: Collection[int], limit: int | None) -> Iterator[pl.DataFrame]:
        if limit is not None:
            yield as_columns(sample.filter(pl.col("line") >= first_line), len(headings))
            return
        mind_short_rows = not layout.is_log  # a line break inside an unquoted text leaves two short rows
        for block in chain(read, records):
            columns = block.full_columns(len(headings))
            if columns is None:
                rows = without_blank_rows(block.fields()).filter(pl.col("line") >= first_line)
                _check_widths(rows, len(headings), name, layout, longer=longer)
                short = rows.filter(pl.col("fields").list.len() < len(headings))["line"]
                if mind_short_rows and len(short):
                    note(f"{name}, line {short[0]}: the row ends early. Missing fields are read as empty.")
                    mind_short_rows = False
                columns = as_columns(rows, len(headings) + longer)
            yield columns if block.line >= first_line else columns.filter(pl.col("line") >= first_line)

    return Table(name, headings, pieces, is_literal=layout.literal and read[0].separator == "\t")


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
        if option := layout.option("sep"):
            remedy += f", or name the right separator with `{option}`"
        if layout.is_log and layout.prefix == "" and len(cells) > width:
            remedy += '. If a line is a user and all their items, use `format="sequences"`'
        raise DataError(
            f"{name}, line {line}: {counted(len(cells), 'field')} where {width} are expected; "
            f"it begins {cells[0][:50]!r}.\n{remedy}."
        )
