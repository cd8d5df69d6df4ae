"""A model's recommender and its users' histories, each built when a query first needs it.

A batch of queries is an `Interactions`. Rows without times count as taken in that order, just now.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from topickin.data.interactions import Interactions
from topickin.data.sparse_rows import SparseRows
from topickin.queries.view import View, derived
from topickin.recommend.fitted import Task, popular_shares

if TYPE_CHECKING:
    from topickin.recommend.recommender import Reasons, Recommender


def user_lists(
    view: View,
    asked: Interactions,
    n: int,
    allowed: np.ndarray | None,
    blend: bool = True,
    owned: SparseRows | None = None,
    include_owned: bool = False,
) -> SparseRows:
    """Queries x items: the best `n` for each history, best first. An empty history gets the popular items.

    `allowed` is a mask of items. `owned` has further items to leave out, even with `include_owned`.
    """
    task: Task = "repeats" if include_owned else "users"
    return recommender_of(view, blend).recommend(asked, n, task, allowed, owned)


def user_scores(
    view: View,
    asked: Interactions,
    candidates: np.ndarray,
    blend: bool = True,
    owned: SparseRows | None = None,
    include_owned: bool = False,
) -> np.ndarray:
    """Queries x candidates: a score above 0 for each, and 0 for those that a list would leave out."""
    return recommender_of(view, blend).scores(
        asked, candidates, "repeats" if include_owned else "users", owned
    )


def also_lists(
    view: View, items: np.ndarray, n: int, allowed: np.ndarray | None, owned: SparseRows | None = None
) -> SparseRows:
    """`user_lists` for someone of whom only one item is known."""
    return recommender_of(view, True).recommend(_singles(view, items), n, "also", allowed, owned)


def also_scores(
    view: View, items: np.ndarray, candidates: np.ndarray, owned: SparseRows | None = None
) -> np.ndarray:
    """`user_scores` for someone of whom only one item is known."""
    return recommender_of(view, True).scores(_singles(view, items), candidates, "also", owned)


@derived()
def popular_scores(view: View) -> np.ndarray:
    """Each item's chance to be what someone unknown takes next."""
    assert view.trained.item_users is not None
    return popular_shares(view.trained.recommender, view.trained.item_users)


def reasons(view: View, asked: Interactions, items: np.ndarray, blend: bool = True) -> Reasons:
    """Why `items` suit one history."""
    return recommender_of(view, blend).reasons(asked, items)


def history_keys(view: View, asked: Interactions) -> np.ndarray:
    """A number for each short history, equal where the lists are equal. The others get -1."""
    return recommender_of(view, True).history_keys(asked)


@derived(2)
def recommender_of(view: View, blend: bool) -> Recommender:
    from topickin.recommend.recommender import Recommender
    from topickin.recommend.signals.base import TopicModel

    trained = view.trained
    assert trained.item_users is not None
    model = TopicModel(view.corpus, trained.chains, trained.item_users)
    return Recommender(model, trained.recommender if blend else None)


@derived()
def user_log(view: View) -> Interactions:
    """The model's log, weighted as in training, but for the balancing of modalities."""
    return Interactions.of(view.corpus, _row_weights(view))


def user_histories(view: View, users: np.ndarray) -> SparseRows:
    """Those users x items, weighted as in `user_log`."""
    return _undated_log(view).take(users).matrix()


@derived()
def _undated_log(view: View) -> Interactions:
    return Interactions.of(replace(view.corpus, times=None), _row_weights(view))


def _row_weights(view: View) -> np.ndarray | None:
    if view.corpus.weighting == "none" and view.corpus.values is None:
        return None
    from topickin.data.weighting import pair_weights

    return pair_weights(view.corpus, view.corpus.weighting)


def _singles(view: View, items: np.ndarray) -> Interactions:
    return Interactions.singles(items, len(view.corpus.item_ids))
