import numpy as np
import polars as pl
import pytest

import topickin
from topickin.data.interactions import Interactions
from topickin.data.reading.read import read_corpus
from topickin.data.recipe import ReadOptions
from topickin.evaluation import baselines, models, splits, tasks
from topickin.lda.options import TrainOptions
from topickin.training.trainer import Trainer

QUICK = {"topics": 8, "sweeps": 60, "chains": 1}
OURS = {"topickin", "topics alone"}


def methods_by_task(frame):
    return {task: set(rows["method"]) for (task,), rows in frame.group_by("task")}


def score(frame, task, method):
    return frame.filter(task=task, method=method).row(0, named=True)


@pytest.fixture(scope="module")
def frames(store):
    log, apps = store
    return {
        "log": topickin.evaluate(log.drop("day"), items=apps, labels="category", **QUICK),
        "text": topickin.evaluate(apps, text="description", labels="tags", **QUICK),
        "collective": topickin.evaluate(
            log.drop("day"), items=apps, text="description", labels="category", **QUICK
        ),
    }


@pytest.mark.parametrize("shape", ["log", "text", "collective"])
def test_every_value_is_finite_and_inside_its_interval(frames, shape):
    frame = frames[shape]
    low, value, high = frame.select("low", "value", "high").to_numpy().T
    assert np.isfinite([low, value, high]).all()
    assert ((low <= value) & (value <= high)).all()
    assert ((frame["better"] == "lower") == (frame["metric"] == "perplexity")).all()
    assert not frame.select("task", "metric", "method").is_duplicated().any()


def test_each_shape_gets_the_tasks_and_methods_that_apply(frames):
    of_logs = OURS | {"popularity", "co-occurrence", "reference"}
    assert methods_by_task(frames["log"]) == {
        "user": of_logs,
        "also": of_logs,
        "alike": of_logs - {"popularity"},
        "topics": {"topickin", "reference"},
    }
    assert methods_by_task(frames["text"]) == {
        "alike": OURS | {"tf-idf", "reference"},
        "topics": {"topickin", "reference"},
    }
    assert methods_by_task(frames["collective"])["cold"] == OURS | {"tf-idf"}
    assert methods_by_task(frames["collective"])["user"] == of_logs | {"tf-idf"}


def test_planted_genres_are_found(frames):
    for task in ("user", "also"):
        assert (
            score(frames["log"], task, "topickin")["low"] > score(frames["log"], task, "popularity")["high"]
        )
    assert score(frames["log"], "alike", "topickin")["metric"] == "precision@10"
    assert score(frames["log"], "alike", "topickin")["value"] > 0.6
    assert score(frames["text"], "alike", "topickin")["metric"] == "jaccard@10"
    assert score(frames["collective"], "cold", "topickin")["value"] > 0.5


def test_the_lists_that_are_scored_are_those_that_users_get(store):
    split = splits.hide_rows(read_corpus(store[0].drop("day"), ReadOptions(weight="preference")), 0)
    task = tasks.user_task(split, 0, 30)
    model = topickin.Model(Trainer(split.train, TrainOptions(**QUICK), 1).train())
    listed = split.train.item_ids.take(models.model_lists(model.view, task).columns)
    assert len(task) == 30
    assert listed == model.recommend(split.train.user_ids.take(task.queries))["item"].to_list()


def test_co_occurrence_ranks_by_shared_users(store):
    split = splits.hide_rows(read_corpus(store[0], ReadOptions()), 0)
    task, log = tasks.also_task(tasks.user_task(split, 0), 0), split.known.dense()
    shared = task.asked.dense() @ log.T @ log * (task.known.dense() == 0)
    expected = -np.sort(-shared)[:, :10]
    assert np.array_equal(
        baselines.co_occurrence(Interactions.of(split.train), task).values, expected[expected > 0]
    )


def test_several_numbers_of_topics_are_compared_whatever_the_threads(store):
    options = {"text": "description", **QUICK, "topics": [2, 8]}
    frame = topickin.evaluate(store[1], threads=1, **options)
    ours = frame.filter(metric="perplexity", method="topickin")
    assert ours["topics"].to_list() == [2, 8]
    assert ours["value"][1] < ours["value"][0]
    assert frame.equals(topickin.evaluate(store[1], threads=2, **options))


def test_one_column_of_times_splits_and_another_is_modelled(store):
    log, apps = store
    options = {"items": apps, "time": "released", "split": "time", "split_column": "day", "blend": False}
    assert score(topickin.evaluate(log, **options, **QUICK), "user", "topickin")["value"] > 0.2


def test_short_histories_are_still_tested(store, caplog):
    log = store[0].drop("day").group_by("user_id", maintain_order=True).head(3)
    assert score(topickin.evaluate(log, blend=False, **QUICK), "user", "topickin")["cases"] > 100
    assert "2 or more" in caplog.text


