"""What holds for every variant: train, save, load, query, resume, update."""

import pickle
import zipfile

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from variants import NAMES, WITH_USERS, WITH_WORDS, reading, saved_bytes, shares, train, trained, variant

import topickin
from topickin.training import checkpoints
from topickin.training.public import public_model

LIST_COLUMNS = ["query", "rank", "item", "name", "score", "package"]
USER, TEXT = "person-u0001", "sniper rifle 狙击枪"


@pytest.fixture(params=NAMES)
def name(request):
    return request.param


@pytest.fixture
def model(name):
    return trained(name)


def items_of(model):
    return list(model.view.corpus.item_ids)


def measures(name):
    return ["alike", "dot", "l1", *["also"] * (name in WITH_USERS)]


def public_answers(name, model):
    """Every answer that is not about users."""
    item = items_of(model)[0]
    answers = [model.topics(), model.topic_summary(), *(model.similar(by=by) for by in measures(name))]
    if name in WITH_USERS:
        answers += [model.recommend(history=[item], explain=True)]
    if name in WITH_WORDS:
        return [
            *answers,
            model.word("dragon"),
            model.search(TEXT),
            model.relate(TEXT, "dragon"),
            model.mixtures(),
        ]
    return [*answers, model.word(item)]


def assert_ranked(lists, n):
    assert lists.columns == LIST_COLUMNS
    assert len(lists)
    assert lists["score"].is_finite().all()
    for _, rows in lists.group_by("query"):
        assert rows["rank"].to_list() == list(range(1, len(rows) + 1))
        assert rows["score"].is_sorted(descending=True)
        assert rows["item"].n_unique() == len(rows) <= n


def test_threads_do_not_change_a_byte(name, tmp_path):
    files = {
        saved_bytes(train(name, threads=threads, grid=3, sweeps=12), tmp_path) for threads in (1, 2, 3, 16)
    }
    assert len(files) == 1


def test_the_seed_changes_the_result(name, model):
    assert not train(name, seed=1, blend=False).topics().equals(model.topics())


def test_a_stored_model_answers_the_same(name, model, tmp_path):
    written = saved_bytes(model, tmp_path)
    for copy in (topickin.load(tmp_path / "saved.tk"), pickle.loads(pickle.dumps(model))):
        assert copy.info() == model.info()
        for found, expected in zip(public_answers(name, copy), public_answers(name, model), strict=True):
            assert_frame_equal(found, expected, check_exact=True)
        assert saved_bytes(copy, tmp_path) == written


def test_a_public_model_answers_the_same_and_holds_no_user(name, model, tmp_path):
    assert b"person-" not in saved_bytes(
        topickin.Model(public_model(model.view.trained, min_users=1)), tmp_path
    )
    public = topickin.load(tmp_path / "saved.tk")
    for found, expected in zip(public_answers(name, public), public_answers(name, model), strict=True):
        # The coherence of a log's topics is counted on its users.
        assert_frame_equal(
            *(each.drop("coherence", strict=False) for each in (found, expected)), check_exact=True
        )
    for call in (lambda: public.recommend(USER), public.update):
        with pytest.raises(topickin.UsageError):
            call()


def test_users_stay_out_of_answers_about_items(name, model):
    assert "person-" not in "".join(frame.write_csv() for frame in public_answers(name, model))
    assert "person-" not in f"{model.info()} {model!r}"
    with pytest.raises(topickin.UnknownIdError):
        model.word(USER)


def test_topics(model):
    topics, summary = model.topics(3), model.topic_summary()
    assert topics.columns[:5] == ["topic", "rank", "word", "name", "probability"]
    assert topics["topic"].is_sorted()
    assert topics["probability"].is_between(0, 1, "right").all()
    assert summary["topic"].to_list() == list(range(1, model.info()["topics"] + 1))
    assert summary["share"].sum() == pytest.approx(1, abs=1e-5)
    assert summary["stability"].is_between(0, 1).all()


def test_mixtures_sum_to_one_and_ignore_their_batch(name, model):
    later = variant(name).data[:50] if name == "collective" else variant(name).later  # it needs known users
    every, unseen = model.mixtures(), model.infer(later, **reading(name))
    assert every.columns == ["id", *(f"topic_{k + 1}" for k in range(model.info()["topics"]))]
    for frame in (every, unseen):
        np.testing.assert_allclose(shares(frame).sum(axis=1), 1, atol=1e-6)
    assert_frame_equal(model.mixtures([every["id"][7], every["id"][2]]), every[[7, 2]], check_exact=True)
    its_rows = later.filter(pl.any_horizontal(pl.col(pl.String) == unseen["id"][3]))
    assert_frame_equal(model.infer(its_rows, **reading(name)), unseen[3], check_exact=True)


