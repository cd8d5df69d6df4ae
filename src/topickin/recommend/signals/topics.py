"""The topics: `sum over k of p(k | history) * p(item | k)`, averaged over the chains."""

from functools import cached_property

import numpy as np

from topickin.compiling import kernel
from topickin.data.arrays import aligned_zeros
from topickin.data.interactions import Interactions
from topickin.data.sparse_rows import SparseRows
from topickin.data.top_k import best_entries
from topickin.data.top_k_kernels import add_sparse_row
from topickin.lda.inference import fold_rows, pad_topics
from topickin.lda.posterior import Estimate
from topickin.recommend.histories import Histories
from topickin.recommend.products import Product, dense_dots
from topickin.recommend.signals.base import FitOptions, Scores, Signal, Tables, TopicModel
from topickin.recommend.signals.popularity import log_popularity
from topickin.simd import at

_LEAST_SHARE = 0.004  # a smaller share of a user's mixture is counted as prior
_ITEMS_PER_TOPIC = 200
_RARE = 0.03  # of an average item's chance: below this a chain has found no link
_PRIOR_KEPT = 0.25  # the prior speaks for popular items, which crowd the top of a list without its help
_SMOOTHING_KEPT = 0.1  # so that a chain which finds no link counts against an item
_PASSED_OVER = 0.15  # an exponent: someone who lacks a popular item has often seen it and declined


class Topics(Signal):
    """Dense tables of items x topics would not fit a large catalogue, so `phi` is kept in two parts.

    For a chain with K topics, `p(item | k) = phi[item, k] + phi[item, K] * smoothing[k]`. The first part is
    sparse. `_phi` stacks the chains' tables.
    """

    name = "topics"

    @classmethod
    def fit(cls, log: Interactions, options: FitOptions) -> Tables:
        return {"ordered": log.times is not None}

    def __init__(self, tables: Tables, model: TopicModel) -> None:
        self.tables, self.model = tables, model
        self._phis, smoothings = zip(*(_sparse_phi(model, chain) for chain in model.chains), strict=True)
        self._phi, self._smoothing = SparseRows.stacked(self._phis), np.array(smoothings, np.float32)
        self._alpha = np.array([chain.priors.alpha for chain in model.chains], np.float32)
        self._alpha_sums = self._alpha.sum(axis=1, keepdims=True)
        self._prior = self._alpha / self._alpha_sums
        self._padded = pad_topics(self._alpha), pad_topics(self._smoothing)
        self._first_rows = np.arange(len(model.chains), dtype=np.uint32)[:, None] * len(model.item_users)
        self._rare = np.float32(_RARE / len(model.item_users))
        priors = np.c_[self._prior, (self._prior * self._smoothing).sum(axis=1)]
        self._marginals = np.array(list(map(SparseRows.matvec, self._phis, priors)), np.float32)
        self._topic_items = SparseRows.stacked(map(self._items_by_topic, range(len(model.chains))))
        del self._phis

    def proposals(self, histories: Histories) -> list[Product]:
        shares = histories.shared(self._main_shares).reshape(len(histories), -1)
        cells = np.flatnonzero(shares > 0)
        indptr = cells.searchsorted(np.arange(len(shares) + 1) * shares.shape[1])
        rows, weights = (cells % shares.shape[1]).astype(np.uint32), shares.take(cells) / len(self._alpha)
        return [
            Product(SparseRows(indptr, rows, weights, shares.shape[1]), self._topic_items, _ITEMS_PER_TOPIC)
        ]

    def scores(self, histories: Histories, items: np.ndarray) -> Scores:
        shares = histories.shared(self._main_shares)
        theta = shares[..., :-1] + shares[..., -1:] * self._prior
        by_chain, chains = self._by_chain(theta, items), len(self._alpha)
        chance = by_chain.sum(axis=1) / chains
        features = {
            "topics": np.log(chance + 1e-9),
            "topics_agreement": np.log(by_chain + self._rare).sum(axis=1) / chains,
        }
        if self.tables.get("ordered"):
            recent = self._by_chain(self._mean_mixtures(histories.recent), items).sum(axis=1) / chains
            features["topics_recent"] = np.log(recent + self._rare)
        return Scores(features, smooth=chance)

    def agreement(self, histories: Histories, items: np.ndarray) -> np.ndarray:
        """The geometric mean of the chains' scores. Each groups items its own way, so it is finer."""
        theta = histories.shared(self._counts) + np.float32(_PRIOR_KEPT) * self._alpha
        theta /= theta.sum(axis=2, keepdims=True)
        floors = (theta * self._floors).sum(axis=2, keepdims=True)
        logs = np.log(self._by_chain(theta, items) - np.float32(1 - _SMOOTHING_KEPT) * floors)
        return np.exp(logs.mean(axis=1) - self._damping.take(items))

    def terms(self, history: Histories, items: np.ndarray) -> np.ndarray:
        """Items x topics: what each topic of the first chain adds to the score of each, for one history."""
        phi = self._phi.take(items).dense()
        theta = history.shared(self._counts)[0, 0] + self._alpha[0]
        return theta * (phi[:, :-1] + phi[:, -1:] * self._smoothing[0])

    def _counts(self, histories: Histories) -> np.ndarray:
        """Queries x chains x topics: the histories' expected counts."""
        pairs = histories.pairs
        if histories.log.weights is None and len(pairs.columns) == len(histories.log.items):
            return self._folded(pairs)
        # Weights say which of a user's items count most, not how sure the user's taste is.
        return self._folded(pairs.scaled(histories.lengths / np.maximum(pairs.row_sums(), 1e-30)))

    def _main_shares(self, histories: Histories) -> np.ndarray:
        """Queries x chains x (topics + 1): each mixture's large shares, then the rest, for the prior."""
        counts = histories.shared(self._counts)
        shares = counts / (counts.sum(axis=2, keepdims=True) + self._alpha_sums)
        shares *= shares > min(_LEAST_SHARE, 0.5 / shares.shape[2])
        return np.concatenate([shares, 1 - shares.sum(axis=2, keepdims=True)], axis=2)

    def _folded(self, bags: SparseRows) -> np.ndarray:
        (chains, topics), width = self._alpha.shape, self._padded[0].shape[1]
        longest, rows = int(bags.sizes.max(initial=0)), len(bags) * chains
        room = aligned_zeros((rows + 2 * longest + 2, width), np.float32)
        counts, phi, shares = room[:rows], room[rows : rows + longest], room[rows + longest :]
        words, ends = np.arange(longest, dtype=np.uint32), np.zeros(2, np.int64)
        _fold_chains(*bags.arrays, *self._phi.arrays, *self._padded, words, ends, phi, shares, counts)
        return counts.reshape(len(bags), chains, width)[..., :topics]

    def _mean_mixtures(self, rows: SparseRows) -> np.ndarray:
        """Queries x chains x topics: the weighted mean of `p(topic | item)` over each query's items."""
        sums = np.zeros((len(rows), len(self._alpha), self._phi.width), np.float32)
        _add_rows(*rows.arrays, *self._phi.arrays, self._marginals, sums)
        return (sums[..., :-1] + sums[..., -1:] * self._smoothing) * self._prior

    def _by_chain(self, theta: np.ndarray, items: np.ndarray) -> np.ndarray:
        """Queries x chains x places: p(item) under mixtures of queries x chains x topics."""
        vectors = np.concatenate([theta, (theta * self._smoothing).sum(axis=2, keepdims=True)], axis=2)
        rows = items[:, None] + self._first_rows
        dots = dense_dots(vectors.reshape(-1, vectors.shape[2]), self._phi, rows.reshape(-1, rows.shape[2]))
        return dots.reshape(rows.shape)

    def _items_by_topic(self, chain: int) -> SparseRows:
        """(Topics + 1) x items, best first: each topic's items, then those of someone with no history."""
        by_topic = self._phis[chain].transposed()
        by_topic.values[by_topic.indptr[-2] :] = self._marginals[chain]
        return best_entries(by_topic, by_topic.width)

    @cached_property
    def _floors(self) -> np.ndarray:
        """Chains x topics: what each topic gives to an item that it has never drawn."""
        least = self._phi.values[self._phi.indptr[1:] - 1].reshape(len(self._alpha), -1).min(axis=1)
        return least[:, None] * self._smoothing

    @cached_property
    def _damping(self) -> np.ndarray:
        return np.float32(_PASSED_OVER) * log_popularity(self.model.item_users)


