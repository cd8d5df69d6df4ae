"""A removal leaves nothing of what it names, or it fails."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from variants import saved_bytes, trained, variant

import topickin
from topickin.storage.archive import write_archive

QUICK = {"topics": 2, "sweeps": 10, "chains": 1}


def log(*rows):
    columns = ["user_id", "item_id", "quantity"][: len(rows[0])]
    return pl.DataFrame(rows, columns, orient="row")


def pairs(model):
    corpus = model.view.corpus
    users, items = corpus.documents.take(corpus.token_documents()), corpus.item_ids.take(corpus.words)
    return set(zip(users, items, strict=True))


@pytest.fixture(scope="module")
def model():
    rows = [(user, item) for user in ("101", "102", "103", "104") for item in "xy"]
    return topickin.train(log(*rows), blend=False, **QUICK)


def test_ids_come_in_any_form(model, saved):
    path = saved('user_id\r\n"101"\r\n102\r\nstranger\r\n', "gone.txt")
    forms = ["101,102", "101， 102", [101, "102"], ["101,102"], {101, 102}, path, str(path), [str(path)]]
    forms += [pl.Series([101, None, 102]), pd.Series([101, None, 102]), np.array([101, 102])]
    forms += [pl.DataFrame({"user": ["101", "102"]}), pd.DataFrame({"user": [101, 102]})]
    for form in forms:
        assert list(model.update(remove_users=form).view.user_ids) == ["103", "104"], form


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ("missing_file", "no user 'missing_file'"),
        ("", "is blank"),
        ([" "], "is blank"),
        ("gone.txt", "no such file"),
        ("101 102", "commas between"),
        ("101,1o2", "no user '1o2'"),
        (pl.Series(["0101", "0102"]), "no user '0101', '0102'"),
        (pl.DataFrame({"user": [101], "why": ["asked"]}), "2 columns"),
        ({"user": 101}, "must be ids"),
        (pl.Series([101, 102, 103, 104]), "no data"),
    ],
)
def test_a_removal_that_cannot_be_carried_out_fails(model, given, cause):
    with pytest.raises(topickin.TopickinError, match=cause):
        model.update(remove_users=given)


def test_ids_that_are_already_gone_pass_on_request(model, saved):
    assert model.update(remove_users="101,stranger", missing_ok=True).info()["users"] == 3
    assert model.update(remove_users=saved("\n", "nobody.txt")).info()["users"] == 4


def test_texts_have_no_users():
    with pytest.raises(topickin.UsageError, match="no users"):
        trained("text").update(remove_users="u1")


def test_pairs_are_forgotten(model):
    assert pairs(model) - pairs(model.update(remove_rows=log(("101", "x"), ("stranger", "x")))) == {
        ("101", "x")
    }
    with pytest.raises(topickin.UnknownIdError, match="no pair"):
        model.update(remove_rows=log(("x", "101")))


def test_ignored_rows_are_erased_too(tmp_path):
    rows = log(("ann", "x", 1), ("bob", "y", 1), ("bob", "item-z", -1), ("person-c", "x", 0))
    model = topickin.train(rows, weight="quantity", **QUICK)
    for gone, removal in [
        (b"person-c", {"remove_users": "person-c"}),
        (b"item-z", {"remove_items": "item-z"}),
        (b"item-z", {"remove_users": "bob"}),
        (b"person-c", {"remove_rows": log(("person-c", "x"))}),
    ]:
        assert gone in saved_bytes(model, tmp_path)
        assert gone not in saved_bytes(model.update(**removal), tmp_path)


def test_an_overlapping_export_cannot_bring_a_removed_user_back():
    model = trained("log").update(variant("log").data, remove_users="person-u0001")
    with pytest.raises(topickin.UnknownIdError):
        model.recommend("person-u0001")


def test_a_removed_users_pairs_leave_the_signals():
    def pair_tables(model):
        tables = {name: table for s in model.view.trained.recommender.signals for name, table in s.tables}
        return [tables[name].dense().any() for name in ("walk", "weights")]

    model = topickin.train(
        log(("a", "x"), ("a", "y"), ("b", "x"), ("c", "y"), ("d", "x"), ("e", "y")), **QUICK
    )
    assert pair_tables(model)[0]
    assert not any(pair_tables(model.update(remove_users="a")))


def test_the_counts_of_a_removed_users_items_are_built_anew():
    model = trained("log")
    user, corpus = model.view.user_ids[0], model.view.corpus
    after = model.update(remove_users=user, sweeps=1).view
    items = after.corpus.item_ids.positions(corpus.item_ids.take(corpus.words[: corpus.indptr[1]]))
    counts, sample = after.shown.word_counts.dense(), after.trained.item_sample.dense()
    assert (counts[items] == sample[items]).all()
    assert (counts != sample).any()  # the others keep their average over earlier sweeps


@pytest.mark.parametrize("text", [None, "text"])
def test_the_corpus_does_not_depend_on_what_an_erased_user_did(text, tmp_path):
    apps = pl.DataFrame({"id": list("zyxw"), "name": list("ZYXW"), "text": ["tank", "gun", "doll", "pink"]})

    def after_erasing(history):
        rows = [("gone", item, weight) for item, weight in history]
        rows += [("ann", "x", 1), ("ann", "y", 1), ("bob", "z", 1), ("bob", "w", 0), ("bob", "y", 0)]
        model = topickin.train(log(*rows), items=apps, text=text, weight="quantity", blend=False, **QUICK)
        write_archive(tmp_path / "corpus", model.update(remove_users="gone").view.corpus)
        return (tmp_path / "corpus").read_bytes()

    assert after_erasing([("z", 1), ("y", 0), ("w", 2)]) == after_erasing([("y", 1), ("own", 1), ("x", 0)])


def test_a_name_that_only_an_erased_user_brought_goes(tmp_path):
    rows = log(("ann", "x"), ("gone", "own")).with_columns(title=pl.Series(["Chess", "My diary"]))
    model = topickin.train(rows, name="title", blend=False, **QUICK)
    assert b"My diary" in saved_bytes(model, tmp_path)
    assert b"My diary" not in saved_bytes(model.update(remove_users="gone"), tmp_path)
