"""Lists of ids as people type, save and pass them. Typed ids need no Polars."""

import os
import re
from collections.abc import Iterable, Mapping
from numbers import Number
from typing import Any, NamedTuple

from topickin.data.id_map import IdMap
from topickin.errors import DataError, UsageError
from topickin.io.ids import as_id

_FILE_NAME = re.compile(r"(?i).*(?:[/\\].*|\.(?:txt|csv|tsv|gz|list))")


class Listed(NamedTuple):
    ids: list[str]
    typed: list[str]
    """Those of `ids` that were written out one by one, and came from no file or table."""


def listed_ids(given: Any, known: IdMap, name: str, *, files: bool = True) -> Listed:
    """The ids in a string such as "a,b", a number, a file, a Series, a one-column frame, or a list of these.

    Args:
        known: The model's ids. A string that is one of them is never split or taken for a path.
        name: The parameter, for messages.
        files: Whether a string may name a file with one id a line, or "-" for standard input.
    """
    listed = Listed([], [])
    for value in given if isinstance(given, list | tuple | set | frozenset) else [given]:
        if isinstance(value, os.PathLike) or (files and _names_a_file(value, known)):
            listed.ids.extend(_ids_in_file(value, known))
        elif isinstance(value, str | Number):
            ids = _typed_ids(_as_id(value, name), known, files)
            listed.ids.extend(ids)
            listed.typed.extend(ids)
        elif value is not None:
            listed.ids.extend(_as_id(cell, name) for cell in _column(value, name) if not _is_missing(cell))
    return listed


def unquoted(lines: list[str], known: IdMap) -> list[str]:
    """Without the quotes that a CSV writer adds, unless the id itself has them."""
    quoted = [line for line in lines if len(line) > 2 and line[0] == line[-1] == '"']
    bare = {line: line[1:-1] for line, at in zip(quoted, known.positions(quoted), strict=True) if at < 0}
    return [bare.get(line, line) for line in lines]


def first_field(line: str) -> str:
    """What comes before the first space or separator of a line."""
    return re.split(r"[\s,，;\x01]", line, maxsplit=1)[0].strip('"')


def _names_a_file(value: Any, known: IdMap) -> bool:
    if not isinstance(value, str) or known.find(value) >= 0:
        return False
    # os.path, because a long list of ids is too long a name for pathlib
    return value == "-" or (os.path.exists(value) and not os.path.isdir(value))  # noqa: PTH110, PTH112


def _typed_ids(value: str, known: IdMap, files: bool) -> list[str]:
    if known.find(value) >= 0:
        return [value]
    ids = [part.strip() for part in re.split("[,，]", value) if part.strip()]
    if files and len(ids) == 1 and _FILE_NAME.fullmatch(value):
        raise DataError(f"{value}: there is no such file, and the model has no such id. Check the path.")
    return ids


def _ids_in_file(path: Any, known: IdMap) -> list[str]:
    from topickin.io.files import name_of, read_lines

    lines = unquoted(read_lines(path), known)
    in_a_row = (known.positions(lines) < 0) & (known.positions(list(map(first_field, lines))) >= 0)
    if in_a_row.any():
        raise DataError(
            f"{name_of(path)}, line {in_a_row.argmax() + 1}: more than one field. Give one id a line."
        )
    return list(filter(None, lines))


def _column(table: Any, name: str) -> Iterable[Any]:
    """The cells of a Series, an array, an iterator, or a frame's only column."""
    if hasattr(table, "columns"):
        if len(table.columns) != 1:
            raise UsageError(f"`{name}` has {len(table.columns)} columns. Give the column of ids alone.")
        table = table[table.columns[0]]
    if not isinstance(table, Iterable) or isinstance(table, bytes | Mapping):
        raise UsageError(f"`{name}` must be ids, a path, a Series or a frame, not {table!r:.60}.")
    return table.dropna() if hasattr(table, "dropna") else table


def _is_missing(cell: Any) -> bool:
    return cell is None or cell != cell


def _as_id(value: Any, name: str) -> str:
    if isinstance(value, bool) or not isinstance(value, str | Number):
        raise UsageError(f"An id in `{name}` must be text or a number, not {value!r:.60}.")
    return str(value) if isinstance(value, str) else as_id(value)
