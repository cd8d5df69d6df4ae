"""A table with one row for each item: its id, name, package, texts and any other columns."""

import io
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from topickin.data.corpus import ItemTable, TimeFormat
from topickin.data.id_map import IdMap
from topickin.data.recipe import TableRecipe
from topickin.data.scattered import by_pieces, first_positions, within
from topickin.data.times import parse_times
from topickin.data.where import matching_rows
from topickin.errors import DataError
from topickin.io.cells import NULLS, Locate, as_weights, typed
from topickin.io.headings import Column, is_usual
from topickin.io.tables import Places, Table
from topickin.notes import counted, note

_NAME_FROM_TEXT = 60
ROW = "\0row"  # each row's position in the input; no heading holds a NUL


@dataclass(frozen=True, eq=False)
class Catalogue:
    """The user's table as text, and what its columns mean."""

    table: Table
    cells: pl.DataFrame
    places: Places
    id: str
    name: str | None = None
    package: str | None = None
    texts: dict[str, bool] = field(default_factory=dict)
    """The columns to model, and whether each holds tags."""
    recipe: TableRecipe = field(default_factory=TableRecipe)
    whole: Any = None
    """The table, scattered, if the workers of a cluster read it. Its texts may be `abridged` in `cells`."""

    @cached_property
    def ids(self) -> IdMap:
        return IdMap.from_series(self.cells[self.id])

    def text(self, column: str) -> pl.Series:
        """A modelled column in full."""
        if self.whole is None:
            return self.cells[column]
        return _kept_texts(self.whole, first_positions(self.whole), self.cells[ROW].to_numpy(), column)

    def keep(self, rows: np.ndarray | pl.Series) -> "Catalogue":
        return replace(self, cells=self.cells.filter(rows))

    def where(self, expression: str) -> "Catalogue":
        kept = matching_rows(self._typed(self.cells.drop(ROW)), expression)
        if not kept.any():
            raise DataError(
                f"`where` leaves nothing: no row of {self.table.name} has {expression}. Loosen it."
            )
        return self.keep(kept)

    def times_of(
        self, ids: IdMap, column: Column, time_format: TimeFormat | None
    ) -> tuple[np.ndarray, TimeFormat]:
        return parse_times(*self._needed(ids, column, "`time`"), time_format)

    def weights_of(self, ids: IdMap, column: Column) -> np.ndarray:
        return as_weights(*self._needed(ids, column, "`weight`")).astype(np.float32)

    def without_weightless(self, column: Column) -> "Catalogue":
        kept = self.weights_of(self.ids, column) > 0
        if not kept.any():
            raise DataError(f"{self.table.name}: every row has the weight 0. Check the column of `weight`.")
        if not kept.all():
            note(f"Skipped {counted(int((~kept).sum()), 'row')} of weight 0.")
        return self.keep(kept)

    def rows_of(self, ids: IdMap) -> pl.DataFrame:
        """The row of each item; one that the table lacks has only its id."""
        if ids == self.ids:
            return self.cells
        rows = pl.Series(self.ids.positions(ids)).replace(-1, None)
        return self.cells.select(pl.all().gather(rows)).with_columns(ids.to_series(self.id)).fill_null("")

    def item_table(self, ids: IdMap) -> ItemTable:
        rows = self.rows_of(ids)
        columns = io.BytesIO()
        self._typed(rows.drop(ROW, *self.texts.keys() - {self.id})).write_parquet(columns)
        return ItemTable(self._labels(rows, self.name), self._labels(rows, self.package), columns.getvalue())

    def _needed(self, ids: IdMap, column: Column, option: str) -> tuple[pl.Series, Locate]:
        """A column of which each of `ids` must have a value, and where each value is."""
        at, rows = self.table.find(column, option), self.ids.positions(ids)
        for absent in np.flatnonzero(rows < 0)[:1]:
            raise DataError(
                f"{self.table.name} has no row for the item {ids[absent]!r}, and so nothing for {option}.\n"
                'Add its row, or keep only the listed items with `where="true"`.'
            )
        return self.cells[column_names(self.table)[at]].gather(rows), lambda item: self.locate(rows[item])

    def _labels(self, rows: pl.DataFrame, column: str | None) -> IdMap | None:
        if column is None:
            return None
        cells = _one_line(rows[column].replace(list(NULLS), ""))
        opening_only = column in self.texts and not is_usual(column, "name")
        return IdMap.from_series(cells.str.head(_NAME_FROM_TEXT) if opening_only else cells)

    def _typed(self, rows: pl.DataFrame) -> pl.DataFrame:
        return pl.DataFrame([c if c.name == self.id or c.name in self.texts else typed(c) for c in rows])

    def locate(self, row: int) -> str:
        return self.places(self.cells[ROW][int(row)])


def column_names(table: Table) -> list[str]:
    """The headings, with `column_3` and the like for those that are empty or repeated."""
    names: dict[str, None] = {}
    for at, heading in enumerate(table.headings, 1):
        name = heading.replace("\0", "") or f"column_{at}"
        while name in names or (name.startswith("^") and name.endswith("$")) or name == "*":
            name += f"_{at}"  # Polars would take the last two for patterns
        names[name] = None
    return list(names)


def abridged(text: pl.Expr) -> pl.Expr:
    """What a catalogue needs of a long text: its opening as a name, and a hash to tell it from others."""
    line = _one_line(text)
    short = line.str.head(_NAME_FROM_TEXT) + text.hash().cast(pl.String)
    return pl.when(line.str.len_chars() > _NAME_FROM_TEXT).then(short).otherwise(text).name.keep()


def _one_line(text: Any) -> Any:
    return text.str.replace_all(r"\s*[\t\n\r]\s*", " ")


@by_pieces()
def _kept_texts(cells: pl.DataFrame, first_row: int, rows: np.ndarray, column: str) -> pl.Series:
    return cells[column].gather(within(rows, first_row, len(cells))).replace(list(NULLS), "")
