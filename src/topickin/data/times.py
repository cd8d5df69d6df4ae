"""A column of times, however it was written, as numbers on one scale."""

from typing import NoReturn

import numpy as np
import polars as pl

from topickin.data.corpus import TimeFormat
from topickin.data.time_format import format_time
from topickin.errors import DataError
from topickin.io.cells import Locate
from topickin.notes import note

_FORMAT_NAMES: dict[TimeFormat, str] = {
    "number": "plain numbers",
    "year": "years",
    "seconds": "Unix seconds",
    "milliseconds": "Unix milliseconds",
    "date": "dates",
    "compact_date": "dates",
    "datetime": "dates",
}
_MISSING = ["", "\\n", "null", "nan", "na", "n/a", "none", "nat"]
_DAY = 86_400
_FIRST_SECONDS, _FIRST_MILLISECONDS, _PAST_MILLISECONDS = 1e8, 1e11, 1e14
_EXCEL_1970, _EXCEL_2070 = 25_569, 62_094  # a spreadsheet counts days from 1900
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_TIME_OF_DAY = (
    r"(?:[t ]*(?<before>上午|下午)? ?(?<hour>[0-9]{1,2})[:时点](?:(?<minute>[0-9]{1,2})分?)?"
    r"(?::?(?<second>[0-9]{1,2}(?:\.[0-9]+)?)秒?)? ?(?<after>am|pm)?"
    r" ?(?:z|utc|gmt)?(?:(?<sign>[+-])(?<zone_hour>[0-9]{1,2}):?(?<zone_minute>[0-9]{2})?)?)?$"
)
_DATE = r"^(?<a>[0-9]{1,4})[-/.年](?<b>[0-9]{1,2})(?:[-/.月](?<c>[0-9]{1,4})[日号]?|月)?"
# Each form is rewritten as the year-first date that _DATE reads.
_OTHER_FORMS = {
    r"^([0-9]{4})([0-9]{2})([0-9]{2})t?([0-9]{2})([0-9]{2})([0-9]{2})(z?)$": "$1-$2-$3 $4:$5:$6",
    r"^([0-9]{4})([0-9]{2})([0-9]{2})([0-9]{2})$": "$1-$2-$3 $4:00",
    r"^([0-9]{4})([0-9]{2})([0-9]{2})\b": "$1-$2-$3",
    r"^([0-9]{4})([0-9]{2})$": "$1-$2",
    r"^([0-9]{1,2})[ -]([a-z]{3})[a-z]*[ ,-]+([0-9]{4})": "$3-$2-$1",
    r"^([a-z]{3})[a-z]*\.? ([0-9]{1,2}),? ([0-9]{4})": "$3-$1-$2",
    r" ?([年月]) ?| ([日号])": "$1$2",
}


def parse_times(
    values: pl.Series, locate: Locate, time_format: TimeFormat | None = None
) -> tuple[np.ndarray, TimeFormat]:
    """The times as float64, and how they were written. `locate(row)` names a row's file and line.

    Numbers stay as given and dates become Unix seconds, in UTC unless they state an offset.
    With `time_format`, the times are put on that scale, or refused if they have no place on it.
    """
    if values.is_empty():
        return np.empty(0), time_format or "number"
    _refuse_missing(values, locate)
    times, found = _read(values, locate, time_format)
    if time_format is None:
        return times, found
    try:
        return convert_times(times, found, time_format), time_format
    except DataError as error:
        raise DataError(f"{locate(0)}: {error}") from None


def convert_times(times: np.ndarray, source: TimeFormat, target: TimeFormat) -> np.ndarray:
    """Times of the `source` clock on the scale of the `target` clock."""
    if source == target:
        return times
    if source == "number" and target == "year" and ((times >= 0) & (times < 10_000)).all():
        return times
    if source in ("number", "year") or target == "number":
        raise DataError(
            f"the new times are {_FORMAT_NAMES[source]}, but the model's are {_FORMAT_NAMES[target]}.\n"
            f"Write the new times as {_FORMAT_NAMES[target]}."
        )
    seconds = times / 1000 if source == "milliseconds" else times
    if target == "year":
        return seconds.astype("datetime64[s]").astype("datetime64[Y]").astype(np.float64) + 1970
    return seconds * 1000 if target == "milliseconds" else seconds


def _read(values: pl.Series, locate: Locate, expected: TimeFormat | None) -> tuple[np.ndarray, TimeFormat]:
    if values.dtype == pl.String:
        values = _typed_if_standard(values)
    if values.dtype in (pl.Date, pl.Datetime):
        return _with_date_clock(values.dt.epoch("ms").to_numpy() / 1000)
    if not values.dtype.is_numeric():
        values = _as_text(values, locate).str.normalize("NFKC").str.strip_chars().str.strip_suffix("年")
    numbers = values.cast(pl.Float64, strict=False)
    if numbers.null_count() * 2 >= len(numbers):
        return _with_date_clock(_read_dates(values, locate))
    times = numbers.to_numpy(writable=True)
    if not (finite := np.isfinite(times)).all():
        _refuse(values, ~finite, locate, "is not a number, as the other times are", "Write all times alike")
    if expected == "number":
        return times, "number"
    if times.min() >= _EXCEL_1970 and times.max() < _EXCEL_2070:
        seconds, time_format = _with_date_clock(np.round((times - _EXCEL_1970) * _DAY))
        first = format_time(seconds[0], time_format)
        note(f"{locate(0)}: the times are read as Excel's dates, so {values[0]} is {first}.")
        return seconds, time_format
    if digits := _compact_digits(times):
        seconds = _read_dates(numbers.cast(pl.Int64, strict=False).cast(pl.String), locate)
        return (seconds, "compact_date") if digits == 8 else _with_date_clock(seconds)
    return times, _number_clock(times, values, locate)


