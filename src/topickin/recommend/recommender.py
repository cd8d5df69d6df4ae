"""Items for a history, in two stages: the signals give candidates, and a reranker orders them."""

from collections.abc import Iterator
from typing import NamedTuple, cast

import numpy as np

from topickin.data.arrays import pieces
from topickin.data.interactions import Interactions
from topickin.data.sparse_rows import SparseRows
from topickin.data.top_k import LEAST_SCORE
from topickin.recommend.candidates import POOL, Candidates, Retriever, among
from topickin.recommend.cooccurrence import as_rows
from topickin.recommend.fitted import FittedRecommender, Task
from topickin.recommend.histories import Histories
from topickin.recommend.products import concatenated_rows
from topickin.recommend.reranker import Network
from topickin.recommend.signals.base import TopicModel
from topickin.recommend.signals.topics import Topics

_PLACES_AT_ONCE = 25_000  # so that their features stay in the CPU's cache
_ROWS_AT_ONCE = 2**17
_POOL_GROWTH = 4
_LARGEST_CORRECTION = 30


class Reasons(NamedTuple):
    topics: np.ndarray
    """Items x topics: what each topic of the first chain adds to an item's score."""
    because: np.ndarray
    """Items x the history's rows: the retrieval score that each row would give alone."""
    notes: list[list[tuple[str, int]]]
    """For each item, the signals' remarks. Each has the item that its `{}` stands for, or -1."""


