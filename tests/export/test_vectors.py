import numpy as np
import polars as pl
import pytest

from topickin import UsageError
from topickin.export.formats import export
from topickin.queries.view import View


def vectors_of(path):
    table = pl.read_parquet(path)
    return table[:, 0].to_list(), np.array(table["vector"].to_list())


@pytest.mark.parametrize("shape", ["log", "text", "collective"])
def test_dot_products_give_the_lists_of_similar(models, shape, tmp_path):
    export(models[shape].view, "vectors", tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["item_vectors.parquet"]
    items, vectors = vectors_of(tmp_path / "item_vectors.parquet")
    assert vectors.shape == (len(items), 128)
    scores = vectors @ vectors.T
    np.fill_diagonal(scores, -1)
    tenth = np.sort(scores)[:, -10]
    lists = models[shape].similar(n=10)
    queries, found = (list(map(items.index, lists[column])) for column in ("query", "item"))
    assert np.mean(scores[queries, found] >= tenth[queries] - 1e-3) > 0.9
    assert np.abs(scores[queries, found] - lists["score"].to_numpy()).mean() < 0.02


@pytest.mark.parametrize("shape", ["log", "collective"])
def test_a_users_vector_points_to_their_items(models, store, shape, tmp_path):
    export(models[shape].view, "vectors", tmp_path, users=True, dimensions=16)
    (items, by_item), (users, by_user) = (
        vectors_of(tmp_path / f"{who}_vectors.parquet") for who in ("item", "user")
    )
    ranks = (-by_user @ by_item.T).argsort().argsort()
    owned = ranks[list(map(users.index, store[0]["user_id"])), list(map(items.index, store[0]["item_id"]))]
    assert len(users) == store[0]["user_id"].n_unique() and np.median(owned) < len(items) / 8


def test_threads_do_not_change_the_vectors(models, tmp_path):
    for threads in (1, 2):
        export(View(models["log"].view.trained, threads), "vectors", tmp_path / str(threads), dimensions=9)
    assert len({path.read_bytes() for path in tmp_path.glob("*/*.parquet")}) == 1


@pytest.mark.parametrize("options", [{"dimensions": 1}, {"dimensions": 10**6}, {"users": True}])
def test_a_wrong_call(models, tmp_path, options):
    with pytest.raises(UsageError):
        export(models["text"].view, "vectors", tmp_path, **options)
