"""A table with one row for each item: its id, name, package, texts and any other columns."""

import io
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from topickin.data.corpus import Corpus, ItemTable, TimeFormat
from topickin.data.excerpts import excerpts
from topickin.data.id_map import IdMap
from topickin.data.reading.log_times import pattern_for
from topickin.data.recipe import TableRecipe
from topickin.data.scattered import by_pieces, first_positions, within
from topickin.data.times import parse_times
from topickin.data.where import matching_rows
from topickin.errors import DataError
from topickin.io.cells import NULLS, Locate, as_weights, typed
from topickin.io.headings import is_usual
from topickin.io.tables import Places, Table
from topickin.notes import counted, note

_NAME_FROM_TEXT = 60
ROW = "\0row"  # each row's position in the input; no heading holds a NUL


@dataclass(frozen=True, eq=False)
class Catalogue:
    """The user's table as text, and what its columns mean."""

    table: Table
    recipe: TableRecipe
    id: str
    """The name in `cells` of the column of ids. `name` and `package` are such names too."""
    name: str | None
    package: str | None
    texts: dict[str, bool]
    """The columns to model, and whether each holds tags."""
    cells: pl.DataFrame = field(default_factory=pl.DataFrame)
    places: Places = field(default_factory=Places)
    whole: Any = None
    """The table, scattered, if the workers of a cluster read it. Its texts may be `abridged` in `cells`."""

    @classmethod
    def of(cls, table: Table, recipe: TableRecipe) -> "Catalogue":
        """A catalogue that has no rows yet."""
        names = column_names(table)
        key, name, package = (
            None if at is None else names[at] for at in (recipe.id, recipe.name, recipe.package)
        )
        texts = {names[at]: False for at in recipe.text} | {names[at]: True for at in recipe.tags}
        return cls(table, recipe, key or "", name, package, texts)

    @cached_property
    def ids(self) -> IdMap:
        return IdMap.from_series(self.cells[self.id])

    @property
    def prose(self) -> list[str]:
        """The modelled columns that are not tags."""
        return [name for name, is_tags in self.texts.items() if not is_tags]

    def numbered(self, first: int) -> "Catalogue":
        """The same rows, with their numbers as ids."""
        key = "row_number" if "id" in self.cells else "id"
        cells = self.cells.with_columns((pl.col(ROW) + first).cast(pl.String).alias(key))
        return replace(self, cells=cells, id=key, recipe=replace(self.recipe, id=None))

    def without(self, role: str) -> "Catalogue":
        """The same table, when another supplies what this role would."""
        return replace(self, recipe=replace(self.recipe, **{role: None}))  # type: ignore[arg-type]

    def text(self, column: str) -> pl.Series:
        """A modelled column in full."""
        if self.whole is None:
            return self.cells[column]
        return _kept_texts(self.whole, first_positions(self.whole), self.cells[ROW].to_numpy(), column)

    def keep(self, rows: np.ndarray | pl.Series) -> "Catalogue":
        return replace(self, cells=self.cells.filter(rows))

    def where(self, expression: str | None) -> "Catalogue":
        if expression is None:
            return self
        kept = matching_rows(self._typed(self.cells.drop(ROW)), expression)
        if not kept.any():
            raise DataError(
                f"`where` leaves nothing: no row of {self.table.name} has {expression}. Loosen it."
            )
        note(f"`where` removed {(~kept).sum():,} of the {counted(len(kept), 'item')} in {self.table.name}.")
        return self.keep(kept)

    def times_of(self, ids: IdMap, pattern: str | None, like: Corpus | None) -> tuple[np.ndarray, TimeFormat]:
        """The times of these items, on the scale of `like` if that is given."""
        cells, locate = self._needed(ids, "time")
        return parse_times(
            cells, locate, like.time_format if like else None, pattern_for(cells.head(100), pattern, like)
        )

    def weights_of(self, ids: IdMap) -> np.ndarray:
        return as_weights(*self._needed(ids, "weight")).astype(np.float32)

    def rows_of(self, ids: IdMap) -> pl.DataFrame:
        """The row of each item; one that the table lacks has only its id."""
        if ids == self.ids:
            return self.cells
        rows = pl.Series(self.ids.positions(ids)).replace(-1, None)
        return self.cells.select(pl.all().gather(rows)).with_columns(ids.to_series(self.id)).fill_null("")

    def item_table(self, ids: IdMap) -> ItemTable:
        rows = self.rows_of(ids)
        columns = io.BytesIO()
        self._typed(rows.drop(ROW, *{*self.prose} - {self.id})).write_parquet(columns)
        names, packages = self._labels(rows, self.name), self._labels(rows, self.package)
        return ItemTable(names, packages, columns.getvalue(), self._excerpts(ids))

    def _excerpts(self, ids: IdMap) -> IdMap | None:
        if not self.prose:
            return None
        texts = excerpts([self.text(column) for column in self.prose])
        if ids == self.ids:
            return texts
        return IdMap.from_series(
            texts.to_series().gather(pl.Series(self.ids.positions(ids)).replace(-1, None))
        )

    def _needed(self, ids: IdMap, role: str) -> tuple[pl.Series, Locate]:
        """The column of this role, in which each of `ids` must have a value, and where each value is."""
        at, rows = getattr(self.recipe, role), self.ids.positions(ids)
        for absent in np.flatnonzero(rows < 0)[:1]:
            raise DataError(
                f"{self.table.name} has no row for the item {ids[absent]!r}, and so nothing for `{role}`.\n"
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
