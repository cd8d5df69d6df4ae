"""How many users each item has, and whether a history keeps to popular items."""

import numpy as np

from topickin.recommend.histories import Histories
from topickin.recommend.signals.base import Scores, Signal, Tables, TopicModel


def log_popularity(item_users: np.ndarray) -> np.ndarray:
    """The log of each item's share of all pairs."""
    return np.log((item_users + 0.5) / max(1, item_users.sum())).astype(np.float32)


class Popularity(Signal):
    name = "popularity"

    def __init__(self, tables: Tables, model: TopicModel) -> None:
        self._logs = log_popularity(model.item_users)

    def scores(self, histories: Histories, items: np.ndarray) -> Scores:
        return Scores(
            {
                "popularity": self._logs.take(items),
                "history_length": np.log(histories.lengths)[:, None],
                "history_popularity": histories.whole.matvec(self._logs)[:, None],
            }
        )
