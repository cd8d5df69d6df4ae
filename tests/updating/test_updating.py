import polars as pl
import pytest
from polars.testing import assert_frame_equal
from variants import store, trained, variant

import topickin


def test_repeats_are_kept_on_request():
    model, rows = trained("log"), variant("log").data[:30]
    assert model.update(rows, keep_repeats=True).info()["tokens"] == model.info()["tokens"] + 30


def test_a_new_item_joins_the_items_of_its_users():
    log, _, apps = store()
    genre = apps.filter(category=apps["category"][0])["item_id"]
    fans = (
        log.filter(pl.col("item_id").is_in(genre.implode()))
        .group_by("user_id")
        .len()
        .filter(pl.col("len") > 3)
    )
    rows = fans.select("user_id", item_id=pl.lit("sequel")).sort("user_id")
    model = trained("log").update(rows, items=pl.DataFrame({"id": ["sequel"], "name": ["The Sequel"]}))
    assert set(model.similar("sequel", 5)["item"]) <= set(genre)
    assert model.similar(genre[0], 1, by="also", where="name = 'The Sequel'")["item"].to_list() == ["sequel"]


def test_dates_past_the_old_range_are_accepted():
    model, later = trained("time"), variant("time").later.with_columns(released=pl.date(2031, 5, 6))
    assert model.update(later, time="released").info()["time"] == [model.info()["time"][0], "2031-05-06"]


def test_a_fresh_item_table_renames_without_sampling():
    model = trained("log")
    item = model.topics(1)["word"][0]
    renamed = model.update(items=pl.DataFrame({"id": [item], "name": ["Renamed"]}))
    assert renamed.topics(1)["name"][0] == "Renamed"
    assert_frame_equal(renamed.mixtures(), model.mixtures())


def test_an_overlapping_export_cannot_bring_a_removed_user_back():
    model = trained("log").update(variant("log").data, remove_users="person-u0001")
    with pytest.raises(topickin.UnknownIdError):
        model.recommend("person-u0001")


def test_a_removed_users_pairs_leave_the_evidence():
    rows = [("a", "x"), ("a", "y"), ("b", "x"), ("c", "y"), ("d", "x"), ("e", "y")]
    model = topickin.train(pl.DataFrame(rows, ["user_id", "item_id"], orient="row"), topics=2, sweeps=10)
    assert model.view.trained.recommender.evidence.walk.dense().any()
    evidence = model.update(remove_users="a").view.trained.recommender.evidence
    assert not evidence.walk.dense().any()
    assert not evidence.ridge.dense().any()


def test_swapping_one_empty_document_for_another_keeps_rows_with_their_ids():
    table = pl.DataFrame({"id": ["blank", "a", "b"], "text": ["", "tank gun tank", "doll dress"]})
    model = topickin.train(table, text="text", topics=2, sweeps=20, chains=1)
    swapped = model.update(table.with_columns(pl.col("id").replace("blank", "new")), remove_items="blank")
    assert swapped.mixtures()["id"].to_list() == ["a", "b", "new"]
    assert set(swapped.similar(by="dot")["query"]) == {"a", "b"}


def test_the_same_item_table_again_changes_nothing():
    model = trained("collective")
    before, after = model.view.corpus.items, model.update(items=store()[2]).view.corpus.items
    assert after.names == before.names
    assert_frame_equal(pl.read_parquet(after.columns), pl.read_parquet(before.columns))


def test_an_update_keeps_the_earlier_average_unless_rows_are_removed():
    model, later = trained("log"), variant("log").later[:5]
    item, user = model.view.corpus.item_ids[0], model.view.user_ids[0]
    added, removed = (model.update(later, sweeps=1, remove_users=gone).view for gone in ([], [user]))
    counts = added.shown.word_counts
    assert counts.row_sums() == pytest.approx(added.trained.item_sample.row_sums(), rel=1e-4)
    past, kept = model.view.shown.word_counts.dense()[0], counts.dense()[added.corpus.item_ids.find(item)]
    assert (kept >= 0.79 * past).all()
    assert (counts.values % 1).any()
    assert (removed.shown.word_counts.dense() == removed.trained.item_sample.dense()).all()
