"""`similar`, `recommend` and `search`, beyond the contract that all variants share."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from variants import shares, store, trained

import topickin
from topickin.data.sparse_rows import SparseRows
from topickin.demo_store import EXAMPLE_TEXTS
from topickin.queries import recommend, similar
from topickin.queries.topic_tables import shown_phi

USER = "person-u0001"


def owned_by(user):
    return store()[0].filter(user_id=user)["item_id"].to_list()


def genres(ids):
    apps = store()[2]
    return ids.replace_strict(apps["item_id"], apps["category"])


@pytest.mark.parametrize("name", ["log", "text"])
@pytest.mark.parametrize("by", ["dot", "l1"])
def test_dot_and_l1_equal_brute_force(name, by):
    model = trained(name)
    corpus, state = model.view.corpus, model.view.shown.assignments
    counts = np.zeros((len(corpus.item_ids), 8))
    np.add.at(counts, (corpus.words if corpus.is_log else corpus.token_documents(), state), 1)
    rows = 100 * counts / counts.sum(axis=1, keepdims=True)
    scores = rows @ rows.T if by == "dot" else (100 - np.abs(rows[:, None] - rows)).sum(axis=2)
    np.fill_diagonal(scores, -1)
    lists = model.similar(n=5, by=by)
    queries, items = (corpus.item_ids.positions(lists[column].to_list()) for column in ("query", "item"))
    np.testing.assert_allclose(lists["score"], scores[queries, items], atol=0.01)
    np.testing.assert_allclose(lists["score"], -np.sort(-scores)[:, :5].ravel(), atol=0.01)


@pytest.mark.parametrize(
    ("name", "by"), [("log", "alike"), ("log", "also"), ("text", "alike"), ("collective", "alike")]
)
def test_neighbours_are_of_the_same_genre(name, by):
    lists = trained(name).similar(n=3, by=by)
    assert (genres(lists["query"]) == genres(lists["item"])).mean() > 0.75


def test_recommending_by_topics_is_the_mixture_times_the_topics():
    model = topickin.train(store()[0], topics=8, sweeps=30, chains=1, blend=False)
    expected = shown_phi(model.view) @ shares(model.mixtures(USER))[0]
    lists = model.recommend(USER)
    items = model.view.corpus.item_ids.positions(lists["item"].to_list())
    np.testing.assert_allclose(lists["score"], expected[items], rtol=0.05)


def test_by_topics_alone_an_item_that_all_chains_like_beats_one_chains_favourite():
    log = pl.DataFrame({"user_id": ["a"] * 4, "item_id": ["1-own", "2-disputed", "3-agreed", "4-other"]})
    model = topickin.train(log, topics=2, alpha=0.01, beta=0.01, sweeps=2, chains=2, blend=False).view.trained
    counts = [[[50, 0], [90, 0], [20, 0], [0, 90]], [[50, 0], [0, 90], [20, 0], [90, 0]]]
    chains = tuple(
        replace(chain, word_counts=SparseRows.from_dense(np.array(table)))
        for chain, table in zip(model.chains, counts, strict=True)
    )
    first, both = (
        topickin.Model(replace(model, chains=some)).recommend(history=["1-own"])
        for some in (chains[:1], chains)
    )
    assert (first["item"][0], both["item"][0]) == ("2-disputed", "3-agreed")
    assert both["score"].sum() == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("name", ["log", "collective"])
def test_pieces_and_threads_do_not_change_a_list(name, monkeypatch):
    def lists(model):
        return model.recommend(), model.recommend(blend=False), model.similar(), model.similar(by="also")

    model = trained(name)
    whole = lists(model)
    monkeypatch.setattr(recommend, "_PLACES_AT_ONCE", 700)
    monkeypatch.setattr(similar, "_PLACES_AT_ONCE", 4_000)
    model = topickin.Model(model.view.trained, threads=3)
    for found, expected in zip(lists(model), whole, strict=True):
        assert_frame_equal(found, expected, check_exact=True)


def test_a_history_gets_the_list_of_the_user_who_has_it(caplog):
    model, history = topickin.train(store()[0].drop("day"), topics=8, sweeps=20, chains=1), owned_by(USER)
    found = model.recommend(history=[*history[::-1], history[0], "unheard-of"])
    assert_frame_equal(found.drop("query"), model.recommend(USER).drop("query"))
    assert "unheard-of" in caplog.text


@pytest.mark.parametrize("blend", [True, False])
def test_a_list_is_never_padded(blend):
    model = trained("log")
    items = list(model.view.corpus.item_ids)
    assert sorted(model.recommend(USER, 10**6, blend=blend)["item"]) == sorted(
        set(items) - set(owned_by(USER))
    )
    assert sorted(model.recommend(history=items[2:], blend=blend)["item"]) == sorted(items[:2])
    assert model.recommend(history=items, blend=blend, explain=True).is_empty()
    assert model.recommend(USER, where="stars > 5", blend=blend).is_empty()


def test_where_restricts_every_list():
    model, where = trained("collective"), "stars > 4.3"
    good = set(store()[2].filter(pl.col("stars") > 4.3)["item_id"])
    lists = [model.similar(by=by, where=where) for by in ("alike", "also", "dot", "l1")]
    for found in (*lists, model.recommend(where=where), model.search("dragon", where=where)):
        assert set() < set(found["item"]) <= good


def test_explanations_name_the_users_own_items():
    model = trained("log")
    explained = model.recommend(USER, explain=True)
    assert_frame_equal(explained.drop("topics", "because", "reason"), model.recommend(USER))
    own = set(store()[2].filter(pl.col("item_id").is_in(owned_by(USER)))["name"])
    assert set() < {name for names in explained["because"] for name in names.split("; ")} <= own
    assert explained["topics"].str.contains(r"^[1-8](, [1-8])*$").all()


def test_an_empty_document_keeps_its_row_and_is_nobodys_neighbour(inputs):
    model, empty = topickin.train(inputs / "texts.tsv", text="text", topics=3, sweeps=30), {"t05", "t06"}
    assert empty < set(model.mixtures()["id"])
    for lists in (*(model.similar(by=by) for by in ("alike", "dot", "l1")), model.search("苹果")):
        assert len(lists)
        assert not empty & {*lists["item"], *lists["query"]}
    assert not empty & set(model.topics(kind="item")["word"])


def test_texts_that_share_no_word_are_related():
    model = trained("collective")
    assert (
        model.relate(*EXAMPLE_TEXTS)["percentile"][0]
        > 80
        > model.relate(EXAMPLE_TEXTS[0], "dragon")["percentile"][0]
    )


def test_infer_counts_unknown_words_and_invents_nothing(caplog):
    model = trained("text")
    assert_frame_equal(model.infer(["dragon zzzz"]), model.infer(["dragon"]))
    assert "1 unknown word" in caplog.text
    with pytest.raises(topickin.UnknownIdError):
        model.infer(["zzzz"])


def test_a_model_with_times_infers_texts_that_have_none():
    assert shares(trained("time").infer(["dragon"])).sum() == pytest.approx(1)


@pytest.mark.parametrize(
    "call",
    [
        lambda model: model.similar(n=0),
        lambda model: model.similar(by="cosine"),
        lambda model: model.recommend([USER, USER], history=["game-10001"]),
        lambda model: model.recommend(history=[]),
        lambda model: model.topics(kind="users"),
        lambda model: model.word([]),
    ],
)
def test_a_wrong_call_is_a_usage_error(call):
    with pytest.raises(topickin.UsageError):
        call(trained("collective"))
