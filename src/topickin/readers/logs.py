"""Read a log: rows of a user and an item, perhaps with a weight and a time."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from topickin.corpus.corpus import Clock
from topickin.corpus.labels import Labels
from topickin.errors import DataError, UsageError
from topickin.notes import counted, note
from topickin.readers.cells import MISSING, as_weights
from topickin.readers.columns import Coded, Gatherer
from topickin.readers.files import name_of
from topickin.readers.options import ReadOptions, flag
from topickin.readers.sources import Layout, open_tables
from topickin.readers.tables import Table


@dataclass(frozen=True, eq=False)
class Log:
    """The rows of a log in the order of the input."""

    users: Coded
    items: Coded
    values: np.ndarray | None = None
    times: np.ndarray | None = None
    clock: Clock | None = None

    def __len__(self) -> int:
        return len(self.users.numbers)

    def keep_items(self, wanted: np.ndarray) -> "Log":
        """The rows of the wanted items. Users who are left with none go too."""
        rows = wanted[self.items.numbers]
        values, times = (None if column is None else column[rows] for column in (self.values, self.times))
        return Log(self.users.keep(rows), self.items.keep(rows), values, times, self.clock)

    def users_per_item(self) -> np.ndarray:
        pairs = self.items.numbers.astype(np.int64) << 32 | self.users.numbers
        pairs.sort()
        distinct = pairs[np.concatenate([[True], pairs[1:] != pairs[:-1]])]
        return np.bincount(distinct >> 32, minlength=len(self.items.labels))


def read_log(data: Any, options: ReadOptions, clock: Clock | None = None, *, needs_time: bool = True) -> Log:
    """Read a whole log, or one part of a folder: labels are local to the call, and there may be no rows.

    Unless `needs_time`, a log that lacks the `--time` column is read without times.
    """
    named = (options.user, options.item, options.weight, options.time)
    tables = open_tables(
        data, Layout(options.sep, options.encoding, options.header, named=named, is_log=True)
    )
    rows = _gather(tables, options, needs_time)
    if not len(rows.places):
        nothing = Coded(Labels(), np.zeros(0, np.uint32))
        return Log(nothing, nothing)
    users, items = rows.ids("user"), rows.ids("item")
    values = rows.numbers("weight", np.float32) if "weight" in rows else None
    times, clock = rows.times(rows.coded("time"), clock) if "time" in rows else (None, None)
    if times is not None and len(times) != len(users.numbers):
        raise DataError(f"{name_of(data)}: only some of its parts have the column {options.time!r}.")
    return Log(users, items, values, times, clock)


def pair_columns(table: Table, chosen: dict[str, int], meanings: tuple[str, str]) -> dict[str, int]:
    """Add the two columns of ids to those `chosen`: by their usual headings, or else the first free ones."""
    columns = dict(chosen)
    for meaning in meanings:
        if meaning not in columns and (at := table.usual(meaning, columns.values())) is not None:
            columns[meaning] = at
    for meaning in meanings:
        if meaning not in columns:
            free = table.free(columns.values())
            if not free:
                raise DataError(
                    f"{table.name}: no column is left for the {meaning}; "
                    f"the table has {counted(len(table.headings), 'column')}.\n"
                    "If its separator is unusual, name it with --sep. For a table of texts, use --text."
                )
            columns[meaning] = free[0]
    if columns[meanings[0]] == columns[meanings[1]]:
        raise UsageError(f"{table.name}: the {meanings[0]} and the {meanings[1]} are the same column.")
    return columns


def _gather(tables: Iterable[Table], options: ReadOptions, needs_time: bool) -> Gatherer:
    rows = Gatherer(("user", "item"), MISSING)
    weightless = 0

    def weigh(table: Table, piece: pl.DataFrame) -> pl.DataFrame:
        nonlocal weightless
        if options.weight is None:
            return piece
        weights = as_weights(piece["weight"], lambda row: table.place(piece["line"][row])).astype(np.float32)
        weightless += int((weights == 0).sum())
        return piece.with_columns(weight=weights).filter(weights > 0)

    for table in tables:
        given = {name: getattr(options, name) for name in ("user", "item", "weight", "time")}
        if not needs_time and table.position(given["time"]) is None:
            del given["time"]
        chosen = {
            name: table.find(column, flag(name)) for name, column in given.items() if column is not None
        }
        rows.add(table, pair_columns(table, chosen, ("user", "item")), weigh)
    rows.report_skipped()
    if weightless:
        note(f"Skipped {counted(weightless, 'row')} of weight 0.")
    return rows
