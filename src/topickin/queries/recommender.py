"""A model's recommender and its users' histories, each built when a query first needs it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from topickin.data.interactions import Interactions, histories
from topickin.data.sparse_rows import SparseRows
from topickin.queries.view import View, derived

if TYPE_CHECKING:
    from topickin.recommend.recommender import Recommender


def user_lists(
    view: View, asked: SparseRows, n: int, allowed: np.ndarray | None, blend: bool = True
) -> SparseRows:
    """The best `n` new items for each history."""
    return recommender_of(view, blend).recommend(Interactions.from_matrix(asked), n, "users", allowed)


def also_lists(
    view: View, asked: SparseRows, n: int, allowed: np.ndarray | None, owned: SparseRows | None = None
) -> SparseRows:
    """The same for histories of one item. `owned` are the items to leave out, by default that one."""
    return recommender_of(view, True).recommend(Interactions.from_matrix(asked), n, "also", allowed, owned)


@derived(2)
def recommender_of(view: View, blend: bool) -> Recommender:
    from topickin.recommend.recommender import Recommender
    from topickin.recommend.signals.base import TopicModel

    trained = view.trained
    assert trained.item_users is not None
    model = TopicModel(view.corpus, trained.chains, trained.item_users)
    return Recommender(model, trained.recommender if blend else None)


@derived()
def user_histories(view: View) -> SparseRows:
    """Users x items, weighted as in training, but for the balancing of modalities."""
    corpus, weighting = view.corpus, view.corpus.weighting
    if weighting == "none" and corpus.values is None:
        return histories(corpus)
    from topickin.data.weighting import pair_weights

    return histories(corpus, pair_weights(corpus, weighting))
