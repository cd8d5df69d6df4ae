"""Results on a pipe: tab-separated values with a header, or JSON Lines."""

from __future__ import annotations

import json
import math
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from topickin.queries.answer import Answer

_CONTROLS = "[\x00-\x1f\x7f-\x9f\u2028\u2029]"  # some reader takes each for a separator or a command
_CELLS_BEFORE_POLARS = 100_000  # by then Python has taken as long as loading Polars does
_LEAST_POLARS_CELLS = 1_000


class PipePrinter:
    """Writes tables one below the other, and flushes each."""

    def __init__(self, as_json: bool) -> None:
        self._as_json, self._needs_header, self._cells = as_json, not as_json, 0

    def table(self, table: Answer) -> None:
        cells = len(table) * len(table.columns)
        self._cells += cells
        if self._cells > _CELLS_BEFORE_POLARS and cells >= _LEAST_POLARS_CELLS:
            self._write(table.columns, polars_lines(table, self._as_json))
        else:
            self._rows(list(table.columns), table.rows())

    # A terminal has a layout for each of these. A script gets them all alike.
    single_list = mixtures = word = table

    def topics(self, table: Answer, summary: Iterator[Answer]) -> None:
        self.table(table)

    def facts(self, facts: dict[str, Any]) -> None:
        self._rows(["key", "value"], facts.items())

    def scores(self, columns: dict[str, list[Any]]) -> None:
        self._rows(list(columns), zip(*columns.values(), strict=True))

    def _rows(self, headings: list[str], rows: Iterable[Sequence[Any]]) -> None:
        self._write(headings, python_lines(headings, rows, self._as_json))

    def _write(self, headings: Iterable[str], lines: str) -> None:
        if self._needs_header:
            sys.stdout.write("\t".join(headings) + "\n")
            self._needs_header = False
        sys.stdout.write(lines)
        sys.stdout.flush()


def polars_lines(table: Answer, as_json: bool) -> str:
    import polars as pl

    if as_json:
        return table.to_polars().write_ndjson()
    frame = table.to_polars().with_columns(pl.col(pl.String).str.replace_all(_CONTROLS, " "))
    return frame.write_csv(separator="\t", include_header=False, quote_style="never")


def python_lines(headings: list[str], rows: Iterable[Sequence[Any]], as_json: bool) -> str:
    """What `polars_lines` gives, without the time that it takes to load Polars."""
    if not as_json:
        return "".join("\t".join(map(plain_text, row)) + "\n" for row in rows)
    keys = [f"{_json(heading)}:" for heading in headings]
    return "".join(
        "{" + ",".join(key + _json(value) for key, value in zip(keys, row, strict=True)) + "}\n"
        for row in rows
    )


def plain_text(value: Any) -> str:
    """A value as one cell."""
    match value:
        case str():
            return re.sub(_CONTROLS, " ", value)
        case None:
            return ""
        case list():
            return ", ".join(map(plain_text, value))
        case dict():
            return ", ".join(f"{key}: {plain_text(part)}" for key, part in value.items())
    return _json(value)


def _json(value: Any) -> str:
    if isinstance(value, float):
        return _number(value) if math.isfinite(value) else "null"
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _number(value: float) -> str:
    """As Polars writes it: Python turns to an exponent one place sooner, and pads it."""
    digits, _, exponent = repr(float(value)).partition("e-")
    if exponent == "05":
        return f"{'-' * (value < 0)}0.0000{digits.lstrip('-').replace('.', '')}"
    return f"{digits}e-{int(exponent)}" if exponent else digits
