"""Items for a history, in two stages: a rough score picks a shortlist, and the ranker orders it."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from topickin.data.bag_of_words import inverse_frequencies, tfidf, word_bags
from topickin.data.corpus import Corpus
from topickin.data.sparse_rows import SparseRows
from topickin.data.top_k import best_places
from topickin.lda.inference import fold_in, pad_topics
from topickin.lda.posterior import Estimate, item_probabilities, mixtures
from topickin.recommend.fitted import Evidence, Reranker
from topickin.recommend.reranker import Candidates, probabilities
from topickin.recommend.scanning import (
    RIDGE,
    SHARE,
    SIGNALS,
    TEXT,
    TOPIC,
    WALK,
    listed_probabilities,
    shortlist,
)
from topickin.simd import aligned_zeros

CANDIDATES = 100
RIDGE_FEATURE = 3

_LEAST_TASTE = 0.004  # a smaller share of a user's mixture is counted as prior
_PRIOR_KEPT = 0.25  # the prior speaks for popular items, which crowd the top of a list without its help
_SMOOTHING_KEPT = 0.1  # of beta's part, so that a chain which finds no link counts against an item
_PASSED_OVER = 0.15  # an exponent: someone who lacks a popular item has often seen it and declined


class Recommender:
    """With no `evidence`, one chain scores `sum_k p(k | history) p(item | k)`, and several must agree."""

    def __init__(
        self, corpus: Corpus, chains: Sequence[Estimate], item_users: np.ndarray, evidence: Evidence | None
    ) -> None:
        self._items = len(item_users)
        self._alphas = [chain.priors.alpha for chain in chains]
        self._item_fits = [pad_topics(item_probabilities(corpus, chain, item_users)) for chain in chains]
        lines = []
        for fit, alpha in zip(self._item_fits, self._alphas, strict=True):
            by_topic = fit[:, : len(alpha)].T
            lines += [
                by_topic,
                (by_topic * (alpha / alpha.sum()).astype(np.float32)[:, None]).sum(axis=0)[None],
            ]
        self._topic_items = pad_topics(np.concatenate(lines))
        self._log_popularity = np.log((item_users + 0.5) / max(1, item_users.sum())).astype(np.float32)
        self._texts = self._word_items = None
        self.evidence = evidence
        if corpus.is_collective:
            bags = word_bags(corpus)
            self._texts = tfidf(bags, inverse_frequencies(bags))
            self._word_items = self._texts.transposed()
            # Of a new item, only its text can say how popular it will be.
            appeal = self._texts.matvec(
                self._texts.scaled(item_users / max(1, item_users.sum())).column_sums()
            )
            self._traits = np.array(
                [item_users == 0, np.log(appeal + 1e-4), np.log1p(bags.sizes)], np.float32
            )

    def recommend(
        self,
        histories: SparseRows,
        n: int,
        reranker: Reranker | None,
        allowed: np.ndarray | None = None,
        owned: SparseRows | None = None,
    ) -> SparseRows:
        """Each history's best items. `owned` are the items to leave out, by default the history itself."""
        lists = self.candidates(histories, max(n, CANDIDATES), allowed, owned)
        if self.evidence is not None:
            scores = probabilities(lists, reranker)
        else:
            scores = lists.retrieval_score if len(self._alphas) == 1 else self._agreed(histories, lists)
        return best_places(lists.items, scores, n, self._items)

    def candidates(
        self, histories: SparseRows, size: int, allowed: np.ndarray | None, owned: SparseRows | None
    ) -> Candidates:
        size, width = min(size, self._items), self._topic_items.shape[1]
        nothing = SparseRows.empty(max(self._items, len(histories)), self._items)
        evidence = self.evidence or Evidence(nothing, nothing.values, nothing)
        words = word_items = nothing
        if self.evidence is not None and self._word_items is not None:
            words, word_items = self._word_profiles(histories), self._word_items
        items = np.zeros((len(histories), size), np.uint32)
        signals = np.zeros((SIGNALS + 1, *items.shape), np.float32)
        shortlist(
            histories.arrays, (histories if owned is None else owned).arrays,
            self._user_topics(histories).arrays, self._topic_items,
            evidence.walk.arrays, evidence.share, evidence.ridge.arrays, words.arrays, word_items.arrays,
            pad_topics(np.ones(self._items) if allowed is None else allowed),
            aligned_zeros(((SIGNALS + 1) * width,), np.float32), np.empty(size, np.int64), items, signals,
        )  # fmt: skip
        return Candidates(items, signals[-1], self._features(histories, items, signals))

    def topic_terms(self, history: SparseRows, items: np.ndarray) -> np.ndarray:
        """Items x topics: what each topic of the first chain adds to the items' scores for one history."""
        alpha = self._alphas[0]
        return (fold_in(history, self._item_fits[0], alpha) + alpha) * self._item_fits[0][items, : len(alpha)]

    def item_terms(self, history: SparseRows, items: np.ndarray) -> np.ndarray:
        """Items x the history's items: the rough score that each of the latter would give alone."""
        if not len(items):
            return np.zeros((0, len(history.columns)))
        allowed = np.zeros(self._items, bool)
        allowed[items] = True
        lists = self.candidates(SparseRows.singles(history.columns, self._items), len(items), allowed, None)
        return np.array([(lists.retrieval_score * (lists.items == item)).sum(axis=1) for item in items])

    def _agreed(self, histories: SparseRows, lists: Candidates) -> np.ndarray:
        """The geometric mean of the chains' scores. Each groups items its own way, so it is finer."""
        logs, scores = np.zeros_like(lists.retrieval_score), np.empty_like(lists.retrieval_score)
        chains = zip(self._folded(histories), self._alphas, self._item_fits, self._floors, strict=True)
        for counts, alpha, fit, floor in chains:
            mixed = pad_topics(mixtures(counts, _PRIOR_KEPT * alpha))
            listed_probabilities(mixed, fit, lists.items, scores)
            logs += np.log(scores - (1 - _SMOOTHING_KEPT) * (mixed * floor).sum(axis=1, keepdims=True))
        agreed = np.exp(logs / len(self._alphas) - _PASSED_OVER * self._log_popularity[lists.items])
        return probabilities(lists._replace(retrieval_score=agreed * (lists.retrieval_score > 0)), None)

    @cached_property
    def _floors(self) -> list[np.ndarray]:
        """For each chain, what each topic gives to an item that it has never drawn."""
        return [fit.min(axis=0) for fit in self._item_fits]

    def _folded(self, histories: SparseRows) -> Iterator[np.ndarray]:
        """For each chain, the histories' topic counts."""
        # Weights say which of a user's items count most, not how sure the user's taste is.
        means = histories.row_sums() / np.maximum(histories.sizes, 1)
        histories = histories.with_values(histories.values / means.repeat(histories.sizes))
        for fit, alpha in zip(self._item_fits, self._alphas, strict=True):
            yield fold_in(histories, fit, alpha)

    def _user_topics(self, histories: SparseRows) -> SparseRows:
        """Each history's weights on the lines of `_topic_items`: a chain's topics, then its prior."""
        parts = []
        for counts, alpha in zip(self._folded(histories), self._alphas, strict=True):
            shares = counts / (counts.sum(axis=1, keepdims=True) + np.float32(alpha.sum()))
            shares *= shares > min(_LEAST_TASTE, 0.5 / len(alpha))
            parts += [shares, 1 - shares.sum(axis=1, keepdims=True)]
        user_topics = SparseRows.from_dense(np.hstack(parts))
        return user_topics.with_values(user_topics.values / len(self._alphas))

    def _word_profiles(self, histories: SparseRows) -> SparseRows:
        assert self._texts is not None
        texts = self._texts.take(histories.columns)
        return SparseRows.summed(
            texts.indptr[histories.indptr], texts.columns, texts.values, texts.width
        ).unit_rows()

    def _features(self, histories: SparseRows, items: np.ndarray, signals: np.ndarray) -> np.ndarray:
        lengths = np.maximum(histories.sizes, 1)
        usual_popularity = histories.with_values(self._log_popularity[histories.columns]).row_sums() / lengths
        features = [
            np.log(signals[TOPIC] + 1e-9),
            np.log(signals[WALK] + 1e-4),
            np.log(signals[SHARE] + 1e-2),
            signals[RIDGE],
            signals[RIDGE] / (np.abs(signals[RIDGE]) + 0.05),
            np.log(signals[-1] + 1e-9),
            self._log_popularity[items],
            np.log(lengths)[:, None],
            usual_popularity[:, None],
        ]
        if self._texts is not None:
            features += [signals[TEXT], np.log(signals[TEXT] + 1e-2), *self._traits[:, items]]
        return np.array(np.broadcast_arrays(*features), np.float32)
