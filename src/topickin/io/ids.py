"""One rule for ids: a whole number is its digits, however it was typed or written. `007` is not `7`."""

import re
from decimal import Decimal
from numbers import Integral, Real

from topickin.errors import DataError

WHOLE_DECIMAL = r"^(0|-?[1-9][0-9]{0,14})\.0+$"
"""`17850.0`, as pandas writes a column with gaps."""
NUMBER = r"^-?(?:(?:0|[1-9][0-9]*)\.0+|[0-9](?:[.,][0-9]+[Ee]\+?|[Ee]\+)[0-9]{1,3})$"
"""Whole numbers with a point, and scientific notation. `12e4` is more likely a hash, and is left alone."""

_EXACT_FLOATS = 2**53


def as_id(value: object) -> str:
    """The id that a Python value stands for: `17850`, `17850.0` and `"17850.0"` are all `"17850"`.

    Raises:
        DataError: If it is a number that has lost digits.
    """
    if isinstance(value, Decimal) and value.is_finite() and value == value.to_integral():
        return str(int(value))
    if isinstance(value, Real) and not isinstance(value, Integral) and float(value).is_integer():
        is_single = getattr(value, "itemsize", 8) < 8  # NumPy's float32
        digits = (
            str(int(float(value))) if abs(float(value)) < (2**24 if is_single else _EXACT_FLOATS) else None
        )
    else:
        digits = digits_of(str(value))
    if digits is None:
        raise DataError(f"Cannot use {value!r}: {lost_digits(str(value))}")
    return digits


def digits_of(text: str) -> str | None:
    """The digits of a whole number, other text as it is, and None for a number that has lost digits."""
    if not re.fullmatch(NUMBER, text):
        return text
    number = Decimal(text.replace(",", "."))
    if number != number.to_integral():
        return text
    is_exact = abs(number) < _EXACT_FLOATS
    if "e" not in text.lower():  # only a column of decimals has several zeros after the point
        return str(int(number)) if is_exact or text.endswith("00") else None
    # Java writes every digit of a double, and no plus. Excel and C write a plus, and round.
    has_all_digits = "+" not in text or len(number.as_tuple().digits) > number.adjusted()
    return str(int(number)) if is_exact and has_all_digits else None


def lost_digits(text: str) -> str:
    """The message about such an id, after its place."""
    form = "in scientific notation" if "e" in text.lower() else "a float too large to be exact"
    return (
        f"the id {text} is {form}. Excel, or a column of floats, has rounded long ids, "
        "which merges distinct ones.\nExport the data again with the ids as text."
    )
