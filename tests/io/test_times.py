from datetime import UTC, date, datetime

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from topickin.data.time_format import format_time
from topickin.data.times import parse_times
from topickin.errors import DataError

DAY = datetime(2015, 1, 31, tzinfo=UTC).timestamp()


def parse(values, time_format=None):
    times, time_format = parse_times(pl.Series(values), lambda row: f"log.tsv, line {row + 1}", time_format)
    return times.tolist(), time_format


@pytest.mark.parametrize(
    "value",
    [
        *(
            "2015-01-31",
            "2015/1/31",
            "2015.1.31",
            "2015年1月31日",
            "２０１５年１月３１号",
            " 2015 年 1 月 31 日",
        ),
        *("31/1/2015", "1/31/2015", "31 Jan 2015", "January 31, 2015", "2015-01-31T08:00:00+08:00"),
        *("2015-01-31 00:00:00.0", "2015/1/31 12:00 AM", date(2015, 1, 31), datetime(2015, 1, 31)),
    ],
)
def test_dates(value):
    assert parse([value]) == ([DAY], "date")


@pytest.mark.parametrize(
    ("value", "time", "time_format", "shown"),
    [
        ("1790", 1790, "year", "1790"),
        ("2015年", 2015, "year", "2015"),
        (17, 17, "number", "17"),
        ("2.5", 2.5, "number", "2.5"),
        ("1422662400", DAY, "seconds", "1422662400"),
        (1422662400000, DAY * 1000, "milliseconds", "1422662400000"),
        (20150131, DAY, "compact_date", "20150131"),
        ("201501", DAY - 30 * 86400, "date", "2015-01-01"),
        ("20150131010203", DAY + 3723, "datetime", "2015-01-31 01:02:03"),
        ("2015/1/31 下午3:05", DAY + 54300, "datetime", "2015-01-31 15:05:00"),
        ("1790-01-08", -5679590400, "date", "1790-01-08"),
    ],
)
def test_each_clock(value, time, time_format, shown):
    assert parse([value]) == ([time], time_format)
    assert format_time(time, time_format) == shown


@given(
    st.lists(st.dates(date(1700, 1, 1), date(2099, 1, 1)), min_size=1),
    st.sampled_from(["date", "compact_date"]),
)
def test_shown_dates_read_back(days, time_format):
    times, _ = parse(days)
    assert parse([format_time(time, time_format) for time in times]) == (times, time_format)


def test_one_row_settles_the_order_of_day_and_month():
    assert parse(["1/2/2015", "31/1/2015"])[0] == [DAY + 86400, DAY]
    assert parse(["2/1/2015", "1/31/2015"])[0] == [DAY + 86400, DAY]


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (["1/1/2015", "1/2/2015"], "day or the month"),
        (["31/1/2015", "1/31/2015"], "cannot be read"),
        (["2015-01-31", None], "missing"),
        (["2015", "\\N"], "missing"),
        ([1.0, float("nan")], "missing"),
        (["2015", "soon", "2016"], "not a number"),
        (["1", "inf"], "not a number"),
        (["20150131", "20150231"], "cannot be read"),
        (["2015-01-31", "15/1/31"], "cannot be read"),
        (["2015-01-31", "2015-01-31 25:00"], "cannot be read"),
        ([1422662400, 1422662400000, 1422662401], "milliseconds"),
    ],
)
def test_errors_name_the_line(values, cause):
    with pytest.raises(DataError, match=rf"log\.tsv, line 2: .*{cause}"):
        parse(values)


@pytest.mark.parametrize(
    ("value", "time_format", "time"),
    [
        ("2015/1/31", "milliseconds", DAY * 1000),
        (DAY * 1000, "date", DAY),
        ("20150131", "year", 2015),
        (2015, "number", 2015),
    ],
)
def test_new_times_join_an_existing_scale(value, time_format, time):
    assert parse([value], time_format) == ([time], time_format)


@pytest.mark.parametrize(
    ("value", "time_format"), [("2015", "date"), ("7", "seconds"), ("2015-01-31", "number")]
)
def test_new_times_with_no_place_on_the_scale(value, time_format):
    with pytest.raises(DataError, match="line 1: the new times are"):
        parse([value], time_format)


def test_a_pattern_settles_what_cannot_be_told():
    def by(pattern, *values):
        return parse_times(pl.Series(values), lambda row: f"line {row + 1}", pattern=pattern)[0].tolist()

    assert by("%d/%m/%y", "31/01/15", "01/02/15") == [DAY, DAY + 86400]
    assert by("%y%m%d", 150131) == [DAY]
    assert by("%d/%b/%Y:%H:%M:%S.%f %z", "31/Jan/2015:08:00:00.5 +0800") == [DAY + 0.5]
    with pytest.raises(DataError, match=r"line 2: .* is not written as %d/%m/%y"):
        by("%d/%m/%y", "31/01/15", "01/31/15")


def test_times_whose_span_would_overflow_are_refused():
    with pytest.raises(DataError, match=r"line 1: .* is beyond"):
        parse(["-1e308", "1e308"])


@pytest.mark.parametrize("value", ["2015-01-31T00:00:00.000Z", "2015-01-31 08:00:00+08", "2015-01-31T00:00"])
def test_standard_timestamps_alone_and_among_others(value):
    assert parse([value])[0] * 2 == parse([value, "31 Jan 2015"])[0] == [DAY, DAY]
