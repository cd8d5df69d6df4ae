"""Dates in `where`. They are compared as text, so both sides are first written as `2015-01-31`."""

import re

import polars as pl

from topickin.data.time_format import format_time
from topickin.data.times import parse_times

_COMPARISON = r"(?:[<>=!]+|(?:not\s+)?(?:between\s|in\s*\())"
_FULL_DATE = r"[0-9]{4}[-/.年][0-9]{1,2}[-/.月][0-9]{1,2}"
_WRITTEN_DATE = (
    rf"(?i)^(?:{_FULL_DATE}|(?:[0-9]{{1,2}}[-/.][0-9]{{1,2}}[-/.]"
    r"|[0-9]{1,2}[ -][a-z]{3,9}[ ,-]+|[a-z]{3,9}\.? [0-9]{1,2},? )[0-9]{4})"
)
_LITERAL = re.compile(
    r"(?i:\bdate\s*)?'([0-9]{4})[-/.年]([0-9]{1,2})(?:[-/.月]([0-9]{1,2})日?|月)?((?: [0-9:.]+)?)'"
)


def standard_dates(expression: str, name: str, column: pl.Series) -> pl.Series | None:
    """The column as standard dates, if it holds dates and is compared with one. Other cells become null."""
    is_text = column.dtype == pl.String
    value = "[0-9]{4}(?:[-/.年][^']*)?" if is_text else f"{_FULL_DATE}[^']*"
    spelled = rf"""(?<![\w'])["`]?{re.escape(name)}["`]?(?![\w'])"""
    if not re.search(
        rf"(?i){spelled}\s*{_COMPARISON}\s*(?:date\s*)?'{value}'|'{value}'\s*[<>=!]+\s*{spelled}", expression
    ):
        return None
    written = column.drop_nulls().unique(maintain_order=True)
    if is_text:
        written = written.filter(written.str.contains(_WRITTEN_DATE))
    if 2 * column.is_in(written.implode()).sum() <= column.count():
        return None
    times, time_format = parse_times(written, lambda _: f"`where`, in the column {name!r}")
    if time_format in ("number", "year"):
        return None
    seconds = times / 1000 if time_format == "milliseconds" else times
    dates = [format_time(time, "datetime").removesuffix(" 00:00:00") for time in seconds]
    return column.replace_strict(written, dates, default=None, return_dtype=pl.String)


def standard_literals(expression: str) -> str:
    """`'2015/1/31'` and `date '2015-01-31'` become `'2015-01-31'`."""

    def standard(date: re.Match[str]) -> str:
        day = "-".join(part.zfill(2) for part in date.groups()[:3] if part)
        return f"'{day}{date[4].removesuffix(' 00:00:00')}'"

    return _LITERAL.sub(standard, expression)
