"""The values in a table's cells: ids, numbers and weights."""

import re
from collections.abc import Callable

import numpy as np
import polars as pl

from topickin.corpus.labels import Labels
from topickin.errors import DataError

Locate = Callable[[int], str]
"""From a row's position to "file, line N"."""

NULLS = ("", "\\N", "NULL")
MISSING = (*NULLS, "null", "NaN", "N/A", "#N/A")
"""No id or number is written like this, though a word may be."""

_SCIENTIFIC = re.compile(rb"(?<![^\0])\d(?:[.,]\d+)?[Ee]\+\d\d\0")
_LARGEST_EXACT_FLOAT = {pl.Float32: 2**24, pl.Float64: 2**53}


def as_text(column: pl.Series) -> pl.Series:
    """Any column as a file would hold it, with "" for a missing value. Lists are joined by `|`."""
    if isinstance(column.dtype, pl.List | pl.Array):
        column = column.cast(pl.List(pl.String), strict=False).list.join("|")
    elif isinstance(column.dtype, pl.Struct):
        column = column.struct.json_encode()
    elif column.dtype == pl.Object or column.dtype == pl.Duration:
        column = pl.Series(column.name, [None if cell is None else str(cell) for cell in column], pl.String)
    elif column.dtype.is_float():
        # pandas turns whole numbers into floats as soon as one is missing. Those too large to be exact
        # go to scientific notation, which is refused as an id.
        column = column.fill_nan(None)
        text = column.cast(pl.String).str.strip_suffix(".0")
        inexact = (column.abs() > _LARGEST_EXACT_FLOAT.get(type(column.dtype), 2**11)).arg_true()
        column = text.scatter(inexact, [f"{number:.16E}" for number in column.gather(inexact)])
    return column.cast(pl.String).fill_null("").str.strip_chars()


def as_numbers(text: pl.Series) -> pl.Series:
    """Float64, null where a cell is no number. Commas are read only where they can mean one thing."""
    numbers = text.cast(pl.Float64, strict=False)
    if not numbers.has_nulls():
        return numbers
    commas = text.filter(text.str.contains(",", literal=True))
    grouped = commas.str.contains(r"^-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$")
    if not grouped.all() and commas.str.contains(r"^-?\d+,\d+$").all():
        return text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    if grouped.all() and commas.str.contains(r",.*[,.]").any():
        return text.str.replace_all(",", "", literal=True).cast(pl.Float64, strict=False)
    return numbers


def as_weights(text: pl.Series, locate: Locate, noun: str = "weight") -> np.ndarray:
    """Finite float64 numbers of 0 or more."""
    weights = as_numbers(text).to_numpy()
    wrong = np.flatnonzero(~((weights >= 0) & (weights <= np.finfo(np.float32).max)))
    if len(wrong):
        row = int(wrong[0])
        raise DataError(
            f"{locate(row)}: the {noun} {text[row][:40]!r} is not a number of 0 or more.\n"
            "Write it like 1234.5, or 0 to skip the row."
        )
    return weights


def typed(text: pl.Series) -> pl.Series:
    """Numbers or booleans if all cells are such. Codes with leading zeros stay text."""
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
    return text


def refuse_mangled(ids: Labels, locate: Locate) -> None:
    """Stop at an id that a spreadsheet has rounded. `locate` takes a position in `ids`."""
    if b"+" in ids.packed and (found := _SCIENTIFIC.search(ids.packed)):
        position = ids.packed.count(0, 0, found.start())
        raise DataError(
            f"{locate(position)}: the id {ids[position]} is in scientific notation. Excel, or a column of "
            "floats, has rounded long ids, which merges distinct ones.\n"
            "Export the data again with the ids as text."
        )