def test_similar(name, model):
    item = items_of(model)[5]
    for by in measures(name):
        lists = model.similar(n=4, by=by)
        assert_ranked(lists, 4)
        assert (lists["query"] != lists["item"]).all()
        assert_frame_equal(model.similar(item, 4, by=by), lists.filter(query=item), check_exact=True)
        assert model.similar([], by=by).columns == LIST_COLUMNS
    with pytest.raises(topickin.UnknownIdError, match="nothing"):
        model.similar("nothing")


def test_recommend(name, model):
    if name not in WITH_USERS:
        with pytest.raises(topickin.UsageError, match="text alone"):
            model.recommend(USER)
        return
    for blend in (True, False):
        lists = model.recommend(n=5, blend=blend)
        assert_ranked(lists, 5)
        assert lists.join(
            variant(name).data, left_on=["query", "item"], right_on=["user_id", "item_id"]
        ).is_empty()
        assert_frame_equal(model.recommend(USER, 5, blend=blend), lists.filter(query=USER), check_exact=True)
        assert model.recommend([], blend=blend).columns == LIST_COLUMNS


def test_text_queries(name, model):
    if name not in WITH_WORDS:
        with pytest.raises(topickin.UsageError, match="needs words"):
            model.relate(TEXT, TEXT)
        package = model.similar(items_of(model)[0], 1)["package"][0]
        assert model.search(package)["package"][0] == package
        return
    assert_ranked(model.search(TEXT, 5).drop("snippet"), 5)
    assert model.word("Dragon").columns == ["word", "topic", "share", *LIST_COLUMNS[1:], "topic_name"]
    assert model.relate(TEXT, TEXT)["percentile"][0] > model.relate(TEXT, "dragon")["percentile"][0]
    with pytest.raises(topickin.UnknownIdError, match="No item matches"):
        model.search("zzzz")


@pytest.mark.parametrize("stop", [7, 33], ids=["in burn-in", "while averaging"])
def test_resuming_equals_an_unbroken_run(name, model, stop, tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "_FIRST_PAUSE", 0)
    monkeypatch.setattr(checkpoints, "_PAUSE_PER_WRITE", 0)
    output, steps = tmp_path / "model.tk", []

    def interrupt(step):
        if (step.stage, step.sweeps_done) == ("Sampling", stop):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(name, output=output, progress=interrupt)
    monkeypatch.undo()
    train(name, output=output, resume=True, threads=1, progress=steps.append)
    assert next(step.sweeps_done for step in steps if step.stage == "Sampling") == stop + 1
    assert list(tmp_path.iterdir()) == [output]
    assert output.read_bytes() == saved_bytes(model, tmp_path)


def test_an_update_adds_rows_and_keeps_topic_numbers(name, model, tmp_path):
    before = saved_bytes(model, tmp_path)
    updated = model.update(variant(name).later, **reading(name))
    assert updated.info()["tokens"] > model.info()["tokens"]
    assert updated.info()["updates"] == 1
    assert saved_bytes(model, tmp_path) == before
    assert all(len(answer) for answer in public_answers(name, updated))

    old = model.mixtures()
    large = np.argsort(-model.topic_summary()["share"].to_numpy())[:5]
    overlap = (
        shares(old)[:, large].T @ (new := shares(updated.mixtures(old["id"]))) / np.linalg.norm(new, axis=0)
    )
    assert overlap.argmax(axis=1).tolist() == large.tolist()


def test_an_update_skips_what_the_model_holds(name, model, tmp_path, caplog):
    again = model.update(variant(name).data[:30], **reading(name))
    assert "Skipped 30" in caplog.text
    assert again.info() == model.info()
    assert_frame_equal(again.similar(), model.similar())


def test_removed_ids_leave_no_trace(name, model, tmp_path):
    item, title = model.similar(items_of(model)[0], 1).select("item", "package").row(0)
    users = [USER] * (name in WITH_USERS)
    assert all(word.encode() in saved_bytes(model, tmp_path) for word in [item, title, *users])

    smaller = model.update(remove_items=item, remove_users=users)
    stored = saved_bytes(smaller, tmp_path)
    with zipfile.ZipFile(tmp_path / "saved.tk") as archive:  # the item table is compressed
        stored += pl.read_parquet(archive.read("root/corpus/items/columns")).write_csv().encode()
    assert not any(word.encode() in stored for word in [item, *users])
    assert sorted(items_of(smaller)) == sorted(set(items_of(model)) - {item})
    assert all(len(answer) for answer in public_answers(name, smaller))
    if fitted := smaller.view.trained.recommender:
        tables = [table for signal in fitted.signals for _, table in signal.tables if hasattr(table, "width")]
        assert {table.width for table in tables} == {len(items_of(smaller))}
