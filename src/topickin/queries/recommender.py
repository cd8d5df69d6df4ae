"""A model's recommender and its users' histories, each built when a query first needs it."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from topickin.data.interactions import histories
from topickin.data.sparse_rows import SparseRows
from topickin.queries.view import View, derived

if TYPE_CHECKING:
    from topickin.recommend.recommender import Recommender


def user_lists(
    view: View, asked: SparseRows, n: int, allowed: np.ndarray | None, blend: bool = True
) -> SparseRows:
    """The best `n` new items for each history."""
    fitted = view.trained.recommender
    return recommender_of(view, blend).recommend(asked, n, fitted.for_users if fitted else None, allowed)


def also_lists(
    view: View, asked: SparseRows, n: int, allowed: np.ndarray | None, owned: SparseRows | None = None
) -> SparseRows:
    """The same for histories of one item. `owned` are the items to leave out, by default that one."""
    fitted = view.trained.recommender
    return recommender_of(view, True).recommend(asked, n, fitted.for_also if fitted else None, allowed, owned)


@derived(2)
def recommender_of(view: View, blend: bool) -> Recommender:
    from topickin.recommend.recommender import Recommender

    trained = view.trained
    assert trained.item_users is not None
    evidence = trained.recommender.evidence if blend and trained.recommender else None
    return Recommender(view.corpus, trained.chains, trained.item_users, evidence)


@derived()
def user_histories(view: View) -> SparseRows:
    """Users x items, weighted as in training, but for the balancing of modalities."""
    corpus, weighting = view.corpus, view.trained.record.weighting
    if weighting == "none" and corpus.values is None:
        return histories(corpus)
    from topickin.data.weighting import pair_weights

    return histories(corpus, pair_weights(corpus, weighting))
