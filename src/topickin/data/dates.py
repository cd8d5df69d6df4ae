"""Dates written as text. Each is split into its day and its time of day, which Polars reads by a table."""

from collections.abc import Callable
from functools import partial

import polars as pl

DAY_SECONDS = 86_400

# Days are read after every run of punctuation, 年 and 月 among it, has become one hyphen.
_DAY_FORMATS = ("%Y-%m-%d", "%Y%m%d", "%d-%b-%Y", "%b-%d-%Y", "%Y-%b-%d")
_DAY_FIRST, _MONTH_FIRST = "%d-%m-%Y", "%m-%d-%Y"
_CLOCK_FORMATS = ("%H:%M:%S%.f", "%H:%M", "%H%M%S", "%I:%M:%S%.f%p", "%I:%M%p", "%p%I:%M:%S%.f", "%p%I:%M")
_CLOCK_SPELLINGS = {" ": "", "上午": "am", "下午": "pm", "时": ":", "点": ":", "分": ":", "秒": ""}
_DAY_AND_CLOCK = (
    r"^(?:(?<compact>[0-9]{8})t?(?<digits>[0-9]{2}|[0-9]{6})|"
    r"(?<day>.+?)(?:(?:[t, ]+|[日号])(?<clock>(?:上午|下午)? ?[0-9]{1,2}[:时点].*?))?)"
)
_ZONE = r" ?(?:z|utc|gmt)?(?:(?<sign>[+-])(?<hours>[0-9]{1,2}):?(?<minutes>[0-9]{2})?)?$"
_YEAR_1000 = -30_610_224_000


def date_readings(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Unix seconds, with `1/2/2015` read day first and read month first. Null for what is no date."""
    parts = text.str.to_lowercase().str.extract_groups(_DAY_AND_CLOCK + "z?$").struct.unnest()
    days, clocks = parts["compact"].fill_null(parts["day"]), parts["digits"].fill_null(parts["clock"])
    clocks = clocks.fill_null("0:00")
    seconds = _by_distinct(clocks, _seconds_of_day)
    day_first, month_first = (
        _by_distinct(days, partial(_midnight, year_last=order)) + seconds
        for order in (_DAY_FIRST, _MONTH_FIRST)
    )
    return day_first, month_first


def _by_distinct(text: pl.Series, read: Callable[[pl.Expr], pl.Expr]) -> pl.Series:
    """Timestamps are nearly all distinct, but their days and their times of day are few."""
    distinct = text.unique()
    values = distinct.to_frame("text").select(read(pl.col("text"))).to_series()
    return text.replace_strict(distinct, values, return_dtype=pl.Float64)


def _midnight(day: pl.Expr, year_last: str) -> pl.Expr:
    day = day.str.replace_all(r"[^0-9a-z]+", "-").str.strip_chars("-").str.replace(r"([a-z]{3})[a-z]+", "$1")
    day = day.str.replace(r"^([0-9]{4})(?:-([0-9]{1,2})|([0-9]{2}))$", "$1-$2$3-1")  # a month's first day
    readings = (_seconds(day, form) for form in (*_DAY_FORMATS, year_last))
    return pl.coalesce(pl.when(seconds >= _YEAR_1000).then(seconds) for seconds in readings)  # not 15/1/31


def _seconds_of_day(clock: pl.Expr) -> pl.Expr:
    """Seconds from midnight UTC."""
    zone = clock.str.extract_groups(_ZONE).struct
    hours, minutes = (zone[name].cast(pl.Float64).fill_null(0) for name in ("hours", "minutes"))
    offset = (hours * 3600 + minutes * 60) * pl.when(zone["sign"] == "-").then(-1).otherwise(1)
    clock = clock.str.replace(_ZONE, "").str.replace_many(_CLOCK_SPELLINGS).str.strip_suffix(":")
    clock = "1970-01-01 " + clock.str.replace(r"^(\D*[0-9]{1,2})$", "$1:00")
    return pl.coalesce(_seconds(clock, f"%Y-%m-%d {form}") for form in _CLOCK_FORMATS) - offset


def _seconds(text: pl.Expr, form: str) -> pl.Expr:
    return text.str.to_datetime(form, time_unit="ms", strict=False).dt.epoch("ms") / 1000
