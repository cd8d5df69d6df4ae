"""Dense vectors for a vector database or another ranker. Their dot products stand for the model's scores.

Items have hundreds of topics, over several chains. A truncated SVD of those keeps the broad picture but blurs
the close neighbours, so it is only the start: the vectors are then fitted to each item's list in `similar`.
"""

from collections.abc import Iterator

import numpy as np
import polars as pl

from topickin.compiling import kernel
from topickin.data.arrays import aligned_zeros
from topickin.data.sparse_rows import SparseRows
from topickin.parallel import one_blas_thread
from topickin.queries.answer import Answer, Lookup
from topickin.queries.item_vectors import neighbour_index
from topickin.queries.recommender import user_histories
from topickin.queries.view import View
from topickin.simd import LANES, at, load, multiply_add, padded, prefetch, splat, store, total

_EXACT_NEIGHBOURS, _NEIGHBOURS = 20, 100  # past the first, a neighbour need only stay below them
_EPOCHS, _MOST_STEPS = 30, 10**8
_LEAST_EPOCHS, _LEAST_NEIGHBOURS = 6, 30
_LOOKAHEAD = 4
_SVD_ROWS, _SVD_PASSES = 100_000, 4
_POPULARITY_SCALE = 0.01  # too small to reorder an item's neighbours; users' vectors make up for it
_RIDGE = 0.05
_ROWS_AT_ONCE = 4096


def vector_tables(view: View, dimensions: int, users: bool) -> dict[str, Iterator[pl.DataFrame]]:
    """The pieces of `item_vectors` and, with `users`, of `user_vectors`."""
    items = _item_vectors(view, dimensions)
    tables = {"item_vectors": _item_pieces(view, items)}
    return tables | {"user_vectors": _user_pieces(view, items)} if users else tables


def _item_vectors(view: View, dimensions: int) -> np.ndarray:
    """Items x dimensions. Where there are users, the last dimension is an item's popularity."""
    index, item_users = neighbour_index(view), view.trained.item_users
    size = dimensions - (item_users is not None)
    vectors = aligned_zeros((len(index.profiles), padded(dimensions)), np.float32)
    start = _truncated_svd(index.profiles, size) * np.sqrt(1 - index.text_weight)
    # Shared words need the dimensions that the topics leave, and the fit cannot move one that is all zeros.
    spare = np.random.default_rng(0).standard_normal((len(vectors), size - start.shape[1]), np.float32)
    spare *= (index.profiles.sizes > 0)[:, None] * np.sqrt(index.text_weight / size) / 4
    vectors[:, :size] = np.hstack([start, spare])
    # A large catalogue gets shorter lists, and then fewer passes over them.
    depth = int(np.clip(_MOST_STEPS // (_EPOCHS * len(vectors)), _LEAST_NEIGHBOURS, _NEIGHBOURS))
    epochs = int(np.clip(_MOST_STEPS // (depth * len(vectors)), _LEAST_EPOCHS, _EPOCHS))
    lists = view.in_pieces(lambda some: index.of_items(some, depth), np.arange(len(vectors)), 1000)
    neighbours = SparseRows.stacked(lists)
    for _ in range(epochs):
        for rank in reversed(range(depth)):
            _fit_rank(vectors, *neighbours.arrays, rank)
    if item_users is not None:
        vectors[:, size] = _POPULARITY_SCALE * np.log1p(item_users) / np.log(2 + item_users.max())
    return vectors[:, :dimensions]


def _truncated_svd(profiles: SparseRows, size: int) -> np.ndarray:
    """The rows in the basis of their leading `size` singular vectors, found by subspace iteration."""
    sample = profiles.take(slice(None, None, 1 + len(profiles) // _SVD_ROWS)).unit_rows().to_scipy()
    basis = np.random.default_rng(0).standard_normal((profiles.width, min(size, profiles.width)), np.float32)
    with one_blas_thread():
        for _ in range(_SVD_PASSES):
            basis = np.linalg.qr(sample.T @ (sample @ basis))[0]
    return profiles.to_scipy() @ basis


@kernel
def _fit_rank(
    vectors: np.ndarray, indptr: np.ndarray, neighbours: np.ndarray, scores: np.ndarray, rank: int
) -> None:
    """Move each item and its neighbour of this rank by the least that makes their dot product the score."""
    width, zero = vectors.shape[1], splat(np.float32(0))
    for item in range(len(indptr) - 1):
        if indptr[item] + rank >= indptr[item + 1]:
            continue
        ahead = min(indptr[min(item + _LOOKAHEAD, len(indptr) - 1)] + rank, len(neighbours) - 1)
        for k in range(0, width, 2 * LANES):
            prefetch(vectors, np.int64(neighbours[ahead]) * width + k)
        own, other = at(vectors, item * width), at(vectors, np.int64(neighbours[indptr[item] + rank]) * width)
        product, squares = zero, zero
        for k in range(0, width, LANES):
            x, y = load(own, k), load(other, k)
            product, squares = multiply_add(x, y, product), squares + multiply_add(x, x, y * y)
        error = scores[indptr[item] + min(rank, _EXACT_NEIGHBOURS - 1)] - total(product)
        if rank < _EXACT_NEIGHBOURS or error < 0:
            # Two vectors too short to have the score take a smaller step, or they would overshoot.
            step = splat(np.float32(error / (total(squares) + abs(error) + np.float32(1e-9))))
            for k in range(0, width, LANES):
                x, y = load(own, k), load(other, k)
                store(own, k, multiply_add(step, y, x))
                store(other, k, multiply_add(step, x, y))


def _item_pieces(view: View, vectors: np.ndarray) -> Iterator[pl.DataFrame]:
    def piece(items: np.ndarray) -> pl.DataFrame:
        about = Answer({"item": Lookup(view.corpus.item_ids, items), "name": view.names(items)})
        return about.to_polars().with_columns(_as_column(vectors[items]))

    return view.in_pieces(piece, np.arange(len(vectors)), _ROWS_AT_ONCE)


def _user_pieces(view: View, vectors: np.ndarray) -> Iterator[pl.DataFrame]:
    """A user's vector is the ridge regression of their items on the items' vectors, as in implicit ALS."""
    scales = np.ones(vectors.shape[1], np.float32)
    scales[-1] = 1 / _POPULARITY_SCALE
    features = vectors * scales
    with one_blas_thread():
        gram = (features.T @ features).astype(np.float64)
        gram[np.diag_indices_from(gram)] += _RIDGE * gram.diagonal().mean()
        shares = features @ (np.linalg.inv(gram) * scales).astype(np.float32)
    ids = view.user_ids

    def piece(users: np.ndarray) -> pl.DataFrame:
        owned = user_histories(view, users)
        sums = owned.with_values(np.ones_like(owned.values)).to_scipy() @ shares
        return Answer({"user": Lookup(ids, users)}).to_polars().with_columns(_as_column(sums))

    return view.in_pieces(piece, np.arange(len(ids)), _ROWS_AT_ONCE)


def _as_column(vectors: np.ndarray) -> pl.Series:
    return pl.Series("vector", np.ascontiguousarray(vectors, np.float32)).cast(pl.List(pl.Float32))
