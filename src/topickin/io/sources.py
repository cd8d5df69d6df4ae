"""Open whatever holds a table: a file of any format, a folder of such files, or a frame."""

from collections.abc import Iterator
from typing import Any

from topickin.io import files
from topickin.io.formats import read_table
from topickin.io.formats.delimited import split_text
from topickin.io.formats.frames import as_frame, frame_table
from topickin.io.layout import Layout
from topickin.io.partitions import with_partition
from topickin.io.tables import Table

__all__ = ["Layout", "open_tables", "split_text"]


def open_tables(data: Any, layout: Layout) -> Iterator[Table]:
    """One table for each part that is not empty. Read each before asking for the next."""
    if not files.is_path(data):
        yield frame_table(as_frame(data), files.name_of(data))
        return
    for path in files.parts_of(data)[layout.parts]:
        with files.opened(path) as stream:
            table = read_table(stream, path, layout)
            if table is not None:
                yield with_partition(table, path, layout.named)
