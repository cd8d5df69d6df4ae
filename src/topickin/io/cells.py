"""The values in a table's cells: ids, numbers and weights."""

from collections.abc import Callable

import numpy as np
import polars as pl

from topickin.errors import DataError
from topickin.io import ids
from topickin.io.arrays import ELEMENTS, PAIRS, flattened
from topickin.limits import MAX_WEIGHT

Locate = Callable[[int], str]
"""Gives the file and line of a row, for messages."""

NULLS = ("", "\\N", "NULL")
MISSING = (*NULLS, "null", "NaN", "N/A", "n/a", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?")
"""What stands for a missing id or number. Only `NULLS` stand for a missing word."""
_DECIMAL_COMMA = r"^-?(0,\d+|\d{4,},\d+|\d+,(\d\d?|\d{4,}))$"


def as_text(column: pl.Series, *, trim: bool = True) -> pl.Series:
    """Any column as Hive's text files would hold it, with "" for a missing value."""
    if isinstance(column.dtype, pl.List | pl.Array) and not column.dtype.inner.is_nested():
        elements = as_text(column.explode(empty_as_null=True), trim=trim)
        sizes = column.cast(pl.List(column.dtype.inner)).list.len().fill_null(0).clip(1).to_numpy()
        rows = pl.DataFrame({"row": np.arange(len(column)).repeat(sizes), "text": elements})
        column = rows.group_by("row", maintain_order=True).agg(pl.col("text").str.join(ELEMENTS))["text"]
    elif column.dtype == pl.Binary:
        column = pl.Series(
            [(cell or b"").decode(errors="backslashreplace") for cell in column], dtype=pl.String
        )
    elif column.dtype.is_nested() or column.dtype in (pl.Object, pl.Duration):
        column = pl.Series(column.name, [flattened(cell) for cell in column.to_list()], pl.String)
    elif column.dtype.is_decimal():
        column = column.cast(pl.String).str.replace(r"\.0+$", "")
    elif column.dtype.is_float():
        # pandas turns whole numbers into floats as soon as one is missing. Those too large to be exact
        # go to scientific notation, which is refused as an id.
        column = column.fill_nan(None)
        text = column.cast(pl.String).str.strip_suffix(".0")
        inexact = (column.abs() >= 2.0 ** (53 if column.dtype == pl.Float64 else 24)).arg_true()
        digits = 16 if column.dtype == pl.Float64 else 6
        column = text.scatter(inexact, [f"{number:.{digits}E}" for number in column.gather(inexact)])
    text = column.cast(pl.String).fill_null("")
    return text.str.strip_chars() if trim else text


def as_ids(text: pl.Series) -> pl.Series:
    """The rule of `ids.as_id` for a column of text. Numbers that have lost digits stay as they are."""
    if not text.str.contains_any([".", "+"]).any():
        return text
    text = text.str.replace(ids.WHOLE_DECIMAL, "$1")  # most cases, at Polars' speed
    others = text.filter(text.str.contains(ids.NUMBER)).unique()
    return text.replace(others, [ids.digits_of(cell) or cell for cell in others]) if len(others) else text


def checked_ids(text: pl.Series, locate: Locate) -> pl.Series:
    """`as_ids`, but a number that has lost digits is an error."""
    if (whole := as_ids(text)) is not text:
        for row in whole.str.contains(ids.NUMBER).arg_true():
            if ids.digits_of(whole[row]) is None:
                raise DataError(f"{locate(row)}: {ids.lost_digits(whole[row])}")
    return whole


def as_numbers(text: pl.Series) -> pl.Series:
    """Float64; null where a cell is no number, or might be either of two, as `1,234` might."""
    numbers = text.cast(pl.Float64, strict=False)
    if numbers.null_count() == text.null_count():
        if _groups_thousands(text, "."):  # `1.500` beside `20`
            return numbers.set(text.str.contains(".", literal=True).fill_null(False), None)
        return numbers
    text = text.str.normalize("NFKC").str.replace_all(r"\b (\d{3})\b", "$1")
    if _groups_thousands(text, ","):
        text = text.str.replace_all(",", "", literal=True)
    elif _groups_thousands(text, ".") or text.str.contains(_DECIMAL_COMMA).any():
        text = text.str.replace_all(r"\.(\d{3})\b", "$1") if _groups_thousands(text, ".") else text
        text = text.str.replace(",", ".", literal=True)
    return text.cast(pl.Float64, strict=False)


def _groups_thousands(text: pl.Series, mark: str) -> bool:
    """Whether `mark` can only be a separator of thousands in this column."""
    marked = text.filter(text.str.contains(mark, literal=True))
    if not marked.str.contains(rf"^-?[1-9]\d{{0,2}}([{mark}]\d{{3}})+([.,]\d+)?$").all():
        return False
    # Decimals end in 0 only where every number has the same count of them.
    padded = len(marked) < text.count() and marked.str.ends_with("0").any()
    return bool(padded or marked.str.contains(r"[,.].*[,.]").any())


def as_weights(text: pl.Series, locate: Locate, noun: str = "weight") -> np.ndarray:
    """The cells as float64. Raises at one that is not a number from 0 to the limit."""
    weights = as_numbers(text).to_numpy()
    wrong = np.flatnonzero(~((weights >= 0) & (weights <= MAX_WEIGHT)))
    if len(wrong):
        row = int(wrong[0])
        raise DataError(
            f"{locate(row)}: the {noun} {text[row][:40]!r} is not a plain number from 0 to {MAX_WEIGHT:g}.\n"
            "Write it like 1234.5, or 0 to skip the row."
        )
    return weights


def typed(text: pl.Series) -> pl.Series:
    """The column as numbers or booleans if all its cells are such. Codes with leading zeros stay text."""
    text = text.replace(list(NULLS), None)
    given = text.replace([*MISSING, "NA", "-"], None)
    if given.null_count() == len(given):
        return given.cast(pl.Null)
    if given.str.to_lowercase().is_in(["true", "false"]).all():
        return given.str.to_lowercase() == "true"
    if not given.str.contains(r"^0\d|^\d{19}").any():
        whole = given.cast(pl.Int64, strict=False)
        numbers = whole if whole.null_count() == given.null_count() else as_numbers(given)
        if numbers.null_count() == given.null_count():
            return numbers.fill_nan(None) if numbers.dtype.is_float() else numbers
    return text.str.replace_many({ELEMENTS: "|", PAIRS: ":"})


def holds_packages(text: pl.Series) -> bool:
    """Whether most cells are like `com.example.game`."""
    return 2 * text.str.contains(r"^[a-z]\w*(\.[A-Za-z]\w*){2,}$").sum() > len(text)
