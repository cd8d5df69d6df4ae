"""Conditions in SQL, such as `where` on the item table and `rows` on a log. Polars works them out."""

from __future__ import annotations

import difflib
import re
from typing import TYPE_CHECKING

import numpy as np

from topickin.data.corpus import ItemTable
from topickin.data.where_limits import check_condition
from topickin.errors import UsageError

if TYPE_CHECKING:
    import polars as pl


class MissingColumnError(UsageError):
    """The condition names a column that the table lacks."""

    column = ""


def matching(items: ItemTable, expression: str, answer: bool = True, option: str = "where") -> np.ndarray:
    """Whether the condition has this answer for each item. It has none where a needed value is missing."""
    import polars as pl

    if items.columns is None:
        raise UsageError(f"`{option}` needs the columns of an item table. Give one as `items` when training.")
    return matching_rows(pl.read_parquet(items.columns), expression, answer, option)


def matching_rows(
    table: pl.DataFrame, expression: str, answer: bool = True, option: str = "where"
) -> np.ndarray:
    """`matching` for the rows of a frame. `option` is the parameter that gave the condition, for messages."""
    import polars as pl

    from topickin.data.where_dates import with_standard_dates

    used = {name: _column(table, name, option) for name in columns_of(expression, option)}
    rewritten, dates = with_standard_dates(_with_names_quoted(expression), used, option)
    try:
        found = table.with_columns(**used, **dates).with_columns(pl.sql_expr(rewritten).alias("\0"))["\0"]
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        suspects = (name for name in used if not re.search(rf"{re.escape(name)}[\s<>=!]+'", expression))
        hints = "".join(_text_hint(name, used[name]) for name in suspects)
        raise UsageError(f"`{option}` cannot be worked out: {_first_line(error)}{hints}") from None
    if found.dtype != pl.Boolean:
        raise UsageError(f'`{option}` needs a condition, such as "stars > 3", not {expression!r}.')
    return (found == answer).fill_null(False).to_numpy(writable=True)


def columns_of(expression: str, option: str = "where") -> list[str]:
    """The columns that a condition uses, as it spells them. Raises if it is no condition."""
    import polars as pl

    check_condition(expression, option)
    expression = _with_names_quoted(expression)
    try:
        pl.sql_expr(expression)
        condition = pl.sql_expr(f"({expression})")  # alone, Polars would take a last stray word for an alias
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, UnicodeError) as error:
        raise UsageError(
            f"`{option}` is not an SQL condition: {_first_line(error)}\n"
            "Write it like: stars > 3 and category = 'games'"
        ) from None
    return list(dict.fromkeys(condition.meta.root_names()))


def _with_names_quoted(expression: str) -> str:
    """SQL reserves these words, but in a condition they can only be columns."""
    names = r"""(?i)('[^']*'|"[^"]*"|`[^`]*`)|\b(?:user|order|group)\b"""
    return re.sub(names, lambda found: found[1] or f'"{found[0]}"', expression)


def _column(table: pl.DataFrame, name: str, option: str) -> pl.Series:
    """As in SQL, neither case nor a table's prefix matters."""
    plain = {heading.rpartition(".")[2].casefold(): heading for heading in table.columns}
    heading = name if name in table.columns else plain.get(name.casefold())
    if heading is None:
        close = difflib.get_close_matches(name, table.columns, 1)
        advice = f"Did you mean {close[0]!r}?" if close else "Put text values in single quotes."
        source = "the log" if option == "rows" else "the item table"
        error = MissingColumnError(
            f"`{option}` names the column {name!r}, which {source} lacks. {advice}\n"
            f"Its columns: {', '.join(table.columns)}."
        )
        error.column = name
        raise error
    return table[heading]


def _text_hint(name: str, column: pl.Series) -> str:
    if column.dtype.is_numeric() or column.dtype.to_python() is not str:
        return ""
    words = column.filter(column.cast(float, strict=False).is_null())
    if not words.count():
        words = column.filter(column.str.contains(r"^0\d|\.\d{3}$"))
    odd = words.drop_nulls().first()
    reason = "it holds the ids" if odd is None else f"it holds {str(odd)[:40]!r}, which is no plain number"
    return f"\nThe column {name!r} is text ({reason}); compare it with a value in single quotes."


def _first_line(error: BaseException) -> str:
    return str(error).partition("\n")[0][:200]