def _typed_if_standard(values: pl.Series) -> pl.Series:
    """Hive's timestamps are nearly all distinct, and Polars reads them far faster than the patterns do."""
    if values.str.contains(r"^[0-9]{4}-[0-9]{2}-[0-9]{2} [0-9:.]+$").all():
        typed = values.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", time_unit="ms", strict=False)
        if not typed.has_nulls():
            return typed
    return values


def _as_text(values: pl.Series, locate: Locate) -> pl.Series:
    try:
        return values.cast(pl.String)
    except pl.exceptions.PolarsError:
        raise DataError(f"{locate(0)}: a column of {values.dtype} holds no times. Name another.") from None


def _compact_digits(numbers: np.ndarray) -> int:
    """The width of Hive's 201501, 20150131, 2015013112 or 20150131120000; 0 for other numbers."""
    digits = len(str(int(np.median(numbers))))
    if digits not in (6, 8, 10, 14) or (numbers % 1).any():
        return 0
    year, month = np.divmod(numbers // 10 ** (digits - 6), 100)
    earliest = 1600 if digits == 8 else 1990  # ten digits that begin lower are Unix seconds
    plausible = (year >= earliest) & (year < 2100) & (month >= 1) & (month <= 12)
    return digits if plausible.mean() >= (0.5 if digits == 8 else 1) else 0


def _number_clock(times: np.ndarray, values: pl.Series, locate: Locate) -> TimeFormat:
    if times.min() >= 1000 and times.max() < 2200 and not (times % 1).any():
        return "year"
    if not _FIRST_SECONDS <= np.median(times) < _PAST_MILLISECONDS:
        return "number"
    large = times >= _FIRST_MILLISECONDS
    in_milliseconds = large.mean() > 0.5
    strays = ~large & (times >= _FIRST_SECONDS) & (times < 1e10) if in_milliseconds else large
    if strays.any():
        _refuse(values, strays, locate, "mixes Unix seconds with milliseconds", "Use one unit for all rows")
    return "milliseconds" if in_milliseconds else "seconds"


def _with_date_clock(seconds: np.ndarray) -> tuple[np.ndarray, TimeFormat]:
    return seconds, "datetime" if (seconds % _DAY).any() else "date"


def _read_dates(values: pl.Series, locate: Locate) -> np.ndarray:
    distinct = values.unique(maintain_order=True)  # a log repeats a few dates many times
    text = distinct.str.to_lowercase()
    for form, year_first in _OTHER_FORMS.items():
        text = text.str.replace_all(form, year_first)
    text = text.str.replace_many(_MONTHS, [str(month) for month in range(1, 13)])
    parts = text.str.extract_groups(_DATE + _TIME_OF_DAY).struct.unnest()

    a, b, c = pl.col("a"), pl.col("b"), pl.col("c")
    year_last = c.str.len_chars() == 4
    year_first_day = pl.when(a.str.len_chars() == 4).then(_midnight(a, b, c.fill_null("1")))
    readings = parts.select(
        day_first=pl.when(year_last).then(_midnight(c, b, a)).otherwise(year_first_day) + _since_midnight(),
        month_first=pl.when(year_last).then(_midnight(c, a, b)).otherwise(year_first_day) + _since_midnight(),
    )
    best, other = sorted(readings, key=pl.Series.null_count)
    if best.has_nulls():
        unread = values.is_in(distinct.filter(best.is_null()).implode())
        remedy = "Write every time in one way, such as 2015-01-31, 20150131, 2015 or Unix seconds"
        _refuse(values, unread.to_numpy(), locate, "cannot be read as a date like the others", remedy)
    if not other.has_nulls() and (best != other).any():
        unclear = values.is_in(distinct.filter(best != other).implode())
        cause = "may have the day or the month first, and no row settles which"
        _refuse(values, unclear.to_numpy(), locate, cause, "Write dates with the year first: 2015-01-31")
    return values.replace_strict(distinct, best, return_dtype=pl.Float64).to_numpy(writable=True)


def _midnight(year: pl.Expr, month: pl.Expr, day: pl.Expr) -> pl.Expr:
    date = pl.concat_str(year, month, day, separator="-").str.to_date("%Y-%m-%d", strict=False)
    return date.cast(pl.Float64) * _DAY


def _since_midnight() -> pl.Expr:
    """Seconds from midnight UTC; null for a time that no clock shows."""
    hour, minute, second, zone_hour, zone_minute = (
        pl.col(name).cast(pl.Float64).fill_null(0)
        for name in ("hour", "minute", "second", "zone_hour", "zone_minute")
    )
    half = pl.coalesce("before", "after")
    valid = (hour <= 24) & (minute < 60) & (second < 61)
    hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * half.is_in(["pm", "下午"]))
    offset = (zone_hour * 3600 + zone_minute * 60) * pl.when(pl.col("sign") == "-").then(-1).otherwise(1)
    return pl.when(valid).then(hour * 3600 + minute * 60 + second - offset)


def _refuse_missing(values: pl.Series, locate: Locate) -> None:
    missing = values.is_null()
    if values.dtype == pl.String:
        missing |= values.str.strip_chars().str.to_lowercase().is_in(_MISSING)
    elif values.dtype.is_float():
        missing |= values.is_nan()
    if missing.any():
        row = missing.arg_true()[0]
        raise DataError(f"{locate(row)}: the time is missing.\nGive every row a time, or remove the row.")


def _refuse(values: pl.Series, bad: np.ndarray, locate: Locate, cause: str, remedy: str) -> NoReturn:
    row = int(bad.argmax())
    raise DataError(f"{locate(row)}: the time {str(values[row])[:40]!r} {cause}.\n{remedy}.")
