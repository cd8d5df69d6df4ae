"""The first stage of a list: the signals propose candidates, and then describe them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from topickin.data.arrays import pair_keys
from topickin.data.interactions import Interactions
from topickin.data.sparse_rows import SparseRows
from topickin.errors import ModelFileError
from topickin.machine import release_memory
from topickin.parallel import run_all
from topickin.recommend.cooccurrence import as_rows
from topickin.recommend.fitted import FittedRecommender, FittedSignal, popular_shares
from topickin.recommend.histories import Histories
from topickin.recommend.products import Product, for_everyone, top_of_sum
from topickin.recommend.signals import SIGNALS
from topickin.recommend.signals.base import FitOptions, Signal, TopicModel

POOL = 100
"""How many candidates the reranker chooses the top of a list from."""

_FILLER = 1e-20  # far below any proposal


class Candidates(NamedTuple):
    items: np.ndarray
    """Queries x places."""
    retrieval_score: np.ndarray
    """Queries x places: the sum of the signals' parts. 0 in an empty place, and only there."""
    features: dict[str, np.ndarray]
    """Each broadcasts to queries x places."""


def fit_signals(
    log: Interactions, options: FitOptions, earlier: Sequence[FittedSignal] = (), changed: int = 0
) -> tuple[FittedSignal, ...]:
    """Every signal that applies to this log. `earlier` were fitted on nearly the same rows, and may stay."""
    lasting = {signal.name: signal for signal in earlier}

    def fit(signal: type[Signal]) -> FittedSignal | None:
        if (old := lasting.get(signal.name)) and (
            kept := signal.carried_over(dict(old.tables), log.item_count)
        ):
            return replace(old, tables=tuple(kept.items()))
        tables = signal.fit(log, options)
        release_memory()
        return None if tables is None else FittedSignal(signal.name, tuple(tables.items()), changed)

    return tuple(filter(None, run_all(fit, SIGNALS, options.at_once)))


class Retriever:
    """A model's signals, ready to answer."""

    def __init__(self, recommender: FittedRecommender | None, model: TopicModel) -> None:
        fitted = recommender.signals if recommender else (FittedSignal("topics"),)
        classes = {signal.name: signal for signal in SIGNALS}
        if unknown := [signal.name for signal in fitted if signal.name not in classes]:
            raise ModelFileError(f"This model uses the signal {unknown[0]!r}, which this topickin lacks.")
        self.signals = {signal.name: classes[signal.name](dict(signal.tables), model) for signal in fitted}
        self.item_count = count = len(model.item_users)
        self.popular = popular_shares(recommender, model.item_users)
        order = np.argsort(-self.popular, kind="stable").astype(np.uint32)
        self._by_popularity = SparseRows(np.array([0, count]), order, self.popular[order], count)

    def candidates(
        self, histories: Histories, size: int, excluded: SparseRows, allowed: np.ndarray | None = None
    ) -> Candidates:
        """The `size` items that the signals propose most strongly, in that order, and then popular ones."""
        size = min(size, self.item_count)
        proposals = [product for signal in self.signals.values() for product in signal.proposals(histories)]
        items, sums = top_of_sum(
            [*proposals, self._popular(size, excluded, _FILLER)], size, excluded, allowed
        )
        return self.describe(histories, items, sums > 0)

    def popular_lists(self, n: int, excluded: SparseRows, allowed: np.ndarray | None) -> SparseRows:
        """The best `n` items for people of whom nothing is known."""
        items, shares = top_of_sum([self._popular(n, excluded, 1)], n, excluded, allowed)
        return as_rows(items, shares, shares > 0, self.item_count)

    def describe(
        self, histories: Histories, items: np.ndarray, filled: np.ndarray | bool = True
    ) -> Candidates:
        """Ask every signal about `items`, which is queries x places."""
        features: dict[str, np.ndarray] = {}
        smooth, direct = np.full(items.shape, _FILLER, np.float32), np.zeros(items.shape, np.float32)
        for signal in self.signals.values():
            scores = signal.scores(histories, items)
            features |= scores.features
            if scores.smooth is not None:
                smooth += scores.smooth
            if scores.direct is not None:
                direct += scores.direct
        smooth += np.maximum(direct, 0)
        features["retrieval"] = np.log(smooth + 1e-9)
        return Candidates(items, smooth * filled, features)

    def _popular(self, size: int, excluded: SparseRows, weight: float) -> Product:
        """Enough popular items to fill every list."""
        return Product(
            for_everyone(len(excluded), weight),
            self._by_popularity,
            size + int(excluded.sizes.max(initial=0)),
        )


def among(items: np.ndarray, sets: SparseRows) -> np.ndarray:
    """Queries x places: whether each of `items` is in its query's row of `sets`."""
    return np.isin(pair_keys(np.arange(len(sets))[:, None], items), sets.keys())
