"""Items for a history, in two stages: the signals give candidates, and a reranker orders them."""

from typing import Literal, cast

import numpy as np

from topickin.data.arrays import pieces, starts_of
from topickin.data.interactions import Interactions
from topickin.data.sparse_rows import SparseRows
from topickin.recommend.candidates import POOL, Candidates, Retriever
from topickin.recommend.fitted import FittedRecommender, FittedSignal
from topickin.recommend.histories import Histories
from topickin.recommend.reranker import Network
from topickin.recommend.signals.base import TopicModel
from topickin.recommend.signals.topics import Topics

Task = Literal["users", "also"]
"""The kind of query. Each has a reranker of its own."""

_PLACES_AT_ONCE = 25_000  # so that their features stay in the CPU's cache
_POOL_GROWTH = 4


class Recommender:
    """Without `fitted`, the topics alone score the items."""

    def __init__(self, model: TopicModel, fitted: FittedRecommender | None) -> None:
        self._retriever = Retriever(fitted.signals if fitted else [FittedSignal(Topics.name)], model)
        self._topics = cast(Topics, self._retriever.signals[Topics.name])
        self._is_alone, self._chains = fitted is None, len(model.chains)
        rerankers = {"users": fitted.for_users, "also": fitted.for_also} if fitted else {}
        self._networks = {task: Network(reranker) for task, reranker in rerankers.items() if reranker}

    def recommend(
        self,
        asked: Interactions,
        n: int,
        task: Task,
        allowed: np.ndarray | None = None,
        excluded: SparseRows | None = None,
    ) -> SparseRows:
        """Each history's best `n` items, best first. `excluded` is queries x items, by default the histories.

        A list starts with the reranked pool. A longer one goes on with larger pools, each reranked by itself,
        so its start never depends on `n`.
        """
        ends = [POOL]
        while ends[-1] < min(n, asked.item_count):
            ends.append(ends[-1] * _POOL_GROWTH)
        if excluded is None:
            excluded = SparseRows(
                asked.indptr, asked.items, np.ones(len(asked.items), np.float32), asked.item_count
            )
        step = max(1, _PLACES_AT_ONCE // ends[-1])
        if not len(asked):
            return SparseRows.empty(0, asked.item_count)
        if len(asked) <= step:
            return self._ranked(Histories(asked), n, ends, task, allowed, excluded)
        return SparseRows.stacked(
            self._ranked(Histories(asked.take(rows)), n, ends, task, allowed, excluded.take(rows))
            for rows in pieces(asked.indptr, 2**20, step)
        )

    def topic_terms(self, history: SparseRows, items: np.ndarray) -> np.ndarray:
        """Items x topics: what each topic of the first chain adds to the items' scores for one history."""
        return self._topics.terms(Histories(Interactions.from_matrix(history)), items)

    def item_terms(self, history: SparseRows, items: np.ndarray) -> np.ndarray:
        """Items x the history's items: the retrieval score that each of the latter would give alone."""
        if not len(items):
            return np.zeros((0, len(history.columns)))
        singles = Histories(Interactions.from_matrix(SparseRows.singles(history.columns, history.width)))
        return self._retriever.describe(singles, np.tile(items, (len(singles), 1))).retrieval_score.T

    def _ranked(
        self,
        histories: Histories,
        n: int,
        ends: list[int],
        task: Task,
        allowed: np.ndarray | None,
        excluded: SparseRows,
    ) -> SparseRows:
        candidates = self._retriever.candidates(histories, ends[-1], excluded, allowed)
        scores = self._scores(histories, candidates, task)
        if self._chains > 1 or not self._is_alone:  # one chain alone gives probabilities already
            scores = scores / np.maximum(scores[:, :POOL].sum(axis=1, keepdims=True), np.float32(1e-37))
        # A key holds the score's bits, inverted, and then the item: sorting puts the best first.
        keys = (~scores.view(np.uint32)).astype(np.uint64) << np.uint64(32) | candidates.items
        for first, end in zip([0, *ends], ends, strict=False):
            keys[:, first:end].sort(axis=1)
        items, scores = (
            keys[:, :n].astype(np.uint32),
            (~keys[:, :n] >> np.uint64(32)).astype(np.uint32).view(np.float32),
        )
        if n > POOL:
            scores = np.minimum.accumulate(scores, axis=1)
        filled = scores > 0
        return SparseRows(starts_of(filled.sum(axis=1)), items[filled], scores[filled], excluded.width)

    def _scores(self, histories: Histories, candidates: Candidates, task: Task) -> np.ndarray:
        if task in self._networks:
            corrections = self._networks[task].corrections(candidates)
            corrections -= corrections[:, :POOL].max(axis=1, keepdims=True)
            return candidates.retrieval_score * np.exp(np.maximum(np.minimum(corrections, 30), -30))
        if self._is_alone and self._chains > 1:
            return self._topics.agreement(histories, candidates.items) * (candidates.retrieval_score > 0)
        return candidates.retrieval_score
