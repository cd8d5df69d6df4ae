"""Dates in a condition. Where a column of dates meets a date, both are rewritten as `2015-01-31`.

Text in that form sorts as the dates do, and `'2015'` or `'2015-01'` comes just before its first day.
"""

import re
from functools import cache

import polars as pl

from topickin.data.dates import date_readings
from topickin.data.times import convert_times, parse_times
from topickin.errors import DataError

_WRITTEN_DATE = (
    r"(?i)^(?:[0-9]{4}[-/.年][0-9]{1,2}[-/.月][0-9]{1,2}|(?:[0-9]{1,2}[-/.][0-9]{1,2}[-/.]"
    r"|[0-9]{1,2}[ -][a-z]{3,9}[ ,-]+|[a-z]{3,9}\.? [0-9]{1,2},? )[0-9]{4})"
)
_DATE = r"(?:\b(?:date|timestamp)\s*)?'[0-9]{4}(?:[-/.年][^']*)?'"
_NAME = r"""(?:"[^"]*"|`[^`]*`|\b\w+)"""
_COMPARISON = re.compile(
    rf"(?P<left>{_NAME})\s*(?:[<>=!]+\s*{_DATE}|(?:\bnot\s+)?\bbetween\s*{_DATE}\s*and\s*{_DATE}"
    rf"|(?:\bnot\s+)?\bin\s*\((?:\s*{_DATE}\s*,?)+\))"
    rf"|{_DATE}\s*[<>=!]+\s*(?P<right>{_NAME})"
    r"""|'[^']*'|"[^"]*"|`[^`]*`""",  # other quoted text is passed over whole
    re.IGNORECASE,
)
_YEAR_OR_MONTH = re.compile(r"([0-9]{4})(?:[-/.年]([0-9]{1,2})月?|年)?")


def with_standard_dates(
    expression: str, columns: dict[str, pl.Series], option: str
) -> tuple[str, dict[str, pl.Series]]:
    """The condition with its comparisons of dates rewritten, and the new columns that they use."""
    added = {}

    @cache
    def dates_of(name: str) -> pl.Series | None:
        return _standard_column(columns[name], f"`{option}`, in the column {name!r}")

    def rewrite(comparison: re.Match[str]) -> str:
        spelled = comparison["left"] or comparison["right"] or ""
        name = spelled.strip('"`')
        if name not in columns:
            return comparison[0]
        rest = comparison[0].removeprefix(spelled) if comparison["left"] else comparison[0][: -len(spelled)]
        literals = _standard_literals(
            re.findall("'([^']*)'", rest), partial=not columns[name].dtype.is_numeric()
        )
        if literals is None or (dates := dates_of(name)) is None:
            return comparison[0]
        added[alias := f"{name} as dates"] = dates
        rest = re.sub(_DATE, lambda _: f"'{literals.pop(0)}'", rest, flags=re.IGNORECASE)
        quoted = '"{}"'.format(alias.replace('"', '""'))
        return f"{quoted} {rest}" if comparison["left"] else f"{rest} {quoted}"

    return _COMPARISON.sub(rewrite, expression), added


def _standard_literals(literals: list[str], *, partial: bool) -> list[str] | None:
    """None unless all are dates or, with `partial`, years or months."""
    standard = _as_standard(date_readings(pl.Series(literals))[0]).to_list()
    for at, literal in enumerate(literals):
        if found := _YEAR_OR_MONTH.fullmatch(literal):
            standard[at] = "-".join(part.zfill(2) for part in found.groups() if part) if partial else None
    return None if None in standard else standard


def _standard_column(column: pl.Series, place: str) -> pl.Series | None:
    """None unless most of the column's cells are dates. Then the others become null."""
    if column.dtype in (pl.Date, pl.Datetime):
        return _as_standard(column.dt.epoch("ms") / 1000)
    written = column.drop_nulls().unique(maintain_order=True)
    if column.dtype == pl.String:
        written = written.filter(written.str.contains(_WRITTEN_DATE))
        if 2 * column.is_in(written.implode()).sum() <= column.count():
            return None
        seconds, other = sorted(date_readings(written), key=pl.Series.null_count)
        if other.null_count() == seconds.null_count():
            for unclear in written.filter(seconds.ne_missing(other)).head(1):
                raise DataError(
                    f"{place}: {unclear!r} may have the day or the month first, and no row settles which.\n"
                    "Write dates with the year first: 2015-01-31."
                )
    elif column.dtype.is_numeric():
        times, time_format = parse_times(written, lambda _: place)
        if time_format in ("number", "year"):
            return None
        seconds = pl.Series(convert_times(times, time_format, "seconds"))
    else:
        return None
    return column.replace_strict(written, _as_standard(seconds), default=None, return_dtype=pl.String)


def _as_standard(seconds: pl.Series) -> pl.Series:
    moments = (seconds.clip(-6e10, 2e11).floor() * 1000).cast(pl.Int64).cast(pl.Datetime("ms"))
    return moments.dt.to_string("%Y-%m-%d %H:%M:%S").str.strip_suffix(" 00:00:00")
