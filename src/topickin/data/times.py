"""A column of times, however it was written, as numbers on one scale."""

from typing import NoReturn

import numpy as np
import polars as pl

from topickin.data.corpus import TimeFormat
from topickin.data.dates import DAY_SECONDS, date_readings
from topickin.data.time_format import format_time
from topickin.errors import DataError, UsageError
from topickin.io.cells import Locate
from topickin.notes import note

MAX_TIME = 1e19  # past Unix nanoseconds, and small enough that the square of a span fits a float64

_FORMAT_NAMES = {
    "order": "places in a sequence",
    "number": "plain numbers",
    "year": "years",
    "seconds": "Unix seconds",
    "milliseconds": "Unix milliseconds",
    "date": "dates",
    "compact_date": "dates",
    "datetime": "dates",
}
_ISO_FORMATS = ("%Y-%m-%d", "%Y-%m-%d %H:%M:%S%.f", "%Y-%m-%d %H:%M:%S%.f%#z", "%Y-%m-%d %H:%M")
_MISSING = ["", "\\n", "null", "nan", "na", "n/a", "none", "nat"]
_FIRST_SECONDS, _FIRST_MILLISECONDS, _PAST_MILLISECONDS = 1e8, 1e11, 1e14
_EXCEL_1970, _EXCEL_2070 = 25_569, 62_094  # a spreadsheet counts days from 1900


def parse_times(
    values: pl.Series, locate: Locate, time_format: TimeFormat | None = None, pattern: str | None = None
) -> tuple[np.ndarray, TimeFormat]:
    """The times as float64, and how they were written. `locate(row)` names a row's file and line.

    Numbers stay as given and dates become Unix seconds, in UTC unless they state an offset.
    With `time_format`, the times are put on that scale, or refused if they have no place on it.
    `pattern` is a `strftime` pattern that all the values follow; without it, their form is told from them.
    """
    if values.is_empty():
        return np.empty(0), time_format or "number"
    if pattern is None and values.dtype == pl.String:
        values = _typed_if_standard(values)
    _refuse_missing(values, locate)
    if pattern is not None and values.dtype not in (pl.Date, pl.Datetime):
        values = _by_pattern(values, pattern, locate)
    times, found = _read(values, locate, time_format)
    if time_format is None:
        return times, found
    try:
        return convert_times(times, found, time_format), time_format
    except DataError as error:
        raise DataError(f"{locate(0)}: {error}") from None


def convert_times(times: np.ndarray, source: TimeFormat, target: TimeFormat) -> np.ndarray:
    """Times that were written as `source`, on the scale of `target`."""
    if source == target:
        return times
    if source == "number" and target == "year" and ((times >= 0) & (times < 10_000)).all():
        return times
    if source in ("number", "year", "order") or target in ("number", "order"):
        raise DataError(
            f"the new times are {_FORMAT_NAMES[source]}, but the model's are {_FORMAT_NAMES[target]}.\n"
            f"Write the new times as {_FORMAT_NAMES[target]}."
        )
    seconds = times / 1000 if source == "milliseconds" else times
    if target == "year":
        return seconds.astype("datetime64[s]").astype("datetime64[Y]").astype(np.float64) + 1970
    return seconds * 1000 if target == "milliseconds" else seconds


def _read(values: pl.Series, locate: Locate, expected: TimeFormat | None) -> tuple[np.ndarray, TimeFormat]:
    if values.dtype in (pl.Date, pl.Datetime):
        return _with_date_format(values.dt.epoch("ms").to_numpy() / 1000)
    if not values.dtype.is_numeric():
        values = _as_text(values, locate).str.normalize("NFKC").str.strip_chars().str.strip_suffix("年")
    numbers = values.cast(pl.Float64, strict=False)
    if numbers.null_count() * 2 >= len(numbers):
        return _with_date_format(_read_dates(values, locate))
    times = numbers.to_numpy(writable=True)
    if not (finite := np.isfinite(times)).all():
        _refuse(values, ~finite, locate, "is not a number, as the other times are", "Write all times alike")
    if (huge := np.abs(times) > MAX_TIME).any():
        _refuse(values, huge, locate, f"is beyond ±{MAX_TIME:g}, the limit", "Correct it, or remove the row")
    if expected == "number":
        return times, "number"
    if times.min() >= _EXCEL_1970 and times.max() < _EXCEL_2070:
        seconds, time_format = _with_date_format(np.round((times - _EXCEL_1970) * DAY_SECONDS))
        first = format_time(seconds[0], time_format)
        note(f"{locate(0)}: the times are read as Excel's dates, so {values[0]} is {first}.")
        return seconds, time_format
    if digits := _compact_digits(times):
        seconds = _read_dates(numbers.cast(pl.Int64, strict=False).cast(pl.String), locate)
        return (seconds, "compact_date") if digits == 8 else _with_date_format(seconds)
    return times, _number_format(times, values, locate)


def _by_pattern(values: pl.Series, pattern: str, locate: Locate) -> pl.Series:
    text = _as_text(values, locate).str.strip_chars()
    try:  # Python writes a fraction of a second as `.%f`, and Polars as `%.f`
        dates = text.str.to_datetime(pattern.replace(".%f", "%.f"), time_unit="ms", strict=False)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        cause = str(error).partition("\n")[0]
        raise UsageError(f"`time_format` is a strftime pattern, such as %d/%m/%Y %H:%M. {cause}") from None
    if dates.has_nulls():
        remedy = "Correct that row, or `time_format`"
        _refuse(values, dates.is_null().to_numpy(), locate, f"is not written as {pattern}", remedy)
    return dates


def _typed_if_standard(values: pl.Series) -> pl.Series:
    """Numbers and ISO timestamps, which programs write by the million, are read in one step."""
    if not values.head(1).cast(pl.Int64, strict=False).has_nulls():
        numbers = values.cast(pl.Int64, strict=False)
        return values if numbers.has_nulls() else numbers
    if values.str.contains(r"^[0-9]{4}-[0-9]{2}-").fill_null(False).all():
        for form in _ISO_FORMATS:
            form = form.replace(" ", "T") if "T" in values[0] else form
            if not values.head(1).str.to_datetime(form, time_unit="ms", strict=False).has_nulls():
                dates = values.str.to_datetime(form, time_unit="ms", strict=False)
                return values if dates.has_nulls() else dates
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


def _number_format(times: np.ndarray, values: pl.Series, locate: Locate) -> TimeFormat:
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


def _with_date_format(seconds: np.ndarray) -> tuple[np.ndarray, TimeFormat]:
    return seconds, "datetime" if (seconds % DAY_SECONDS).any() else "date"


def _read_dates(values: pl.Series, locate: Locate) -> np.ndarray:
    distinct = values.unique(maintain_order=True)  # a log repeats a few dates many times
    best, other = sorted(date_readings(distinct), key=pl.Series.null_count)
    if best.has_nulls():
        unread = values.is_in(distinct.filter(best.is_null()).implode())
        remedy = "Write every time in one way, such as 2015-01-31, or give its pattern as `time_format`"
        _refuse(values, unread.to_numpy(), locate, "cannot be read as a date like the others", remedy)
    if not other.has_nulls() and (best != other).any():
        unclear = values.is_in(distinct.filter(best != other).implode())
        cause = "may have the day or the month first, and no row settles which"
        remedy = 'Write the year first, or say which: `time_format="%d/%m/%Y"` has the day first'
        _refuse(values, unclear.to_numpy(), locate, cause, remedy)
    return values.replace_strict(distinct, best, return_dtype=pl.Float64).to_numpy(writable=True)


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
