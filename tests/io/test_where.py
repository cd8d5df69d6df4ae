import polars as pl
import pytest
from reading_helpers import read

from topickin.data.corpus import ItemTable
from topickin.data.where import matching, matching_rows
from topickin.data.where_limits import check_condition
from topickin.errors import DataError, UsageError
from topickin.io.cells import typed

TABLE = """id,a.stars,downloads,code,category,free,released,size
007,4.5,"1,500",01,games,TRUE,2015-01-31,1.500
7,3,200,1,"select; tools",FALSE,2016-01-31,20
8,\\N,N/A,2,games,,2017-01-31,30
"""


@pytest.fixture
def items(saved):
    return read(pl.DataFrame({"user": [1] * 4, "item": ["007", "7", "8", "9"]}), items=saved(TABLE)).items


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("stars > 3 and Downloads > 1000", [0]),
        ("not (stars > 3)", [1]),
        ("stars is null", [2, 3]),
        ("id in ('007', '9')", [0, 3]),
        ("code = '01'", [0]),
        ("category = 'select; tools'", [1]),
        ("upper(category) like 'GA%' and free", [0]),
        ("released >= '2016-01-01'", [1, 2]),
        ("true", [0, 1, 2, 3]),
    ],
)
def test_conditions(items, expression, expected):
    assert matching(items, expression).nonzero()[0].tolist() == expected


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("strs > 3", "Did you mean"),
        ("stars >", "not an SQL condition"),
        ("stars > 3 downloads > 1", "not an SQL condition"),
        ("stars > 3 d", "not an SQL condition"),
        ("stars > 3 as good", "not an SQL condition"),
        ("stars > 3) or (true", "not an SQL condition"),
        ("", "not an SQL condition"),
        ("stars", "needs a condition"),
        ("category > 3", "'games'"),
        ("size > 3", "'1.500'"),
        ("id in (select id from read_csv('other.csv'))", "no subquery"),
        ("repeat(category, 9) = ''", "no function repeat"),
        ("(" * 5000 + "true" + ")" * 5000, "too long"),
    ],
    ids=lambda value: value[:30],
)
def test_wrong_conditions(items, expression, message):
    with pytest.raises(UsageError, match=message):
        matching(items, expression)


@pytest.mark.parametrize(
    "dates",
    [
        ("2015-01-31", "2015-02-01", "2015-10-02"),
        ("2015-01-31 00:00:00", "2015-02-01 00:00:00", "2015-10-02 08:00:00"),
        ("2015/1/31", "2015/2/1", "2015/10/2"),
        ("2015年1月31日", "2015年2月1日", "2015年10月2日"),
        ("1/31/2015", "2/1/2015", "10/2/2015"),
        ("31.01.2015", "01.02.2015", "02.10.2015"),
        ("31 Jan 2015", "1 Feb 2015", "2 Oct 2015"),
        (20150131, 20150201, 20151002),
        (42035, 42036, 42279),
    ],
    ids=lambda dates: str(dates[0]),
)
def test_dates_compare_as_dates_however_they_are_written(dates):
    table = pl.DataFrame({"released": [*dates, "unknown" if isinstance(dates[0], str) else None]})
    for condition, expected in {
        "released > '2015-01-31'": [1, 2],
        "'2015/2/1' >= released": [0, 1],
        "released between '2015-2-1' and '2015-9-30'": [1],
        "released < DATE '2015-02-01'": [0],
        "released in ('2015-02-01')": [1],
    }.items():
        assert matching_rows(table, condition).nonzero()[0].tolist() == expected, condition


def test_dates_whose_order_is_unclear_are_refused():
    with pytest.raises(DataError, match=r"'released'.*'01/02/2015' may have the day or the month first"):
        matching_rows(pl.DataFrame({"released": ["01/02/2015"]}), "released > '2015-01-15'")


@pytest.mark.parametrize(
    "cells", [("2 500 000", "1 200,5"), ("2.500.000", "1.200,5"), ("2,500,000", "1,200.5")]
)
def test_grouped_thousands(cells):
    assert typed(pl.Series([*cells, "90"])).to_list() == [2_500_000, 1200.5, 90]


def test_there_must_be_a_table():
    with pytest.raises(UsageError, match="`items`"):
        matching(ItemTable(), "stars > 3")


def test_only_a_column_of_dates_makes_dates_of_its_literals():
    table = pl.DataFrame({"version": ["2020.1", "2020.10"], "released": ["2015/1/31", "2015/2/1"]})
    for condition in (
        "version = '2020.1' and released > '2000-01-01'",
        "released like '2015/1/%' and released > '2015'",
        "released < '2015-01-31T08:00:00'",
    ):
        assert matching_rows(table, condition).tolist() == [True, False], condition


@pytest.mark.parametrize(
    "wrapper",
    [
        *("nullif({}, 0)", "left({}, x)", "({}) between 0 and 1", "{} between 0 and 1", "({}) in (x, x, x)"),
        *("case {} when 1 then 1 when 2 then 2 end", "{} like x", "substr({}, x, x)", "extract(dow from {})"),
    ],
)
def test_nesting_that_doubles_the_work_is_refused(wrapper):
    condition = "x"
    for _ in range(24):
        condition = wrapper.format(condition)
    with pytest.raises(UsageError, match="`rows` is nested too deeply"):
        check_condition(condition, "rows")


def test_long_flat_conditions_are_not_refused():
    table = pl.DataFrame({"x": [7, -1]})
    assert matching_rows(table, f"x in ({', '.join(map(str, range(10_000)))})").tolist() == [True, False]
    ranges = " or ".join(f"nullif(x, 0) between {at} and {at}" for at in range(40))
    assert matching_rows(table, ranges).tolist() == [True, False]


@pytest.mark.parametrize("name", ["user", "date", "time", "timestamp", "day", "event", "order", "count"])
def test_a_logs_usual_headings_need_no_quotes(name):
    assert matching_rows(pl.DataFrame({name: ["user", "b"]}), f"{name} = 'user'").tolist() == [True, False]
