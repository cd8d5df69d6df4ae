"""Read a log: rows of a user and an item, perhaps with a weight and a time."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from topickin.data.building import Tokens, build_corpus
from topickin.data.corpus import Modality, TimeFormat
from topickin.data.id_map import IdMap
from topickin.data.reading.columns import Coded, Gatherer
from topickin.data.reading.distributed import read_in_runs, united
from topickin.data.recipe import ReadOptions, TableRecipe
from topickin.data.scattered import Host, pieces_of, take
from topickin.data.vocabulary import users_per_item
from topickin.errors import DataError, UsageError
from topickin.io.cells import MISSING, as_weights
from topickin.io.files import name_of, no_rows
from topickin.io.sources import Layout, open_tables
from topickin.io.tables import Table
from topickin.notes import counted, note


@dataclass(frozen=True, eq=False)
class Log:
    """The rows of a log in the order of the input."""

    users: Coded
    items: Coded
    recipe: TableRecipe
    values: np.ndarray | None = None
    times: np.ndarray | None = None
    time_format: TimeFormat | None = None

    def __len__(self) -> int:
        return len(self.users.numbers)

    def keep_items(self, wanted: np.ndarray) -> "Log":
        """The rows of the wanted items. Users who are left with none go too."""
        rows = take(wanted, self.items.numbers)
        values, times = (
            column if column is None else take(column, rows) for column in (self.values, self.times)
        )
        return replace(
            self, users=self.users.keep(rows), items=self.items.keep(rows), values=values, times=times
        )

    def users_per_item(self) -> np.ndarray:
        items = Tokens(Modality("items", "items", self.items.labels), self.users.numbers, self.items.numbers)
        return users_per_item(build_corpus(self.users.labels, [items]))


def read_log(
    data: Any, options: ReadOptions, time_format: TimeFormat | None, host: Host | None, *, needs_time: bool
) -> Log:
    """Unless `needs_time`, a log that lacks the `time` column is read without times."""
    given = {name: getattr(options, name) for name in ("user", "item", "weight", "time")}
    layout = Layout(options.sep, options.encoding, options.header, named=tuple(given.values()), is_log=True)
    runs = read_in_runs(host, _read_run, data, layout, given, needs_time)
    if runs is None:
        raise no_rows(name_of(data))
    users, items, stamps = (united(take(runs, name)) for name in ("user", "item", "time"))
    values = None if options.weight is None else take(runs, "weight")
    recipe = replace(next(pieces_of(take(runs, "recipe"))), sep=options.sep, encoding=options.encoding)
    if not len(stamps.numbers):
        return Log(users, items, recipe, values)
    if len(stamps.numbers) != len(users.numbers):
        raise DataError(f"{name_of(data)}: only some of its parts have the column {options.time!r}.")
    return Log(users, items, recipe, values, *stamps.times(take(runs, "places"), time_format))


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
                    "If its separator is unusual, name it with `sep`. For a table of texts, use `text`."
                )
            columns[meaning] = free[0]
    if columns[meanings[0]] == columns[meanings[1]]:
        raise UsageError(f"{table.name}: the {meanings[0]} and the {meanings[1]} are the same column.")
    return columns


def _read_run(
    data: Any, parts: slice, layout: Layout, given: dict[str, Any], needs_time: bool
) -> dict[str, Any] | None:
    rows, recipe = _gather(open_tables(data, replace(layout, parts=parts)), given, needs_time)
    if not len(rows.places):
        return None
    return {
        "user": rows.ids("user"),
        "item": rows.ids("item"),
        "weight": rows.numbers("weight", np.float32) if "weight" in rows else None,
        "time": rows.coded("time") if "time" in rows else Coded(IdMap(), np.zeros(0, np.uint32)),
        "places": rows.places,
        "recipe": recipe,
    }


def _gather(tables: Iterable[Table], given: dict[str, Any], needs_time: bool) -> tuple[Gatherer, TableRecipe]:
    rows = Gatherer(("user", "item"), MISSING)
    weightless, recipe = 0, TableRecipe()

    def weigh(table: Table, piece: pl.DataFrame) -> pl.DataFrame:
        nonlocal weightless
        if given["weight"] is None:
            return piece
        weights = as_weights(piece["weight"], lambda row: table.place(piece["line"][row])).astype(np.float32)
        weightless += int((weights == 0).sum())
        return piece.with_columns(weight=weights).filter(weights > 0)

    for table in tables:
        wanted = {name: column for name, column in given.items() if column is not None}
        if not needs_time and table.position(given["time"]) is None:
            wanted.pop("time", None)
        chosen = {name: table.find(column, name) for name, column in wanted.items()}
        columns: dict[str, Any] = pair_columns(table, chosen, ("user", "item"))
        recipe = TableRecipe(headings=table.headings, **columns)
        rows.add(table, columns, weigh)
    rows.report_skipped()
    if weightless:
        note(f"Skipped {counted(weightless, 'row')} of weight 0.")
    return rows, recipe
