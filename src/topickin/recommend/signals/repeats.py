"""Where users take items again: how often and how lately a user took an item, and which items recur."""

from collections.abc import Iterable

import numpy as np

from topickin.data.arrays import count_ids
from topickin.data.interactions import Interactions
from topickin.data.sparse_rows import SparseRows
from topickin.recommend.histories import Histories
from topickin.recommend.products import Product, product_at
from topickin.recommend.signals.base import FitOptions, Scores, Signal, Tables, TopicModel

_LEAST_SHARE = 0.03  # of the rows
_UNSEEN_USERS = 5
_WEIGHT = np.float32(2)


def has_repeats(log: Interactions) -> bool:
    """Whether users take items again often enough to learn from."""
    return len(log.counts.columns) < (1 - _LEAST_SHARE) * len(log.items)


class Repeats(Signal):
    """`recurrence` has the log of each item's rows per user."""

    name = "repeats"

    @classmethod
    def fit(cls, log: Interactions, options: FitOptions) -> Tables | None:
        if not has_repeats(log):
            return None
        counts = log.counts
        # By its log, so that one user with very many rows says little about an item.
        repeats = counts.with_values(np.log(counts.values)).column_sums()
        repeats *= count_ids(counts.columns[counts.values > 1], log.item_count) >= options.min_users
        recurrence = repeats / (count_ids(counts.columns, log.item_count) + _UNSEEN_USERS)
        return {"recurrence": recurrence.astype(np.float32), "ordered": log.times is not None}

    def __init__(self, tables: Tables, model: TopicModel) -> None:
        count = len(model.item_users)
        self.tables, self._itself = tables, SparseRows.singles(np.arange(count), count)

    def proposals(self, histories: Histories) -> list[Product]:
        return [Product(histories.shared(self._shares), self._itself)]

    def scores(self, histories: Histories, items: np.ndarray) -> Scores:
        log = histories.log
        counts = product_at(log.rows(), self._itself, items)
        share = product_at(histories.shared(self._shares), self._itself, items)
        features = {
            "is_owned": counts > 0,
            "own_rows": np.log1p(counts),
            "own_share": np.log(share + 1e-3),
            "item_recurrence": self.tables["recurrence"].take(items),
            "user_recurrence": np.log(np.maximum(log.sizes, 1) / histories.lengths)[:, None],
        }
        if self.tables["ordered"]:
            features["own_last"] = product_at(histories.last, self._itself, items) > 0
        return Scores(features, smooth=share)

    def remarks(self, history: Histories, items: np.ndarray) -> Iterable[tuple[int, str, int]]:
        return [
            (place, "taken before", -1)
            for place in np.flatnonzero(np.isin(items, history.log.items)).tolist()
        ]

    def _shares(self, histories: Histories) -> SparseRows:
        """Each row's part of the retrieval score."""
        if self.tables["ordered"]:
            return histories.fading.with_values(_WEIGHT * histories.fading.values)
        return histories.log.rows().scaled(_WEIGHT / np.maximum(histories.log.sizes, 1))
