"""Arrays and maps in a cell, as Hive stores them and as Hive, Spark and pandas print them."""

import json
import re
from contextlib import suppress
from typing import Any

import polars as pl

ELEMENTS, PAIRS = "\x02", "\x03"
"""What Hive stores between the elements of an array or a map, and between a key and its value."""

_PRINTED = r"(?s)^(?:\[.*\]|\{.*\})$"
_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_NO_VALUE = ("", "\\N", "null", "NULL", "None")


def as_lists(text: pl.Series, separator: str) -> pl.Series:
    """The tags in each cell: the elements of an array, the entries of a map, or text cut at `separator`.

    A map of numbers, such as weights, gives its keys. Any other map gives `key:value`.
    """
    is_nested = text.str.contains(_PRINTED) | text.str.contains_any([ELEMENTS, PAIRS])
    if not is_nested.any():
        return text.str.split(separator)
    cells = text.filter(is_nested).unique()
    stored = text.replace(cells, [ELEMENTS.join(_tags(cell, separator)) for cell in cells])
    return stored.str.split(ELEMENTS).zip_with(is_nested, text.str.split(separator))


def flattened(value: Any) -> str:
    """A Python list or dict as Hive stores it. What is nested deeper is left as text."""
    if isinstance(value, list) and value and all(_is_entry(entry) for entry in value):
        value = {entry["key"]: entry["value"] for entry in value}  # a map, as Arrow holds it
    if isinstance(value, dict):
        return ELEMENTS.join(f"{key}{PAIRS}{part}" for key, part in value.items() if part is not None)
    if isinstance(value, list | tuple | set):
        return ELEMENTS.join(str(part) for part in value if part is not None)
    return "" if value is None else str(value)


def _is_entry(value: Any) -> bool:
    return isinstance(value, dict) and value.keys() == {"key", "value"}


def _tags(cell: str, separator: str) -> list[str]:
    if re.match(_PRINTED, cell) and ELEMENTS not in cell:
        cell = _stored(cell, separator)
    entries = [entry.partition(PAIRS) for entry in cell.split(ELEMENTS) if entry.strip() not in _NO_VALUE]
    if all(value in _NO_VALUE or re.fullmatch(r"-?[0-9][0-9.eE+-]*", value) for _, _, value in entries):
        return [key for key, _, _ in entries]
    return [f"{key}:{value}" for key, _, value in entries]


def _stored(printed: str, separator: str) -> str:
    with suppress(ValueError, RecursionError):
        return flattened(json.loads(printed))  # Hive's `["war","tank"]`
    inside = printed[1:-1]
    if inside.startswith("'") or inside.startswith('"'):  # Python's `['war', 'tank']`; NumPy has no commas
        entries = re.findall(rf"""({_QUOTED})(?:: *({_QUOTED}|[^,]*))?""", inside)
        return ELEMENTS.join(key[1:-1] + (value and PAIRS + value.strip("'\"")) for key, value in entries)
    if re.search(r"[][{}]", inside):  # tags with brackets of their own: `[new]|[hot]`
        return printed.replace(separator, ELEMENTS)
    entries = re.split(f", ?|{re.escape(separator)}", inside)  # Spark's `[war, tank]` and `{os -> ios}`
    return ELEMENTS.join(
        re.sub(" -> |=", PAIRS, entry, count=1) if printed[0] == "{" else entry for entry in entries
    )
