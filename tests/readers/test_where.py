import polars as pl
import pytest
from readers.reading import read

from topickin.corpus.items import ItemTable
from topickin.corpus.where import matching
from topickin.errors import UsageError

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


def test_there_must_be_a_table():
    with pytest.raises(UsageError, match="--items"):
        matching(ItemTable(), "stars > 3")
