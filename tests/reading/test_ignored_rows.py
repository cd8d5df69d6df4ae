"""Rows that are no likes: left out by `rows`, of weight 0, or cancelled."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reading_helpers import documents_of, read, rows_of

from topickin.data.ignored import cancelled, set_aside
from topickin.data.reading.read import read_corpus
from topickin.data.recipe import ReadOptions
from topickin.errors import DataError, UsageError

EVENTS = "user_id,item,event,hours\nv,b,view,\nu,a,play,2\nu,b,view,\nv,a,play,0.5\nv,b,play,9\n"
TAGS = {"items": {"id": ["a"], "tags": ["war"]}, "tags": "tags"}


def test_rows_gives_the_corpus_of_a_filtered_file(saved):
    corpus = read(saved(EVENTS), rows="Event != 'view'", weight="hours")
    assert rows_of(corpus) == [("u", "a", 2), ("v", "a", 0.5), ("v", "b", 9)]
    assert rows_of(corpus.ignored) == [("v", "b", 0), ("u", "b", 0)]
    assert documents_of(
        read(saved(EVENTS), rows="hours >= 2 or user_id = 'v' and item = 'a'")
    ) == documents_of(corpus)


@pytest.mark.parametrize("options", [{}, TAGS])
def test_ignored_rows_have_ids_of_their_own(saved, options):
    corpus = read(saved(EVENTS + "w,a,view,\nu,z,view,\n"), rows="event = 'play'", **options)
    assert documents_of(corpus.ignored) == {"v": ["b"], "u": ["b", "z"], "w": ["a"]}
    assert list(corpus.user_ids) == ["u", "v"] and list(corpus.item_ids) == ["a", "b"]


@pytest.mark.parametrize(
    ("rows", "error", "message"),
    [
        ("hour > 1", UsageError, "Did you mean 'hours'"),
        ("hours > avg(hours)", UsageError, "by itself"),
        ("hours > 99", DataError, "no row is left"),
        ("user_id = 'u'", DataError, "line 4: the weight"),
    ],
)
def test_conditions_that_cannot_be_used(saved, rows, error, message):
    with pytest.raises(error, match=message):
        read(saved(EVENTS), rows=rows, weight="hours")


def test_a_reinstall_counts_only_where_times_show_it(saved):
    path = saved("user,item,n,day\nu,a,1,3\nu,a,-1,2\nu,a,5,1\nu,b,1,1\n")
    assert rows_of(read(path, weight="n")) == [("u", "a", 1, 3), ("u", "b", 1, 1)]
    assert rows_of(read(path, weight="n", time="none")) == [("u", "b", 1)]


ROWS = st.tuples(
    st.sampled_from("uv"), st.sampled_from("abc"), st.sampled_from([-1, 0, 1, 2]), st.integers(1, 3)
)


@settings(max_examples=12, derandomize=True, deadline=None)
@given(st.lists(ROWS, min_size=3, max_size=12), st.booleans())
def test_cancelling_later_equals_cancelling_at_once(rows, is_collective):
    def corpus_of(rows):
        frame = pl.DataFrame([("w", "z", 1, 1), *rows], ["user", "item", "n", "day"], orient="row")
        return read(
            frame, weight="n", **(TAGS | {"items": {"id": ["z"], "tags": ["x"]}} if is_collective else {})
        )

    at_once = corpus_of(rows)
    no_likes = corpus_of([row for row in rows if row[2] <= 0]).ignored
    later = replace(corpus_of([row for row in rows if row[2] > 0]), ignored=no_likes)
    later = set_aside(later, cancelled(later))
    assert np.array_equal(np.sort(later.values), np.sort(at_once.values))
    assert sorted(rows_of(later.ignored) if later.ignored else []) == sorted(
        rows_of(at_once.ignored) if at_once.ignored else []
    )


def test_cancelling_can_be_put_off(saved):
    path = saved("user,item,n\nu,a,1\nu,a,-1\nu,b,1\n")
    corpus = read_corpus(path, ReadOptions(weight="n"), cancel=False)
    assert rows_of(corpus.ignored) == [("u", "a", -1)] and cancelled(corpus).tolist() == [True, False]
