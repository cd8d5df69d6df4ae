"""A log's times and order."""

import pytest
from reading_helpers import documents_of, read, rows_of

from topickin.errors import DataError, UsageError

DAY = 86_400


@pytest.mark.parametrize(
    ("text", "times"),
    [
        ("user,item,timestamp\nu,a,1400000000\nu,b,1400000005\n", [1_400_000_000, 1_400_000_005]),
        ("用户,游戏,日期\nu,a,1970-01-02\nu,b,1970-01-03\n", [DAY, 2 * DAY]),
        ("user,item,day\nu,a,1\nu,b,2\n", [1, 2]),
        (
            "user,item,dt,created_at\nu,a,1970-01-02,1970-01-02T00:00:01Z\nu,b,1970-01-02,1970-01-02T00:00:02Z\n",
            [DAY + 1, DAY + 2],
        ),
        ("user,item,time,date\nu,a,08:00,02/01/1970\nu,b,09:00,13/01/1970\n", [DAY, 12 * DAY]),
        ("u::a::7::1400000000\nu::b::8::1400000005\n", [1_400_000_000, 1_400_000_005]),
    ],
)
def test_times_are_taken_by_default_but_not_modelled(saved, text, times):
    corpus = read(saved(text))
    assert corpus.times.tolist() == times and corpus.topic_times is None
    assert read(saved(text), time="none").times is None


@pytest.mark.parametrize(
    "text", ["u,a,7\nu,b,8\n", "user,item,released\nu,a,2020-01-01\n", "user,item,playtime\nu,a,30\n"]
)
def test_other_columns_are_no_times(saved, text):
    assert read(saved(text)).times is None


@pytest.mark.parametrize("good", ["1400000000", "2020-01-01", "2020-01-01 10:00:00"])
def test_a_bad_time_is_an_error_only_in_a_named_column(saved, caplog, good):
    path = saved("user,item,time\n" + f"u,a,{good}\n" * 150 + "u,b,soon\n")
    assert read(path).times is None and "line 152" in caplog.text
    with pytest.raises(DataError, match="line 152"):
        read(path, time="time")


def test_a_pattern_settles_dates(saved):
    path = saved("user,item,date\nu,a,02/01/1970\n")
    assert read(path, time_format="%d/%m/%Y").times.tolist() == [DAY]
    assert read(path, time_format="%m/%d/%Y", time="date").topic_times.tolist() == [31 * DAY]
    with pytest.raises(UsageError, match="`time_format` needs"):
        read(saved("u,a\n"), time_format="%Y")


@pytest.mark.parametrize(
    "data",
    [
        "u c a\nv a\nnobody\nu 7.0\n",
        'user_id\titems\nu\t["c","a",7]\nv\t["a"]\n',
        "u\x01c\x02a\x027\nv\x01a\x02\\N\n",
        {"u": ["c", "a", 7.0], "v": ["a"]},
    ],
)
def test_sequences(saved, data):
    corpus = read(saved(data) if isinstance(data, str) else data, format="sequences")
    assert rows_of(corpus) == [("u", "c", 0), ("u", "a", 1), ("u", "7", 2), ("v", "a", 0)]
    assert corpus.time_format == "order" and corpus.topic_times is None


def test_sequences_with_words(saved):
    corpus = read(
        saved("u b a\nv a b\n"), format="sequences", items={"id": ["a"], "tags": ["war"]}, tags="tags"
    )
    assert documents_of(corpus) == {"b": ["u", "v"], "a": ["u", "v", "war"]}
    assert corpus.times[:4].tolist() == [0, 1, 1, 0]
