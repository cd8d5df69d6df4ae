"""The broad subjects above the topics."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import variants
from planted_subjects import table, trained

from topickin.queries.themes import themes
from topickin.queries.view import View
from topickin.topics.themes import fit_themes


def test_a_theme_holds_topics_of_one_subject():
    model = trained()
    summary = model.topic_summary().filter(~pl.col("name").str.starts_with("everyday"))
    assert summary.group_by("theme").agg(pl.col("name").str.head(4).n_unique())["name"].max() == 1
    assert model.themes().height < summary.height


@pytest.mark.parametrize("name", ["log", "collective", "sparse"])
def test_themes_divide_the_topics_and_every_name_differs(name):
    model = variants.trained(name)
    found, summary = model.themes(), model.topic_summary()
    assert found.columns == ["theme", "name", "share", "topics", "words"]
    assert 2 <= found.height <= 20
    assert found["share"].sum() == pytest.approx(1, abs=1e-5)
    assert found["share"].is_sorted(descending=True)
    members = {
        int(topic): theme for theme, topics in found["theme", "topics"].rows() for topic in topics.split(", ")
    }
    assert members == dict(summary["topic", "theme"].rows())
    assert summary["name"].is_unique().all() and found["name"].is_unique().all()


def test_a_model_saved_without_themes_gets_them_on_demand():
    model = trained()
    assert themes(View(replace(model.view.trained, themes=None))).to_polars().equals(model.themes())


def test_themes_survive_an_update_and_a_new_topic_joins_its_subject():
    model = trained()
    assert model.update(table(60, seed=1)).topic_summary()["theme"].equals(model.topic_summary()["theme"])
    known = model.view.trained.themes
    shared = np.bincount(known).argmax()
    without_one = np.where(np.arange(len(known)) == np.argmax(known == shared), -1, known)
    np.testing.assert_array_equal(fit_themes(model.view.trained.chains, without_one), known)


def test_a_collective_topics_items_are_well_known():
    model = variants.trained("collective")
    users = dict(zip(model.view.corpus.item_ids, model.view.trained.item_users, strict=True))
    leading = [users[item] for item in model.topics(3, kind="item")["word"]]
    assert np.median(leading) > 1.5 * np.median(list(users.values()))
