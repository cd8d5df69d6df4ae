"""What training stores for the recommender."""

from dataclasses import dataclass

import numpy as np

from topickin.data.sparse_rows import SparseRows
from topickin.stored import stored


@stored("evidence")
@dataclass(frozen=True, eq=False)
class Evidence:
    """What the log says directly about pairs of items. Each row lists an item's strongest partners."""

    walk: SparseRows
    """The chance of a step from the item to one of its users, and on to the partner."""
    share: np.ndarray
    """Beside each entry of `walk`: the share of the item's users who have the partner."""
    ridge: SparseRows
    """Weights that predict each common item from all others (EASE)."""


@stored("reranker")
@dataclass(frozen=True, eq=False)
class Reranker:
    """A network with one small hidden layer. It corrects a shortlist's order; see `ranking.ranker`."""

    centre: np.ndarray
    spread: np.ndarray
    parameters: np.ndarray


@stored("recommender")
@dataclass(frozen=True, eq=False)
class FittedRecommender:
    """The direct evidence, and the rerankers that were fitted on held-out rows."""

    evidence: Evidence
    ridge_penalty: float
    for_users: Reranker | None = None
    for_also: Reranker | None = None

    def facts(self) -> dict[str, object]:
        """What `info` shows."""
        return {
            "ridge_penalty": self.ridge_penalty,
            "ranker": "default" if self.for_users is None else "fitted",
        }
