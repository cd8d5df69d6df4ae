import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from small_corpora import collective_of, columns_of, contents, corpus_of, log_of, table_of

from topickin.data.updating.item_tables import with_rows
from topickin.data.updating.merging import merge
from topickin.errors import DataError

USERS, ITEMS, WORDS = ["u1", "u2", "u3", "u4"], ["a", "b", "c", "d"], ["x", "y", "z"]


def documents(ids, tokens):
    return st.dictionaries(st.sampled_from(ids), st.lists(st.sampled_from(tokens), max_size=4), min_size=1)


def pairs(corpus):
    return [(document, token) for document, tokens in contents(corpus).items() for token in tokens]


def assert_traced(old, result, origins):
    """Each token with an origin is that token of `old`, and order is kept."""
    assert all(at < 0 or pair == pairs(old)[at] for pair, at in zip(pairs(result), origins, strict=True))
    assert (np.diff(origins[origins >= 0]) > 0).all()


@given(documents(USERS, ITEMS), documents(USERS, ITEMS), st.booleans())
def test_merging_logs(before, after, keep_repeats):
    old = log_of(before)
    merged, origins = merge(old, log_of(after), keep_repeats)
    expected = {user: list(before.get(user, [])) for user in before | after}
    for user, items in after.items():
        expected[user] += [item for item in items if keep_repeats or item not in before.get(user, [])]
    assert list(contents(merged).items()) == list(expected.items())
    assert merged.item_ids.packed.startswith(old.item_ids.packed)
    assert (origins >= 0).sum() == len(old.words)
    assert_traced(old, merged, origins)


@given(documents(ITEMS, USERS + WORDS), documents(ITEMS, USERS + WORDS))
def test_merging_users_and_text(before, after):
    old = collective_of(before)
    merged, origins = merge(old, collective_of(after), False)
    for item, tokens in contents(merged).items():
        was, now = before.get(item, []), after.get(item, [])
        assert [t for t in tokens if t in USERS] == [
            t for t in was + [t for t in now if t not in was] if t in USERS
        ]
        assert sorted(t for t in tokens if t in WORDS) == sorted(
            [t for t in now if t in WORDS] or [t for t in was if t in WORDS]
        )
    assert_traced(old, merged, origins)


@given(documents(ITEMS, USERS + WORDS))
def test_merging_a_corpus_with_itself_changes_nothing(before):
    old = collective_of(before)
    merged, origins = merge(old, old, False)
    assert contents(merged) == before
    assert origins.tolist() == list(range(len(old.words)))


def test_repeats_are_counted_in_one_note(caplog):
    merge(log_of({"u1": "ab"}), log_of({"u1": "abc", "u2": "a"}), False)
    assert caplog.messages == ["Skipped 2 rows that the model already holds."]


def test_a_collective_corpus_takes_a_log_or_text_alone():
    old = collective_of({"a": ["u1", "x"]})
    assert contents(merge(old, log_of({"u1": "ab", "u2": "a"}), False)[0]) == {
        "a": ["u1", "x", "u2"],
        "b": ["u1"],
    }
    assert contents(merge(old, corpus_of({"a": "y"}), False)[0]) == {"a": ["u1", "y"]}


def test_another_sort_of_data_is_refused():
    with pytest.raises(DataError, match="same sort of input"):
        merge(log_of({"u1": "a"}), corpus_of({"a": "x"}), False)


def test_values_and_times():
    old = log_of(
        {"u1": "a", "u2": "a"}, values=np.float32([5, 6]), times=np.array([1.0, 2.0]), time_format="seconds"
    )
    merged, _ = merge(old, log_of({"u1": "b"}, times=np.array([9000.0]), time_format="milliseconds"), False)
    assert (merged.values.tolist(), merged.times.tolist()) == ([5, 1, 6], [1, 9, 2])
    assert merge(log_of({"u3": "a"}), old, False)[0].times is None
    with pytest.raises(DataError, match="`time`"):
        merge(old, log_of({"u1": "b"}), False)


def test_new_facts_about_items_win_and_the_others_stay():
    old = log_of({"u1": "abc"}, items=table_of(["A", "B", "C"], stars=[1, 2, 3], size=[7, 8, 9]))
    new = log_of(
        {"u2": "dba"}, items=table_of(["D", "Bee", ""], stars=[4.5, 2.5, None], maker=["m", "n", ""])
    )
    merged, _ = merge(old, new, False)
    assert list(merged.items.names) == ["A", "Bee", "C", "D"]
    assert columns_of(merged) == {
        "stars": [1, 2.5, 3, 4.5],
        "size": [7, 8, 9, None],
        "maker": [None, "n", None, "m"],
    }
    refreshed = with_rows(old, old.item_ids, table_of(["", "", "Sea"], size=["", "big", ""]))
    assert list(refreshed.items.names) == ["A", "B", "Sea"]
    assert columns_of(refreshed) == {"stars": [1, 2, 3], "size": ["7", "big", "9"]}
