"""`where`: choose items by an SQL expression over the columns of their table."""

from __future__ import annotations

import difflib
import re
from typing import TYPE_CHECKING

import numpy as np

from topickin.data.corpus import ItemTable
from topickin.errors import UsageError

if TYPE_CHECKING:
    import polars as pl

_MOST_CHARACTERS = 100_000
_MOST_OPERATORS = 200  # Polars recurses over an expression, so a very deep one would overflow the stack
# None of these reads a file or makes a value much larger than its input.
_FUNCTIONS = (
    "abs|avg|cast|ceil|coalesce|date|ends_with|extract|floor|greatest|least|left|length|ln|log10|lower|"
    "max|median|min|nullif|regexp_like|right|round|starts_with|strpos|substr|trim|upper"
)
_KEYWORDS = "and|between|case|else|ilike|in|like|not|or|then|when|xor"
_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`""")
_OPERATOR = re.compile(rf"[-+*/%|&^(\[<>=!~:]|\b(?:is|{_KEYWORDS})\b")


class MissingColumnError(UsageError):
    """The condition names a column that the table lacks."""

    column = ""


def matching(items: ItemTable, expression: str, answer: bool = True) -> np.ndarray:
    """Whether the condition has this answer for each item. It has none where a needed value is missing."""
    import polars as pl

    if items.columns is None:
        raise UsageError("`where` needs the columns of an item table. Give one with `items` when training.")
    return matching_rows(pl.read_parquet(items.columns), expression, answer)


def matching_rows(table: pl.DataFrame, expression: str, answer: bool = True) -> np.ndarray:
    """`matching` for the rows of a frame."""
    import polars as pl

    from topickin.data.where_dates import standard_dates, standard_literals

    condition = _parse(expression)
    used = {name: _column(table, name) for name in condition.meta.root_names()}
    for name, column in used.items():
        if (dates := standard_dates(expression, name, column)) is not None:
            used[name], condition = dates, _parse(standard_literals(expression))
    try:
        found = table.with_columns(**used).with_columns(condition.alias("\0"))["\0"]
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        suspects = (name for name in used if not re.search(rf"{re.escape(name)}[\s<>=!]+'", expression))
        hints = "".join(_text_hint(name, used[name]) for name in suspects)
        raise UsageError(f"`where` cannot be worked out: {_first_line(error)}{hints}") from None
    if found.dtype != pl.Boolean:
        raise UsageError(f'`where` needs a condition, such as "stars > 3", not {expression!r}.')
    return (found == answer).fill_null(False).to_numpy(writable=True)


def _parse(expression: str) -> pl.Expr:
    import polars as pl

    code = _QUOTED.sub(" quoted ", expression).lower()
    if len(expression) > _MOST_CHARACTERS or len(_OPERATOR.findall(code)) > _MOST_OPERATORS:
        raise UsageError("`where` is too long. For many values, write: column in ('a', 'b', ...).")
    # Comments and other ways of quoting could hide a call from the check below.
    if re.search(r"\bselect\b|\(\s*from\b|--|/\*|[;$]", code) or "\\'" in expression:
        raise UsageError("`where` takes one condition on the item table: no subquery, file or comment.")
    for name in re.findall(r"\b(\w+)\s*\(", code):
        if not re.fullmatch(f"{_FUNCTIONS}|{_KEYWORDS}", name):
            raise UsageError(f"`where` has no function {name}. It has {_FUNCTIONS.replace('|', ', ')}.")
    try:
        return pl.sql_expr(expression)
    except (pl.exceptions.PolarsError, UnicodeError) as error:
        raise UsageError(
            f"`where` is not an SQL condition: {_first_line(error)}\n"
            "Write it like: stars > 3 and category = 'games'"
        ) from None


def _column(table: pl.DataFrame, name: str) -> pl.Series:
    """As in SQL, neither case nor a table's prefix matters."""
    plain = {heading.rpartition(".")[2].casefold(): heading for heading in table.columns}
    heading = name if name in table.columns else plain.get(name.casefold())
    if heading is None:
        close = difflib.get_close_matches(name, table.columns, 1)
        advice = f"Did you mean {close[0]!r}?" if close else "Put text values in single quotes."
        error = MissingColumnError(
            f"`where` names the column {name!r}, which the item table lacks. {advice}\n"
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
