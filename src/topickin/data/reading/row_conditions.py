"""`rows`: an SQL condition on a log's own columns, which chooses the rows to learn from."""

import re
from collections.abc import Collection

import numpy as np
import polars as pl

from topickin.data.reading.gathering import Coded
from topickin.data.scattered import by_pieces
from topickin.data.where import columns_of, matching_rows
from topickin.errors import UsageError
from topickin.io.cells import NULLS, typed

_ROWS_AT_ONCE = 2**20


def condition_columns(expression: str | None) -> list[str]:
    """The names of the columns that the condition uses."""
    if expression is None:
        return []
    # A row must be judged alike in training and in an update, whichever rows come with it.
    if re.search(r"(?i)\b(avg|median|min|max)\s*\(", re.sub(r"'[^']*'", "", expression)):
        raise UsageError("`rows` judges each row by itself, so it takes no avg, median, min or max.")
    names = columns_of(expression, "rows")
    if not names:
        raise UsageError(f'`rows` needs a condition on a column, such as "rating >= 4", not {expression!r}.')
    return names


def meeting(
    expression: str, columns: dict[str, Coded], as_text: Collection[str]
) -> tuple[np.ndarray, list[str]]:
    """Whether each row meets the condition, and the columns that were compared as text.

    Each column's type is told from its distinct values, unless it is one of `as_text`.
    """
    values = [
        column.labels.to_series(name).replace(list(NULLS), None)
        if name in as_text
        else typed(column.labels.to_series(name)).alias(name)
        for name, column in columns.items()
    ]
    met = _meeting(expression, values, *(column.numbers for column in columns.values()))
    return met, [column.name for column in values if column.dtype == pl.String]


@by_pieces()
def _meeting(expression: str, values: list[pl.Series], *numbers: np.ndarray) -> np.ndarray:
    if len(values) == 1:
        return matching_rows(values[0].to_frame(), expression, option="rows")[numbers[0]]
    met = np.empty(len(numbers[0]), bool)
    for first in range(0, len(met), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        cells = pl.DataFrame(
            [column.gather(each[rows]) for column, each in zip(values, numbers, strict=True)]
        )
        met[rows] = matching_rows(cells, expression, option="rows")
    return met
