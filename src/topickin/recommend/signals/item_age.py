"""How early or late an item's rows lie, and whether that fits the items that a user took last.

With order alone this stands in for the trend: a new item is found near the ends of histories.
"""

import numpy as np

from topickin.data.arrays import count_ids
from topickin.data.interactions import Interactions
from topickin.recommend.clock import decayed, no_newer_than_nth, row_ages
from topickin.recommend.histories import Histories
from topickin.recommend.signals.base import FitOptions, Scores, Signal, Tables

_UNSEEN_ROWS = 0.3


class ItemAge(Signal):
    """`ages` has the mean age of each item's rows, and `endings` the log of its share of histories' ends."""

    name = "item_age"

    @classmethod
    def fit(cls, log: Interactions, options: FitOptions) -> Tables | None:
        if log.times is None:
            return None
        log, count = log.first_rows, log.item_count
        ages = count_ids(log.items, count, row_ages(log, options.min_users))
        later = log.rows_later().astype(np.float32)
        if options.min_users > 1:
            later = no_newer_than_nth(log, later, options.min_users)
        endings = count_ids(log.items, count, decayed(later, 1))
        return {
            "ages": ((ages + 0.5) / (count_ids(log.items, count) + 1)).astype(np.float32),
            "endings": np.log((endings + _UNSEEN_ROWS) / endings.sum()).astype(np.float32),
        }

    def scores(self, histories: Histories, items: np.ndarray) -> Scores:
        ages, usual = self.tables["ages"].take(items), histories.recent.matvec(self.tables["ages"])[:, None]
        return Scores(
            {
                "item_age": ages,
                "history_age": usual,
                "age_gap": np.abs(ages - usual.astype(np.float32)),
                "endings": self.tables["endings"].take(items),
            }
        )
