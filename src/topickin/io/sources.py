"""Open whatever holds a table: a file of any format, a folder of such files, or a frame.

All the parts of a folder come with one set of columns: those of the files, then the partitions, which Hive
keeps in the names of folders (`dt=2026-01-01/000000_0`).
"""

from collections.abc import Collection, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl

from topickin.errors import DataError
from topickin.io import files
from topickin.io.files import PathLike
from topickin.io.formats import read_table
from topickin.io.formats.delimited import split_text
from topickin.io.formats.frames import read_frame
from topickin.io.headings import plain
from topickin.io.layout import Layout
from topickin.io.tables import Table
from topickin.notes import collected_notes

__all__ = ["Layout", "first_table", "open_tables", "split_text"]

_NO_PARTITION_VALUE = "__HIVE_DEFAULT_PARTITION__"


def open_tables(data: Any, layout: Layout) -> Generator[Table, None, None]:
    """One table for each part that is not empty, all with the same headings. Read each before the next."""
    if not files.is_path(data):
        yield read_frame(data)
        return
    paths = files.parts_of(data)
    partitions = [_partition(path, data, layout) for path in paths]
    keys = list(dict.fromkeys(key for partition in partitions for key in partition))
    with collected_notes():  # the real reading will make them again
        first = _first_with_all_columns(paths, layout) if len(paths) > 1 else None
    for path, partition in list(zip(paths, partitions, strict=True))[layout.parts]:
        is_later = first is not None and (first.by_name or first.name != files.name_of(path))
        own = replace(layout, folder_headings=first.headings) if first and is_later else layout
        with files.opened(path) as stream:
            if (table := read_table(stream, path, own)) is not None:
                yield _aligned(table, first or table, {key: partition.get(key, "") for key in keys})


def first_table(data: Any, layout: Layout) -> Table | None:
    """The headings and the `sample` of an input that can be read again. None if it has no rows."""
    first = None
    with collected_notes(), closing(open_tables(data, replace(layout, parts=slice(None)))) as tables:
        for table in tables:
            first = table.without_rows()
            vars(first)["sample"] = table.sample
            if len(table.sample):  # Spark gives even an empty part a header
                break
    return first


def _first_with_all_columns(paths: Sequence[PathLike], layout: Layout) -> Table | None:
    """The first part's table, without rows. Where files list their columns, it has those of all parts."""
    first = None
    for path in paths:
        with files.opened(path) as stream:
            table = read_table(stream, path, layout)
        if table is not None:
            first = first or table.without_rows()
            if not first.by_name:
                break
            known = {*map(plain, first.headings)}
            added = [heading for heading in table.headings if plain(heading) not in known]
            if table.has_header and first.has_header:
                first = replace(first, headings=(*first.headings, *added))
    return first


def _partition(path: PathLike, data: PathLike, layout: Layout) -> dict[str, str]:
    """The values in the names of a part's folders. Those above the input count only if an option asks."""
    below = Path(path).relative_to(data).parent.parts if path is not data else ()
    named = {*map(plain, layout.headings)}
    values = {}
    for folder in Path(path).absolute().parent.parts:
        key, equals, value = map(unquote, folder.partition("="))
        if key and equals and (folder in below or plain(key) in named):
            values[key] = "" if value == _NO_PARTITION_VALUE else value
    return values


def _aligned(table: Table, first: Table, partition: dict[str, str]) -> Table:
    """A part with its columns in the order of the first part's, and then its partitions."""
    width = len(first.headings)
    constants = {key: value for key, value in partition.items() if first.position(key) is None}
    if table.headings == first.headings and not constants:
        return replace(table, stored_index=first.stored_index)
    sources = _positions(table, first)

    def rows(wanted: Collection[int], limit: int | None) -> Iterator[pl.DataFrame]:
        moved = {str(at): source for at in wanted if at < width and (source := sources[at]) is not None}
        fixed = {str(at): pl.lit(value) for at, value in enumerate(constants.values(), width) if at in wanted}
        for piece in table.rows(moved.values(), limit):
            own = {at: pl.col(str(source)) for at, source in moved.items() if str(source) in piece}
            yield piece.select("line", **own, **fixed)

    return replace(
        table,
        headings=(*first.headings, *constants),
        rows=rows,
        partitions=tuple(range(width, width + len(constants))),
        stored_index=first.stored_index,
    )


def _positions(table: Table, first: Table) -> Sequence[int | None]:
    """Where a part has each of the first part's columns: by name if both have a header."""
    if table.headings == first.headings or not (table.has_header and first.has_header):
        return range(len(first.headings))
    own = {plain(heading): at for at, heading in enumerate(table.headings)}
    if not (table.by_name and first.by_name) and own.keys() != {*map(plain, first.headings)}:
        raise DataError(
            f"{table.name} has the columns {', '.join(table.headings[:20])}, but {first.name} has "
            f"{', '.join(first.headings[:20])}.\nThe files of a folder must be parts of one table."
        )
    exact = {heading: at for at, heading in enumerate(table.headings)}
    return [exact.get(heading, own.get(plain(heading))) for heading in first.headings]
