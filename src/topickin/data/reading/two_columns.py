"""Small tables that people type by hand, of which two columns are read: seed words, and names of topics."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from topickin.errors import DataError, UsageError
from topickin.io.files import is_path
from topickin.io.layout import Layout
from topickin.io.sources import open_tables
from topickin.io.tables import Table


class Row(NamedTuple):
    place: str
    """The file and line, for messages."""
    heading: str | None
    """Which of the possible headings the first column has."""
    first: str
    second: str


def read_two_columns(
    source: Any, option: str, firsts: Sequence[str], seconds: Sequence[str]
) -> Iterator[Row]:
    """The rows that are not blank. A column is found by any of its headings, else by its place.

    `option` is the parameter that gave the table.
    """
    if not is_path(source) and not isinstance(source, dict) and not hasattr(source, "columns"):
        raise UsageError(f"`{option}` is a path, a DataFrame or a dict, not {type(source).__name__}.")
    for table in open_tables(source, Layout(prefix=None, named=(*firsts, *seconds))):
        (heading, first), (_, second) = _find(table, firsts), _find(table, seconds)
        free = table.free([at for at in (first, second) if at is not None])
        columns = [at if at is not None else free.pop(0) if free else None for at in (first, second)]
        if columns[0] is None or columns[1] is None:
            raise DataError(f"{table.name}: `{option}` needs two columns, {firsts[0]} and {seconds[0]}.")
        for piece in table.pieces({"first": columns[0], "second": columns[1]}):
            for line, left, right in piece.fill_null("").iter_rows():
                if left or right:
                    yield Row(table.place(line), heading, left, right)


def _find(table: Table, headings: Sequence[str]) -> tuple[str | None, int | None]:
    found = ((heading, table.position(heading)) for heading in headings)
    return next(((heading, at) for heading, at in found if at is not None), (None, None))
