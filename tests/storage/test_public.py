"""Nothing in a public model rests on fewer than five users."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from variants import store

import topickin
from topickin.training.public import public_model

QUICK = {"topics": 8, "sweeps": 20, "chains": 2}


@pytest.fixture(scope="module")
def rows():
    """A log in which one user alone has the item `secret`."""
    log = store(150)[0]
    return pl.concat([log, log[:1].with_columns(item_id=pl.lit("secret"))])


def published(model, folder, **options):
    model.export("public", folder / "public.tk", **options)
    return topickin.load(folder / "public.tk")


def test_a_logs_rare_items_and_pairs_are_left_out(rows, tmp_path):
    model = topickin.train(rows, **QUICK)
    public = published(model, tmp_path).view.trained
    assert b"secret" not in (tmp_path / "public.tk").read_bytes()
    assert public.item_users.min() >= 5

    has = rows.pivot("item_id", index="user_id", values="day", aggregate_function="len")
    has = (has.select(list(public.corpus.item_ids)).to_numpy() > 0).astype(int)
    shared, square = has.T @ has, (has.shape[1],) * 2
    # `two_steps` is a product of `close` with itself, so it tells nothing more.
    tables = [table for s in public.recommender.signals for name, table in s.tables if name != "two_steps"]
    pairs = [table for table in tables if hasattr(table, "width") and (len(table), table.width) == square]
    assert pairs
    assert not any(table.dense()[shared < 5].any() for table in pairs)
    assert published(model, tmp_path, min_users=1).similar("secret").equals(model.similar("secret"))


def test_a_rare_item_with_words_is_known_by_them_alone(rows, tmp_path):
    apps = store()[2]
    apps = pl.concat([apps, apps[-1:].with_columns(item_id=pl.lit("secret"))])
    model = topickin.train(rows, items=apps, tags="tags", blend=False, **QUICK).view.trained
    public = public_model(model)
    assert [its.item_users[its.corpus.item_ids.find("secret")] for its in (model, public)] == [1, 0]
    twin = topickin.Model(public).infer(apps[-1:], format="text").drop("id").to_numpy()
    assert topickin.Model(public).mixtures("secret").drop("id").to_numpy() == pytest.approx(twin, abs=0.02)


@pytest.mark.parametrize("others", [0, 6])
def test_a_topic_that_is_mostly_one_users_history_is_blank(rows, others):
    model = topickin.train(rows, blend=False, **QUICK).view.trained
    chain, corpus = model.chains[0], model.corpus
    is_busiest = corpus.token_documents() == corpus.lengths.argmax()
    assignments = np.where(is_busiest, 0, np.maximum(chain.assignments, 1)).astype(np.uint16)
    assignments[np.flatnonzero(corpus.words == model.item_users.argmax())[:others]] = 0
    public = public_model(replace(model, chains=(replace(chain, assignments=assignments),)))
    assert (public.chains[0].word_counts.column_sums() > 0).tolist() == [False] + [True] * 7
    assert len(topickin.Model(public).topic_summary()) >= 7


def test_a_log_with_no_item_of_five_users_is_refused(rows, tmp_path):
    with pytest.raises(topickin.DataError, match="Lower `min_users`"):
        published(topickin.train(rows[:6], **QUICK), tmp_path)


def test_lines_of_tokens_may_be_users_and_the_export_says_so(saved, tmp_path, caplog):
    published(topickin.train(saved("ann\tx\ty\nbob\ty\tz\n"), format="tokens", **QUICK), tmp_path)
    assert "lists document ids, such as 'ann'" in caplog.text
    assert 'format="sequences"' in caplog.text


@pytest.mark.parametrize("options", [{}, {"items": store()[2], "text": "description", "time": "day"}])
def test_the_order_of_items_tells_no_history(rows, tmp_path, options):
    model = topickin.train(rows, blend=False, **QUICK | options)
    public = published(model, tmp_path)
    items = list(public.view.corpus.item_ids)
    assert items == sorted(items)
    assert "secret" not in items  # it has no words either
    common = model.popular(1)["item"][0]
    assert public.similar(common, 1)["item", "name"].equals(model.similar(common, 1)["item", "name"])


def test_no_signal_shows_which_items_one_user_took_last(rows, tmp_path):
    """Two logs differ only in the order of one user's last two rows, which are the newest of all."""
    items = rows["item_id"].value_counts(sort=True).sort("count", "item_id")["item_id"][-2:]

    def tables(order):
        days = [rows["day"].max() + timedelta(days) for days in order]
        last = pl.DataFrame({"user_id": "person-last", "item_id": items, "day": days})
        model = topickin.train(pl.concat([rows.select(last.columns), last]), topics=2, sweeps=2, chains=1)
        fitted = public_model(model.view.trained).recommender
        return [fitted.tables("trend")["shares"], fitted.tables("item_age")["ages"]]

    for first, second in zip(tables([1, 2]), tables([2, 1]), strict=True):
        assert np.array_equal(first, second)


def test_a_rare_topic_has_no_time(rows):
    model = topickin.train(rows, blend=False, time="day", **QUICK).view.trained
    chain, is_first_user = model.chains[0], model.corpus.token_documents() == 0
    assignments = np.where(is_first_user, 0, np.maximum(chain.assignments, 1)).astype(np.uint16)
    priors = public_model(replace(model, chains=(replace(chain, assignments=assignments),))).chains[0].priors
    assert priors.time_shapes.tolist() == [[1, 1], *chain.priors.time_shapes[1:].tolist()]