class Recommender:
    """Without `fitted`, the topics alone score the items."""

    def __init__(self, model: TopicModel, fitted: FittedRecommender | None) -> None:
        self._retriever = Retriever(fitted, model)
        self._topics = cast(Topics, self._retriever.signals[Topics.name])
        self._is_alone, self._chains = fitted is None, len(model.chains)
        fitted = fitted or FittedRecommender(())
        rerankers = {
            "users": fitted.for_users,
            "also": fitted.for_also,
            "repeats": fitted.for_repeats or fitted.for_users,
        }
        self._networks = {task: Network(reranker) for task, reranker in rerankers.items() if reranker}

    def recommend(
        self,
        asked: Interactions,
        n: int,
        task: Task,
        allowed: np.ndarray | None = None,
        owned: SparseRows | None = None,
    ) -> SparseRows:
        """Queries x items: each history's best `n`, best first. `owned` has further items to leave out.

        A list starts with the reranked pool. A longer one goes on with ever larger pools, each reranked by
        itself, so its start never depends on `n`.
        """
        n, ends = min(n, asked.item_count), [POOL]
        while ends[-1] < n:
            ends.append(ends[-1] * _POOL_GROWTH)
        excluded, is_known = _excluded(asked, task, owned), asked.sizes > 0
        if not is_known.any():
            return self._retriever.popular_lists(n, excluded, allowed)
        if not is_known.all():
            known, unknown = np.flatnonzero(is_known), np.flatnonzero(~is_known)
            lists = [
                self.recommend(asked.take(known), n, task, allowed, excluded.take(known)),
                self._retriever.popular_lists(n, excluded.take(unknown), allowed),
            ]
            return SparseRows.stacked(lists).take(np.argsort(np.r_[known, unknown]))
        return SparseRows.stacked(
            self._ranked(histories, n, ends, task, allowed, its_excluded)
            for histories, its_excluded in _batches(asked, excluded, ends[-1])
        )

    def scores(
        self, asked: Interactions, items: np.ndarray, task: Task, owned: SparseRows | None = None
    ) -> np.ndarray:
        """Queries x `items`: each one's share of the chance to be taken next. 0 where it is left out."""
        parts = [np.zeros((0, len(items)), np.float32)]
        if not len(asked) or not len(items):
            return np.zeros((len(asked), len(items)), np.float32)
        for histories, excluded in _batches(asked, _excluded(asked, task, owned), len(items)):
            listed = np.tile(items.astype(np.uint32), (len(histories), 1))
            filled = ~among(listed, excluded)
            scores = self._scores(histories, self._retriever.describe(histories, listed, filled), task, None)
            unknown = histories.log.sizes == 0
            scores[unknown] = self._retriever.popular[items] * filled[unknown]
            parts.append(scores)
        return np.concatenate(parts)

    def reasons(self, asked: Interactions, items: np.ndarray) -> Reasons:
        """Why `items` suit one history. The cost is linear in their number and in the history's length."""
        history, items = Histories(asked), items.astype(np.uint32)
        rows = Interactions.singles(asked.items, asked.item_count)
        notes: list[list[tuple[str, int]]] = [[] for _ in items]
        for signal in self._retriever.signals.values():
            for place, remark, other in signal.remarks(history, items):
                notes[place].append((remark, other))
        because = [np.zeros((0, len(items)), np.float32)]
        if len(items) and len(rows):
            for singles, _ in _batches(rows, SparseRows.empty(len(rows), 0), len(items)):
                because.append(
                    self._retriever.describe(singles, np.tile(items, (len(singles), 1))).retrieval_score
                )
        return Reasons(self._topics.terms(history, items), np.concatenate(because).T, notes)

    def history_keys(self, asked: Interactions) -> np.ndarray:
        """A number for each history of one row, or of two that weigh the same. The others get -1.

        Histories with the same number get the same list.
        """
        keys, short = np.full(len(asked), -1), np.flatnonzero((asked.sizes == 1) | (asked.sizes == 2))
        first, last = asked.indptr[short], asked.indptr[short + 1] - 1
        found = (
            (asked.items[first].astype(np.int64) * asked.item_count + asked.items[last]) * 2 + last - first
        )
        if asked.times is not None:
            found = found * 2 + (asked.times[first] == asked.times[last])
        histories = Histories(asked.take(short))
        for signal in self._retriever.signals.values():
            kinds, count = signal.kinds(histories)
            found = found * count + kinds
        keys[short] = (
            found
            if asked.weights is None
            else np.where(asked.weights[first] == asked.weights[last], found, -1)
        )
        return keys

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
        scores = self._scores(histories, candidates, task, POOL)
        # A key holds the score's bits, inverted, and then the item: sorting puts the best first.
        keys = (~scores.view(np.uint32)).astype(np.uint64) << np.uint64(32) | candidates.items
        for first, end in zip([0, *ends], ends, strict=False):
            keys[:, first:end].sort(axis=1)
        keys = keys[:, :n]
        scores = (~keys >> np.uint64(32)).astype(np.uint32).view(np.float32)
        if n > POOL:
            scores = np.minimum.accumulate(scores, axis=1)
        return as_rows(keys.astype(np.uint32), scores, scores > 0, excluded.width)

    def _scores(
        self, histories: Histories, candidates: Candidates, task: Task, pool: int | None
    ) -> np.ndarray:
        """Queries x places: each item's share of the chance that the first `pool` places have together."""
        scores, filled = candidates.retrieval_score, candidates.retrieval_score > 0
        if task in self._networks:
            corrections = self._networks[task].corrections(candidates)
            corrections -= corrections[:, :pool].max(axis=1, keepdims=True)
            scores = scores * np.exp(
                np.maximum(np.minimum(corrections, _LARGEST_CORRECTION), -_LARGEST_CORRECTION)
            )
        elif self._is_alone and self._chains == 1:
            return scores  # plain LDA's probabilities
        elif self._is_alone:
            scores = self._topics.agreement(histories, candidates.items) * filled
        totals = np.maximum(scores[:, :pool].sum(axis=1, keepdims=True), LEAST_SCORE)
        return np.maximum(scores / totals, LEAST_SCORE) * filled


def _excluded(asked: Interactions, task: Task, owned: SparseRows | None) -> SparseRows:
    """Queries x items: what the lists leave out. An item may stand twice in a row."""
    if task == "repeats":
        return SparseRows.empty(len(asked), asked.item_count) if owned is None else owned
    return asked.rows() if owned is None else concatenated_rows(asked.rows(), owned)


def _batches(
    asked: Interactions, excluded: SparseRows, places: int
) -> Iterator[tuple[Histories, SparseRows]]:
    """A few queries at a time, if each has so many places."""
    size = max(1, _PLACES_AT_ONCE // places)
    if len(asked) <= size:
        yield Histories(asked), excluded
    else:
        for rows in pieces(asked.indptr, _ROWS_AT_ONCE, size):
            yield Histories(asked.take(rows)), excluded.take(rows)
