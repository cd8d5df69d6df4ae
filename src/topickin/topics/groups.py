"""The values of a column, or times, as numbered groups in their natural order."""

from typing import Literal, NamedTuple

import numpy as np
import polars as pl

from topickin.data.corpus import TimeFormat
from topickin.data.times import parse_times
from topickin.errors import DataError, UsageError

Period = Literal["day", "week", "month", "quarter", "year", "decade"]

MOST_VALUES = 300
"""A column of numbers with more distinct values is cut into ranges."""

_DAYS: dict[Period, float] = {
    "day": 1,
    "week": 7,
    "month": 30.4,
    "quarter": 91.3,
    "year": 365.2,
    "decade": 3652,
}
_MOST_PERIODS, _RANGES = 100, 50
_SECONDS_A_DAY = 86_400


class Groups(NamedTuple):
    labels: list[str]
    numbers: np.ndarray
    """Each value's place in `labels`, or -1 where it is missing."""


def column_groups(values: pl.Series, every: Period | None) -> Groups:
    """Periods for a column of times, ranges for one of many numbers, and otherwise its distinct values."""
    present = _present(values)
    times = column_times(values, insist=every is not None)
    if times is not None:
        labels, found = time_groups(*times, every)
    elif values.dtype.is_numeric():
        labels, found = _number_groups(values.filter(present).cast(pl.Float64).to_numpy())
    else:
        texts = values.filter(present).cast(pl.String)
        labels, found = texts.unique().sort().to_list(), texts.rank("dense").to_numpy().astype(np.int64) - 1
    numbers = np.full(len(values), -1, np.int64)
    numbers[present.to_numpy()] = found
    return Groups(labels, numbers)


def column_times(values: pl.Series, insist: bool = False) -> tuple[np.ndarray, TimeFormat] | None:
    """The values that are present, as times. None if they are no times, unless `insist` makes that an error.

    Numbers other than years are taken for times only with `insist`: 1,500,000,000 may count downloads.
    """
    values = values.filter(_present(values))
    if values.is_empty() or (
        values.dtype.is_numeric() and not insist and not values.is_between(1000, 2999).all()
    ):
        return None
    try:
        times, time_format = parse_times(values, lambda _: f"The column {values.name!r}")
    except DataError as error:
        if insist:
            raise UsageError(f"`every` needs a column of dates. {error}") from None
        return None
    is_calendar = time_format in ("year", "date", "compact_date", "datetime")
    return (times, time_format) if insist or is_calendar else None


def time_groups(times: np.ndarray, time_format: TimeFormat, every: Period | None) -> Groups:
    """Calendar periods in UTC. Without `every`, the shortest of which the times span at most 100."""
    if time_format in ("number", "order"):
        if every is not None:
            raise UsageError("These times are plain numbers, which have no calendar. Leave out `every`.")
        return _number_groups(times)
    if time_format == "year":
        if every not in (None, "year", "decade"):
            raise UsageError(f"These times are whole years, so `every` is year or decade, not {every!r}.")
        days = (times.astype(np.int64) - 1970).astype("datetime64[Y]").astype("datetime64[D]")
        every = every or "year"
    else:
        per_day = _SECONDS_A_DAY * (1000 if time_format == "milliseconds" else 1)
        days = (times // per_day).astype(np.int64).astype("datetime64[D]")
    span = np.ptp(days.astype(np.int64))
    every = every or next(
        (period for period, length in _DAYS.items() if span < _MOST_PERIODS * length), "decade"
    )
    starts, numbers = np.unique(_period_starts(days, every), return_inverse=True)
    return Groups(starts.astype(str).tolist(), numbers)


def _period_starts(days: np.ndarray, every: Period) -> np.ndarray:
    """The first day, month or year of each day's period. NumPy counts these from Thursday, 1 January 1970."""
    unit, length, offset = {
        "day": ("D", 1, 0),
        "week": ("D", 7, 3),
        "month": ("M", 1, 0),
        "quarter": ("M", 3, 0),
        "year": ("Y", 1, 0),
        "decade": ("Y", 10, 0),
    }[every]
    steps = days.astype(f"datetime64[{unit}]").astype(np.int64)
    return (steps - (steps + offset) % length).astype(f"datetime64[{unit}]")


def _number_groups(values: np.ndarray) -> Groups:
    """Each distinct number; or, if there are many, ranges of a round width, each named by its lower end."""
    distinct, numbers = np.unique(values, return_inverse=True)
    if len(distinct) > MOST_VALUES:
        least = distinct[-1] / _RANGES - distinct[0] / _RANGES
        widths = 10 ** np.floor(np.log10(least)) * np.array([1, 2, 5, 10])
        width = widths[(widths >= least).argmax()]
        distinct, numbers = np.unique(np.floor(values / width + 1e-9) * width, return_inverse=True)
    return Groups([f"{value:.15g}" for value in distinct.tolist()], numbers)


def _present(values: pl.Series) -> pl.Series:
    if values.dtype.is_float():
        return values.is_finite().fill_null(False)
    return (values != "").fill_null(False) if values.dtype == pl.String else values.is_not_null()