def _sparse_phi(model: TopicModel, chain: Estimate) -> tuple[SparseRows, np.ndarray]:
    """`lda.posterior.item_probabilities` as a table of items x (topics + 1), and each topic's smoothing."""
    counts = chain.item_counts
    if model.corpus.is_log:
        prior, scales = np.full(counts.width, chain.priors.beta[0]), np.ones(len(counts))
    else:
        prior = chain.priors.alpha / 10
        scales = np.maximum(model.item_users, 1) / (counts.row_sums() + prior.sum())
    counts = counts.scaled(scales)
    totals = counts.column_sums() + scales.sum() * prior
    last = SparseRows.singles(np.zeros(len(counts)), 1).with_values(scales)
    return SparseRows.side_by_side(
        [counts.with_values(counts.values / totals[counts.columns]), last]
    ), prior / totals


@kernel
def _add_rows(
    query_indptr: np.ndarray,
    items: np.ndarray,
    weights: np.ndarray,
    indptr: np.ndarray,
    topics: np.ndarray,
    values: np.ndarray,
    marginals: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add up each query's rows of `phi` in each chain, each over its item's marginal probability."""
    chains, item_count = marginals.shape
    for query in range(len(sums)):
        for chain in range(chains):
            target = at(sums, (query * chains + chain) * sums.shape[2])
            for entry in range(query_indptr[query], query_indptr[query + 1]):
                weight = weights[entry] / marginals[chain, items[entry]]
                add_sparse_row(target, indptr, topics, values, chain * item_count + items[entry], weight)


@kernel
def _fold_chains(
    bag_indptr: np.ndarray,
    items: np.ndarray,
    amounts: np.ndarray,
    indptr: np.ndarray,
    topics: np.ndarray,
    values: np.ndarray,
    alpha: np.ndarray,
    smoothing: np.ndarray,
    words: np.ndarray,
    ends: np.ndarray,
    phi: np.ndarray,
    shares: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Fold each bag into each chain, after writing the dense rows of its items to the scratch `phi`."""
    chains, width = alpha.shape
    item_count = (len(indptr) - 1) // chains
    for bag in range(len(bag_indptr) - 1):
        first, ends[1] = bag_indptr[bag], bag_indptr[bag + 1] - bag_indptr[bag]
        for chain in range(chains):
            for word in range(ends[1]):
                row = chain * item_count + items[first + word]
                last = indptr[row + 1] - 1
                scale = values[last]
                for topic in range(width):
                    phi[word, topic] = scale * smoothing[chain, topic]
                for cell in range(indptr[row], last):
                    phi[word, topics[cell]] += values[cell]
            result = bag * chains + chain
            fold_rows(ends, words, amounts[first:], phi, alpha[chain], shares, counts[result : result + 1])
