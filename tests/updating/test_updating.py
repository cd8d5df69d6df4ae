import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from variants import saved_bytes, shares, store, trained, variant

import topickin

QUICK = {"topics": 2, "sweeps": 10, "chains": 1, "blend": False}


def log(*rows):
    return pl.DataFrame(rows, ["user_id", "item_id", "n", "day"][: len(rows[0])], orient="row")


def rows_of(model):
    corpus = model.view.corpus
    users, items = corpus.documents.take(corpus.token_documents()), corpus.item_ids.take(corpus.words)
    return sorted(zip(users, items, corpus.values.tolist(), strict=True))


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


def test_texts_without_ids_are_numbered_on():
    model = topickin.train(["tank gun", "gun plane", "doll dress"], **QUICK)
    assert model.update(["pink doll"]).mixtures()["id"].to_list() == ["1", "2", "3", "4"]


def test_new_rows_are_read_as_the_first_were(saved):
    model = topickin.train(saved("x\tann\t2\ny\tbob\t3\n"), user=2, item=1, weight=3, **QUICK)
    assert rows_of(model.update(saved("y\tcat\t4\n"))) == [("ann", "x", 2), ("bob", "y", 3), ("cat", "y", 4)]


def test_a_few_weighted_rows_leave_the_weighting_alone():
    model = topickin.train(log(("ann", "x"), ("bob", "y")), **QUICK)
    assert model.update(log(("cat", "x", 5)), weight="n").info()["weighting"] == "none"


def test_a_table_without_names_renames_nothing():
    model = trained("log")
    stock = pl.DataFrame({"item_id": list(model.view.corpus.item_ids)[:2], "stock": [0, 17]})
    assert model.update(items=stock).view.corpus.items.names == model.view.corpus.items.names


def test_an_item_joins_a_collective_model_by_its_row_alone():
    model, apps = trained("collective"), store()[2]
    sequel = apps[:1].with_columns(item_id=pl.lit("sequel"))
    updated = model.update(items=sequel)
    genre = apps.filter(category=apps["category"][0])["item_id"]
    assert set(updated.similar("sequel", 3)["item"]) <= set(genre)


@pytest.mark.parametrize("sweeps", [None, 4])
def test_an_item_with_no_users_gets_the_mixture_of_its_words(sweeps):
    sequel = store()[2][:1].with_columns(item_id=pl.lit("sequel"))
    updated = trained("collective").update(items=sequel, sweeps=sweeps)
    inferred = updated.infer(sequel, format="text")
    assert shares(updated.mixtures("sequel")) == pytest.approx(shares(inferred), abs=0.005)


def test_a_new_tag_joins_as_it_would_in_training():
    apps = store()[2]
    model = topickin.train(apps, tags="tags", **QUICK)
    sequel = apps[:1].with_columns(item_id=pl.lit("sequel"), tags=pl.lit("unheard"))
    assert "unheard" in list(model.update(sequel).view.corpus.modalities[0].vocabulary)


def test_ids_saved_as_floats_are_the_same_ids():
    model = topickin.train(log(("17850", "x"), ("12583", "y")), **QUICK)
    assert model.update(log((17850.0, "y"))).info()["users"] == 2


def test_the_latest_weight_of_a_pair_wins():
    model = topickin.train(log(("ann", "x", 1), ("ann", "y", 2), ("bob", "x", 3)), weight="n", **QUICK)
    for weight, expected in [(5, [("ann", "x", 5)]), (0, []), (-1, []), (2, [("ann", "x", 2)])]:
        updated = model.update(log(("ann", "x", weight)))
        assert rows_of(updated) == [*expected, ("ann", "y", 2), ("bob", "x", 3)]
        assert updated.recommend("ann").is_empty()
        assert rows_of(updated.update(log(("ann", "x", 4))))[0] == ("ann", "x", 4)


def test_a_row_that_is_no_like_does_not_undo_one():
    model = topickin.train(log(("ann", "x", 5), ("bob", "y", 4)), weight="n", rows="n > 3", **QUICK)
    updated = model.update(log(("ann", "x", 1), ("ann", "y", 1)))
    assert rows_of(updated) == rows_of(model)
    assert updated.recommend("ann").is_empty()


def test_with_times_only_a_new_time_makes_a_new_row(tmp_path):
    first = log(("ann", "x", 1, "2024-01-01"), ("bob", "y", 1, "2024-01-01"), ("bob", "x", 1, "2024-01-01"))
    later = log(("ann", "x", 2, "2024-01-02"), ("bob", "x", -1, "2024-01-02"))
    updated = topickin.train(first, weight="n", **QUICK).update(later)
    assert rows_of(updated) == [("ann", "x", 1), ("ann", "x", 2), ("bob", "y", 1)]
    for export in (first, later, pl.concat([first, later])):
        again = updated.update(export)
        assert (rows_of(again), again.info()["updates"]) == (rows_of(updated), 1)
    assert len(rows_of(updated.update(log(("bob", "y", 1))))) == 3  # a row with no time is no new one
    assert ("bob", "x", 1) in rows_of(updated.update(log(("bob", "x", 1, "2024-01-03"))))


@pytest.mark.parametrize("name", ["log", "text", "collective", "weighted", "sparse"])
def test_a_small_update_leaves_the_old_tokens_their_topics(name, tmp_path):
    model, rows = trained(name), variant(name).later[: 1 if name == "text" else 8]
    updated = model.update(rows)
    before, after = model.view.trained, updated.view.trained
    assert after.record.sweeps == before.record.sweeps
    assert after.record.drift.since_sampling > 0
    for chain in after.chains:
        assert chain.item_counts.row_sums() == pytest.approx(after.item_sample.row_sums(), rel=0.03)
    assert np.abs(updated.topic_summary()["share"] - model.topic_summary()["share"]).max() < 0.01
    other = topickin.Model(model.view.trained, threads=1).update(rows)
    assert saved_bytes(other, tmp_path) == saved_bytes(updated, tmp_path)


def test_small_updates_add_up_to_a_full_one():
    model = trained("log")
    sweeps, rows = model.info()["sweeps"], variant("log").later
    for part in rows.iter_slices(len(rows) // 4):
        model = model.update(part)
    assert model.info()["sweeps"] > sweeps


def test_a_grown_log_gets_more_topics_after_the_old_ones_and_keeps_its_edits():
    rows = store(1_000)[0]
    few = rows.filter(pl.col("user_id") <= "person-u0015")
    model = topickin.train(few, sweeps=30, chains=1, blend=False).edit(name={1: "Ours"}, hide=[2])
    grown = model.update(rows)
    assert grown.info()["topics"] > model.info()["topics"]
    names = dict(grown.topic_summary()["topic", "name"].rows())
    assert names[1] == "Ours"
    assert 2 not in names
