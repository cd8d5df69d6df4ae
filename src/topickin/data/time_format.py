"""Stored times, written back in the user's own units."""

from datetime import datetime, timedelta

from topickin.data.corpus import TimeFormat

_EPOCH = datetime(1970, 1, 1)


def format_time(value: float, time_format: TimeFormat) -> str:
    """`1863`, `2015-01-31`, `20150131` and so on: a form that `parse_times` reads back."""
    if time_format in ("number", "order"):
        return f"{value:.0f}" if abs(value) >= 1e5 else f"{value:.6g}"
    if time_format in ("year", "seconds", "milliseconds"):
        return str(round(value))
    moment = _EPOCH + timedelta(seconds=round(value))
    if time_format == "datetime":
        return moment.isoformat(" ")
    day = moment.date().isoformat()
    return day.replace("-", "") if time_format == "compact_date" else day
