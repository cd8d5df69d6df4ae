"""`train(like=...)` and `compare`."""

import numpy as np
import polars as pl
import pytest
from variants import train, trained, variant

import topickin


def shared_words(old, new):
    tops = [model.topics(10).select("topic", "word") for model in (old, new)]
    return len(tops[0].join(tops[1], ["topic", "word"])) / len(tops[0])


@pytest.mark.parametrize("name", ["log", "text", "collective"])
def test_topics_keep_their_numbers_on_more_data_with_another_seed(name):
    data, options = variant(name).data, variant(name).options
    old = topickin.train(data.sample(fraction=0.8, seed=1), **options | {"blend": False})
    new = train(name, like=old, topics=None, seed=7, blend=False)
    assert new.info()["topics"] == 8
    assert shared_words(old, new) >= 0.7
    assert shared_words(old, train(name, seed=7, blend=False)) < 0.7, "the test has no power"


def test_names_edits_and_themes_are_kept_even_from_a_public_model(tmp_path):
    old = trained("log").edit(name={3: "Puzzles"}, hide=5, merge="1,2")
    old.export("public", tmp_path / "old.tk")
    new = train("log", like=tmp_path / "old.tk", seed=7, blend=False)
    summaries = [model.topic_summary().sort("topic") for model in (old, new)]
    assert summaries[1]["topic"].to_list() == [1, 3, 4, 6, 7, 8]
    assert summaries[1]["name"][1] == "Puzzles"
    assert new.view.trained.themes.tolist() == old.view.trained.themes.tolist()


def test_added_topics_come_after_the_old_ones():
    rows = trained("log").compare(train("log", like=trained("log"), topics=10, blend=False))[1:]
    assert rows["old_topic"].to_list() == [*range(1, 9), None, None]
    assert rows["status"].to_list() == ["kept"] * 8 + ["came"] * 2


def test_with_fewer_topics_the_smallest_go_and_names_follow_their_topics():
    old = trained("log").edit(name={topic: f"old {topic}" for topic in range(1, 9)})
    rows = old.compare(train("log", like=old, topics=6, blend=False))[1:]
    smallest = old.topic_summary().sort("share")["topic"][:2]
    assert set(rows.filter(status="went")["old_topic"]) == set(smallest)
    assert rows["name"].to_list() == [f"old {topic}" for topic in rows["old_topic"]]
    assert (
        rows.filter(pl.col("old_topic") <= 6, status="kept")
        .select(pl.col("old_topic") == pl.col("new_topic"))
        .to_series()
        .all()
    )


def test_nothing_moves_between_a_model_and_itself():
    rows = trained("collective").compare(trained("collective"))
    assert rows["status"].to_list() == ["all"] + ["kept"] * 8
    assert np.allclose(rows.select("similarity", "shared_words", "neighbours_kept"), [1, 10, 1], atol=1e-4)


def test_topics_are_matched_across_seeds():
    rows = trained("log").compare(train("log", seed=7, blend=False))
    kept = rows.filter(status="kept")
    assert len(kept) > 5
    assert (kept["old_topic"] != kept["new_topic"]).any()
    assert 0.5 < rows["neighbours_kept"][0] < 1


def test_models_with_nothing_in_common_are_refused():
    with pytest.raises(topickin.DataError, match="shares no word"):
        train("text", like=trained("log"))
    with pytest.raises(topickin.DataError, match="share no word"):
        trained("log").compare(topickin.train(["tank gun", "doll dress"], topics=2, sweeps=2, chains=1))


def test_a_log_and_a_collective_model_are_compared_by_their_items():
    rows = trained("log").compare(trained("collective"))
    assert len(rows.filter(status="kept")) > 5
    assert rows["shared_words"][0] > 4