@pytest.mark.parametrize(
    "data",
    [
        [["tank", "gun"]],
        [["tank", "gun"]] * 6,
        [["tank"]] * 100,
        pl.DataFrame({"user_id": ["a"], "item_id": ["x"]}),
        pl.DataFrame({"user_id": range(100), "item_id": range(100)}),
    ],
)
def test_data_that_cannot_be_split_is_refused(data):
    with pytest.raises(topickin.DataError, match="too small to split"):
        topickin.evaluate(data)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"split": "latest"}, "`split`"),
        ({"split": "time"}, "`split_column`"),
        ({"split": "random", "split_column": "released"}, "goes with `split="),
        ({"labels": "catgory"}, "catgory"),
        ({"labels": "description"}, "only column that is modelled"),
        ({"labels": "stars", "weight": "stars"}, "same column"),
        ({"topics": [8, 0]}, "topics"),
    ],
)
def test_wrong_calls_name_their_cause(store, options, message):
    with pytest.raises(topickin.TopickinError, match=message):
        topickin.evaluate(store[1], text="description", **options)


def test_missing_labels_and_times_name_their_cause(store):
    log, apps = store
    with pytest.raises(topickin.UsageError, match="`items`"):
        topickin.evaluate(log, labels="category")
    with pytest.raises(topickin.DataError, match="label to 0 of the items"):
        topickin.evaluate(log, items=apps.with_columns(category=pl.lit("\\N")), labels="category")
    with pytest.raises(topickin.DataError, match="same time"):
        topickin.evaluate(log.with_columns(day=2015), split="time", split_column="day")
    with pytest.raises(topickin.UsageError, match="pipe"):
        topickin.evaluate("-", text="description", labels="category")


def test_the_blend_beats_topics_alone_where_items_come_in_pairs():
    """Each item has a sequel, which eight topics are too coarse to tell from the rest of its genre."""
    generator = np.random.default_rng(0)
    firsts = (np.arange(600)[:, None] % 4 * 40 + generator.integers(40, size=(600, 5))).ravel()
    log = pl.DataFrame(
        {"user_id": np.tile(np.arange(600).repeat(5), 2), "item_id": np.r_[firsts, firsts + 160]}
    )
    frame = topickin.evaluate(log, **QUICK)
    assert score(frame, "user", "topickin")["low"] > 2 * score(frame, "user", "topics alone")["high"]


def trending_log():
    """Each user is active for a few days, and takes what has just come out."""
    generator = np.random.default_rng(0)
    days = generator.integers(90, size=500).repeat(8) + generator.integers(25, size=4_000)
    items = np.maximum(days - generator.geometric(0.03, 4_000), 0) // 2
    return pl.DataFrame({"user_id": np.arange(500).repeat(8), "item_id": items, "day": days})


def test_a_log_with_times_is_tested_on_its_future_beside_recent_baselines():
    frame = topickin.evaluate(trending_log(), **QUICK)
    assert frame.equals(topickin.evaluate(trending_log(), split="time", **QUICK))
    assert methods_by_task(frame)["user"] > {"recent popularity", "decayed ease"}
    assert methods_by_task(frame)["newcomer"] == OURS | {"popularity", "recent popularity"}
    for task in ("user", "newcomer"):
        plain = score(frame, task, "popularity")["high"]
        assert score(frame, task, "recent popularity")["low"] > plain
        assert score(frame, task, "topickin")["value"] > plain


def test_sequences_are_tested_on_each_last_item(saved):
    """Each item is followed by the next, which only the order can tell from the one before."""
    lines = (f"u{user} " + " ".join(str((user + step) % 200) for step in range(6)) for user in range(600))
    frame = topickin.evaluate(saved("\n".join(lines)), format="sequences", **QUICK)
    ours = score(frame, "user", "topickin")
    assert ours["cases"] == 600
    assert ours["low"] > max(0.9, score(frame, "user", "co-occurrence")["high"])


def test_decayed_ease_without_decay_is_ease(store):
    split = splits.hide_rows(read_corpus(store[0], ReadOptions(time="day")), 0)
    task, log = tasks.user_task(split, 0), split.known.dense()
    inverse = np.linalg.inv(log.T @ log + 50 * np.eye(log.shape[1]))
    scores = task.asked.dense() @ (inverse / -inverse.diagonal()) * (task.known.dense() == 0)
    found = baselines.decayed_ease(Interactions.of(split.train), task, half_life=1e9, penalty=50)
    np.testing.assert_allclose(found.values, -np.sort(-scores)[:, :10].ravel(), rtol=1e-3)


def test_co_occurrence_on_a_budget_loses_little(store, monkeypatch):
    split = splits.hide_rows(read_corpus(store[0], ReadOptions()), 0)
    task, log = tasks.user_task(split, 0), Interactions.of(split.train)
    exact = task.measure(baselines.co_occurrence(log, task))["ndcg@10"].value
    for name, value in {"_MAX_TERMS": 2**15, "_NEIGHBOURS_KEPT": 0, "_MIN_NEIGHBOURS": 30}.items():
        monkeypatch.setattr(baselines, name, value)
    assert exact != task.measure(baselines.co_occurrence(log, task))["ndcg@10"].value > 0.9 * exact
