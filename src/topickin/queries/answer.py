"""An answer as named columns. It becomes plain rows, or a Polars frame only if one is asked for."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from topickin.data.id_map import IdMap

if TYPE_CHECKING:
    import polars as pl

_FEW_ROWS, _MOST_STRETCH_PER_ROW = 200, 4
_STEPS = 1e8


class Lookup(NamedTuple):
    """A column of labels, by position."""

    labels: IdMap
    positions: np.ndarray

    @classmethod
    def of_query(cls, text: str) -> Lookup:
        """One row that repeats what was asked."""
        return cls(IdMap.of([text.replace("\0", "")]), np.zeros(1, int))


Column = np.ndarray | list[str] | Lookup
"""Numbers, which are masked where a cell is empty, or text."""


class Answer:
    def __init__(self, columns: dict[str, Column]) -> None:
        self.columns = columns

    def __len__(self) -> int:
        first = next(iter(self.columns.values()))
        return len(first.positions if isinstance(first, Lookup) else first)

    def rows(self) -> Iterator[tuple[Any, ...]]:
        """Python strings and numbers, in the order of `columns`."""
        return zip(*map(_as_list, self.columns.values()), strict=True)

    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows()]

    def sorted_by(self, name: str) -> Answer:
        order = np.argsort(_as_list(self.columns[name]), kind="stable")
        return Answer({heading: _reordered(column, order) for heading, column in self.columns.items()})

    def to_polars(self) -> pl.DataFrame:
        first, *others = (_as_series(name, column) for name, column in self.columns.items())
        return first.to_frame().hstack(others)


def rounded(scores: np.ndarray) -> np.ndarray:
    """float32 scores as float64 without the digits that they never had."""
    return np.rint(np.multiply(scores, _STEPS, dtype=np.float64)) / _STEPS


def joined(tables: Sequence[Answer]) -> Answer:
    """Tables with the same columns, one below the other."""
    columns: dict[str, Column] = {}
    for name, first in tables[0].columns.items():
        parts: list[Any] = [table.columns[name] for table in tables]
        if isinstance(first, np.ndarray):
            columns[name] = np.concatenate(parts)
        else:
            columns[name] = [value for part in parts for value in _as_list(part)]
    return Answer(columns)


def _reordered(column: Column, order: np.ndarray) -> Column:
    return (
        column[order]
        if isinstance(column, np.ndarray)
        else np.array(_as_list(column), object)[order].tolist()
    )


def _as_list(column: Column) -> list[Any]:
    if isinstance(column, Lookup):
        return column.labels.take(column.positions)
    return column if isinstance(column, list) else column.tolist()


def _as_series(name: str, column: Column) -> pl.Series:
    import polars as pl

    if isinstance(column, np.ndarray):
        if type(column) is np.ndarray:
            return pl.Series(name, column)
        return pl.Series(name, np.asarray(column)).scatter(np.flatnonzero(np.ma.getmask(column)), None)
    if isinstance(column, Lookup) and _are_many_and_close(column.positions):
        return column.labels.take_series(column.positions).alias(name)
    return pl.Series(name, _as_list(column), pl.String)


def _are_many_and_close(positions: np.ndarray) -> bool:
    """`take_series` may decode every label between the first position and the last."""
    return len(positions) > _FEW_ROWS and int(np.ptp(positions)) < _MOST_STRETCH_PER_ROW * len(positions)
