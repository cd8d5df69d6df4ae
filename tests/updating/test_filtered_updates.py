"""An update goes on applying the filters of training."""

import io
import sys

import polars as pl
import pytest
from variants import saved_bytes

import topickin

QUICK = {"topics": 2, "sweeps": 10, "chains": 1, "blend": False}
APPS = pl.DataFrame(
    {
        "id": ["tank", "doll", "junk", "sequel"],
        "name": ["Tank", "Doll", "Junk", "Sequel"],
        "stars": [4.5, 4.0, 1.0, 5.0],
        "text": ["tank gun", "doll dress", "spam advert", "tank cannon"],
    }
)


def log(**users_of):
    rows = [(f"person-{user}", item) for item, users in users_of.items() for user in users]
    return pl.DataFrame(rows, ["user_id", "item_id"], orient="row")


def users_of(model):
    trained = model.view.trained
    return dict(zip(trained.corpus.item_ids, trained.item_users.tolist(), strict=True))


def rated(**stars):
    return APPS.with_columns(stars=pl.col("id").replace_strict(stars, default=pl.col("stars")))


@pytest.fixture(params=[{}, {"text": "text"}], ids=["log", "collective"])
def model(request, tmp_path):
    """Saved and loaded, as on the next day."""
    rows, options = log(tank="abc", doll="cde", junk="abcde"), QUICK | request.param
    topickin.train(rows, items=APPS[:3], where="stars > 3", min_users=3, output=tmp_path / "m.tk", **options)
    return topickin.load(tmp_path / "m.tk")


@pytest.mark.parametrize("table", [{}, {"items": APPS}])
def test_an_item_that_training_left_out_stays_out(model, table, caplog):
    updated = model.update(log(junk="vwxyz", tank="z"), **table)
    assert users_of(updated) == {"tank": 4, "doll": 3}
    assert updated.info()["users"] == 6
    assert """`where="stars > 3"` leaves out the item 'junk'.""" in caplog.text


def test_a_new_item_joins_once_its_users_add_up(model, tmp_path, caplog):
    model.update(log(sequel="ab"), items=APPS).save(tmp_path / "m.tk")
    assert "`min_users=3` leaves out the item 'sequel'." in caplog.text
    again = topickin.load(tmp_path / "m.tk").update(log(sequel="ab"))
    assert users_of(again) == {"tank": 3, "doll": 3}
    joined = again.update(log(sequel="x"))
    assert users_of(joined) == {"tank": 3, "doll": 3, "sequel": 3}
    assert joined.similar("tank", where="name = 'Sequel'", by="dot")["item"].to_list() == ["sequel"]


def test_a_new_item_waits_for_its_row(model, caplog):
    waiting = model.update(log(sequel="xyz"))
    assert "Give `items` to judge the item 'sequel'." in caplog.text
    assert (waiting.info()["items"], waiting.info()["waiting_items"]) == (2, 1)
    assert users_of(waiting.update(items=APPS))["sequel"] == 3


def test_the_first_table_judges_an_item_whose_rows_come_later():
    model = topickin.train(log(tank="abc"), items=APPS, where="stars > 3", **QUICK)
    assert users_of(model.update(log(sequel="a", junk="a"))) == {"tank": 3, "sequel": 1}


def test_an_item_leaves_and_returns_with_its_rating(model, caplog):
    fallen = model.update(items=rated(doll=2.0))
    assert users_of(fallen) == {"tank": 3}
    assert "takes out of the model the item 'doll'" in caplog.text
    assert users_of(fallen.update(log(doll="z")).update(items=APPS)) == {"tank": 3, "doll": 4}


@pytest.mark.parametrize("table", [APPS[:1], APPS.drop("stars"), rated(doll=None)])
def test_a_missing_row_column_or_value_removes_nothing(model, table):
    assert users_of(model.update(items=table)) == {"tank": 3, "doll": 3}


def test_new_items_need_the_conditions_column(model):
    with pytest.raises(topickin.UsageError, match=r"lacks the column 'stars'.*'sequel'"):
        model.update(log(sequel="xyz"), items=APPS.drop("stars"))


def test_filters_can_be_replaced_and_ended(model):
    stricter = model.update(where="stars > 4")
    assert (users_of(stricter), stricter.info()["where"]) == ({"tank": 3}, "stars > 4")
    ended = stricter.update(log(junk="z"), where="", min_users=0)
    assert users_of(ended) == {"tank": 3, "doll": 3, "junk": 1}
    assert not {"where", "min_users", "waiting_items"} & ended.info().keys()
    with pytest.raises(topickin.DataError, match="would leave no item"):
        model.update(min_users=4)


def test_waiting_rows_are_as_private_as_the_others(model, tmp_path):
    waiting = model.update(log(junk="yz"))
    assert b"person-z" in saved_bytes(waiting, tmp_path)
    assert b"person-z" not in saved_bytes(waiting.update(remove_users="person-z"), tmp_path)
    assert b"junk" not in saved_bytes(waiting.update(remove_items="junk"), tmp_path)
    waiting.export("public", tmp_path / "public.tk", min_users=2)
    assert b"person-" not in (tmp_path / "public.tk").read_bytes()


@pytest.mark.parametrize("where", ["stars > 3", "text not like '%spam%'"])
def test_new_texts_are_judged_by_their_own_table(where, monkeypatch):
    model = topickin.train(APPS[:3], text="text", where=where, **QUICK)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(APPS.write_csv().encode())))
    corpus = model.update("-").view.corpus
    assert list(corpus.item_ids) == ["tank", "doll", "sequel"]
    assert list(corpus.modalities[0].vocabulary) == ["tank", "gun", "doll", "dress", "cannon"]


def test_an_item_that_fails_needs_no_time():
    apps = APPS.with_columns(year=pl.Series([2011, 2012, None, 2014]))
    model = topickin.train(apps[:3], text="text", time="year", where="stars > 3", **QUICK)
    assert model.update(apps, time="year").mixtures()["id"].to_list() == ["tank", "doll", "sequel"]


def test_new_words_must_reach_min_docs():
    model = topickin.train(["tank gun", "tank doll", "gun dress"], min_docs=2, **QUICK)
    later = pl.DataFrame({"id": ["x", "y"], "text": ["tank laser robot", "gun laser"]})
    assert list(model.update(later).view.corpus.modalities[0].vocabulary) == ["tank", "gun", "laser"]
