"""Gather the columns of a long table, piece by piece, as compact arrays."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import polars as pl

from topickin.data.arrays import count_ids
from topickin.data.building import check_size
from topickin.data.corpus import TimeFormat
from topickin.data.id_map import IdMap
from topickin.data.numbering import Numbering
from topickin.data.scattered import by_pieces, joined, take
from topickin.data.times import parse_times
from topickin.io.cells import Locate
from topickin.io.tables import Places, Table
from topickin.notes import counted, note


@dataclass(frozen=True, eq=False)
class Coded:
    """A column of text as its distinct values, and the uint32 number of each row's value."""

    labels: IdMap
    numbers: np.ndarray

    def keep(self, rows: np.ndarray) -> "Coded":
        """The chosen rows, and only the labels that they use."""
        return Coded(self.labels, take(self.numbers, rows)).compact()

    def compact(self) -> "Coded":
        """Without the labels that no row uses."""
        used = count_ids(self.numbers, len(self.labels)) > 0
        return Coded(
            self.labels.keep(used), take(np.cumsum(used, dtype=np.uint32) - np.uint32(1), self.numbers)
        )

    def renumbered(self, rows: np.ndarray) -> "Coded":
        """The chosen rows, numbered as they would be if the input had held no others."""
        numbers = take(self.numbers, rows)
        order = _in_order_of_appearance(numbers)
        places = np.zeros(len(self.labels), np.uint32)
        places[order] = np.arange(len(order))
        return Coded(IdMap.from_series(self.labels.to_series().gather(order)), take(places, numbers))

    def times(self, places: Places, time_format: TimeFormat | None) -> tuple[np.ndarray, TimeFormat]:
        """The time of each row. Each distinct value is parsed once."""
        times, time_format = parse_times(self.labels.to_series(), self.first_place(places), time_format)
        return take(times, self.numbers), time_format

    def first_place(self, places: Places) -> Locate:
        return lambda label: _first_place(self.numbers, places, label)


@by_pieces(lambda places: next(filter(None, places)))
def _first_place(numbers: np.ndarray, places: Places, label: int) -> str:
    return places(int(np.argmax(numbers == label))) if label in numbers else ""


def _distinct(numbers: np.ndarray) -> np.ndarray:
    return pl.Series(numbers).unique(maintain_order=True).to_numpy()


@by_pieces(lambda pieces: _distinct(joined(pieces)))
def _in_order_of_appearance(numbers: np.ndarray) -> np.ndarray:
    return _distinct(numbers)


class Gatherer:
    """Takes rows from one table after another. Text columns are coded; the others are kept as numbers."""

    def __init__(self, keys: tuple[str, ...], missing: tuple[str, ...], ids: tuple[str, ...] = ()) -> None:
        """A row is skipped, and counted, if one of its `keys` is `missing`. `ids` follow the rule for ids."""
        self.places = Places()
        self._keys, self._missing, self._ids = keys, missing, ids
        self._numberings: dict[str, Numbering] = {}
        self._arrays: dict[str, bytearray] = {}
        self._skipped, self._first_skipped = 0, ""

    def __contains__(self, column: str) -> bool:
        return column in self._arrays

    def add(
        self, table: Table, columns: dict[str, int], prepare: Callable[[Table, pl.DataFrame], pl.DataFrame]
    ) -> None:
        """Read a table. `prepare` may drop rows of each piece and turn its columns into numbers."""
        with ThreadPoolExecutor(1) as pool:  # one piece is stored while the next is parsed
            storing = pool.submit(lambda: None)
            for whole in table.pieces(columns, self._ids):
                piece = prepare(table, self._usable(whole, table, columns))
                self.places.add(table, piece["line"])
                check_size(len(self.places))
                storing.result()
                storing = pool.submit(self._store, piece.drop("line"))
            storing.result()

    def report_skipped(self) -> None:
        if self._skipped:
            note(f"Skipped {counted(self._skipped, 'row')} with no id; the first is {self._first_skipped}.")

    def numbers(self, column: str, dtype: type) -> np.ndarray:
        return np.frombuffer(self._arrays.pop(column), dtype)

    def coded(self, column: str) -> Coded:
        return Coded(self._numberings.pop(column).labels(), self.numbers(column, np.uint32))

    def _store(self, piece: pl.DataFrame) -> None:
        for column in piece:
            if column.dtype == pl.String:
                array = self._numberings.setdefault(column.name, Numbering()).number(column)
            else:
                array = column.to_numpy()
            self._arrays.setdefault(column.name, bytearray()).extend(array.data)

    def _usable(self, piece: pl.DataFrame, table: Table, columns: dict[str, int]) -> pl.DataFrame:
        absent = pl.any_horizontal(pl.col(self._keys).is_in(self._missing))
        unusable = absent
        if table.has_header:  # files joined with `cat` repeat their header
            unusable |= pl.all_horizontal(pl.col(key) == table.headings[columns[key]] for key in self._keys)
        flags = piece.select(unusable).to_series()
        if not flags.any():
            return piece
        lines = piece.filter(absent, pl.any_horizontal(pl.col(pl.String) != ""))["line"]
        if len(lines) and not self._skipped:
            self._first_skipped = table.place(lines[0])
        self._skipped += len(lines)
        return piece.filter(~flags)
