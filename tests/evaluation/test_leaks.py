"""Nothing from the test split may reach training or any fitted weight."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import topickin
from topickin.data.corpus import with_recipe
from topickin.data.interactions import Interactions
from topickin.data.reading.read import read_corpus
from topickin.data.recipe import ReadOptions
from topickin.evaluation import splits, tasks
from topickin.storage.archive import write_archive
from topickin.training.trainer import Trainer

QUICK = {"topics": 4, "sweeps": 10, "chains": 1}


@pytest.fixture
def models(monkeypatch):
    """Every model that is trained, with all that is fitted for it."""
    trained, completed = [], Trainer.completed

    def spy(*arguments, **options):
        trained.append(completed(*arguments, **options))
        return trained[-1]

    monkeypatch.setattr(Trainer, "completed", spy)
    return trained


def saved(models, folder):
    files = []
    for model in models:
        write_archive(folder / "model.tk", model)
        files.append((folder / "model.tk").read_bytes())
    models.clear()
    return files


def histories(corpus):
    return Interactions.of(corpus).matrix()


def pairs(rows, corpus):
    return set(zip(corpus.user_ids.take(rows.entry_rows()), corpus.item_ids.take(rows.columns), strict=True))


@pytest.mark.parametrize("collective", [False, True])
def test_a_hidden_pair_leaves_with_all_its_repeats(store, collective):
    log, apps = store
    options = ReadOptions(items=apps, tags="tags") if collective else ReadOptions()
    corpus = read_corpus(pl.concat([log, log, log]), options)
    split = splits.hide_rows(corpus, 0)
    kept, hidden = pairs(histories(split.train), split.train), pairs(split.hidden, split.train)
    assert not kept & hidden
    assert kept | hidden == pairs(histories(corpus), corpus)
    assert (split.known.sizes + split.hidden.sizes)[split.hidden.sizes > 0].min() == 5
    assert 0.15 < len(hidden) / len(log) < 0.22


@pytest.mark.parametrize(
    ("collective", "options"), [(False, {"min_users": 12}), (False, {"time": "day"}), (True, {})]
)
def test_changing_the_future_changes_no_model(store, models, tmp_path, collective, options):
    """The files hold every signal, prior and reranker, so equal bytes show that none has seen a later row."""
    log, apps = store
    # With equal times the cut falls at the same place, whatever the future holds.
    past = log.with_columns(day=pl.int_range(pl.len(), dtype=pl.Int32) % 2)
    future = past.sample(len(past) // 8, seed=0).with_columns(day=2)
    shuffled = future.with_columns(pl.col("item_id").shuffle(1))
    other = future.with_columns(pl.col("item_id").shuffle(2), preference=9.0, day=7)
    newcomer = other.head(5).with_columns(user_id=pl.lit("newcomer"))
    new_item = other.head(50).with_columns(item_id=pl.lit(7, pl.Int64))
    returns = past.head(50).with_columns(preference=-1.0, day=7)
    other = pl.concat([other, newcomer, new_item, returns])
    options = {"weight": "preference", "weighting": "tfidf", **options}
    options |= {"items": apps, "tags": "tags"} if collective else {}

    first = topickin.evaluate(pl.concat([past, shuffled]), **options, **QUICK)
    assert models[0].recommender.facts()["ranker"] == "fitted"
    before = saved(models, tmp_path)
    second = topickin.evaluate(pl.concat([past, other]), **options, **QUICK)
    assert saved(models, tmp_path) == before
    assert not first.equals(second)


def test_the_column_to_split_by_is_not_modelled(store, models):
    topickin.evaluate(store[0], split="time", split_column="day", blend=False, **QUICK)
    assert [model.corpus.topic_times for model in models] == [None, None]


def test_training_sees_neither_of_the_last_two_items(store):
    log = store[0].with_columns(day=pl.int_range(pl.len()), item_id=pl.col("item_id").cast(str))
    corpus = read_corpus(log, ReadOptions(time="day"))
    split = splits.hide_last_rows(corpus, corpus.times)
    later, first = pl.int_range(pl.len()).reverse().over("user_id"), pl.col("user_id").is_first_distinct()
    log = log.select("user_id", "item_id")
    assert pairs(histories(split.train), split.train) == set(log.filter((later >= 2) | first).rows())
    seen = pl.col("item_id").is_in(list(split.train.item_ids))
    assert pairs(split.known, split.train) == set(log.filter(later >= 1, seen).rows())
    assert split.hidden.sizes.tolist() == [1] * 400


def test_a_later_repeat_is_neither_trained_on_nor_asked_for(store):
    past = store[0].with_columns(day=1)
    corpus = read_corpus(pl.concat([past, past.head(100).with_columns(day=2)]), ReadOptions(time="day"))
    split = splits.hide_latest_rows(corpus, corpus.times)
    assert len(split.train.words) == len(past)
    assert not len(split.hidden.columns)


def test_cold_items_keep_their_words_and_lose_their_users(store):
    split, new = splits.hide_items(read_corpus(store[0], ReadOptions(items=store[1], tags="tags")), 0)
    task = tasks.cold_task(split, new, 0)
    assert not new[histories(split.train).columns].any()
    assert split.train.lengths[new].all()
    assert new[task.wanted.columns].all()


def test_held_out_texts_shape_neither_tokens_nor_vocabulary(store):
    corpus = read_corpus(store[1], ReadOptions(text="description", min_docs=1))
    corpus = with_recipe(corpus, min_docs=8)
    train = splits.hold_out_documents(corpus, 0).train
    tested = (train.documents.positions(corpus.documents) < 0).repeat(corpus.lengths)
    rewritten = replace(corpus, words=np.where(tested, corpus.words[::-1], corpus.words))
    again = splits.hold_out_documents(rewritten, 0).train
    assert 0.15 < tested.mean() < 0.25
    assert again.modalities == train.modalities
    assert np.array_equal(again.words, train.words)


@pytest.mark.parametrize("column", ["tags", 10])
def test_a_modelled_label_column_is_left_out(store, models, caplog, column):
    topickin.evaluate(store[1], text="description", tags=column, labels="tags", blend=False, **QUICK)
    assert {kind.name for model in models for kind in model.corpus.modalities} == {"description"}
    assert "left out of the model" in caplog.text
