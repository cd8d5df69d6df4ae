"""What training stores for the recommender. Only arrays, so that a model loads without the signals' code."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from topickin.data.sparse_rows import SparseRows
from topickin.stored import stored

Table = np.ndarray | SparseRows | float

Task = Literal["users", "also", "repeats"]
"""The kind of query, each with a reranker of its own. With "repeats" a history's items may come again."""


@stored("signal")
@dataclass(frozen=True, eq=False)
class FittedSignal:
    """The tables that `Signal.fit` gave, by name."""

    name: str
    tables: tuple[tuple[str, Table], ...] = ()
    changed: int = 0
    """How many tokens all updates had added or removed when it was fitted."""


@stored("reranker")
@dataclass(frozen=True, eq=False)
class Reranker:
    """A network with one hidden layer that corrects the order of candidates; see `recommend.reranker`."""

    features: tuple[str, ...]
    """The names of its inputs."""
    centre: np.ndarray
    """Each feature's mean."""
    spread: np.ndarray
    """Each feature's standard deviation."""
    parameters: np.ndarray
    """(features + 2) x hidden units: the input weights, then the biases, then the output weights."""


@stored("recommender")
@dataclass(frozen=True, eq=False)
class FittedRecommender:
    """The signals, and a reranker for each kind of query. One is None where too few rows could teach it."""

    signals: tuple[FittedSignal, ...]
    for_users: Reranker | None = None
    for_also: Reranker | None = None
    for_repeats: Reranker | None = None
    """For lists that may hold the user's own items. None where users seldom take an item again."""
    rows: int = 0
    """The size of the corpus when the rerankers were fitted."""
    changed: int = 0
    """How many of its tokens all updates had added or removed by then."""

    def tables(self, signal: str) -> dict[str, Any]:
        """Those of one signal. Empty if the model lacks it."""
        return next((dict(each.tables) for each in self.signals if each.name == signal), {})

    def facts(self) -> dict[str, object]:
        """What `info` shows."""
        tables = {f"{signal.name}_{name}": table for signal in self.signals for name, table in signal.tables}
        return {
            "signals": ", ".join(signal.name for signal in self.signals),
            **{name: table for name, table in tables.items() if isinstance(table, float)},
            "ranker": "default" if self.for_users is None else "fitted",
        }


def popular_shares(fitted: FittedRecommender | None, item_users: np.ndarray) -> np.ndarray:
    """Each item's chance to be what someone unknown takes next: a forecast, or its share of users."""
    if fitted is not None and (trend := fitted.tables("trend")):
        return trend["forecast"]
    users = item_users + 0.01  # an item that nobody has yet comes last
    return (users / users.sum()).astype(np.float32)
