"""Carrying a model's chains over to a revised corpus, whose words and documents may be numbered anew."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from topickin.data.arrays import count_ids, starts_of
from topickin.data.corpus import Corpus, ItemTable, user_token_count
from topickin.data.sparse_rows import SparseRows
from topickin.data.subsets import keep_documents, keep_tokens
from topickin.data.updating.merging import NEW
from topickin.data.vocabulary import users_per_item
from topickin.data.weighting import document_weights
from topickin.lda import averaging
from topickin.lda.posterior import Estimate
from topickin.lda.warm_start import MISSING, sample_missing
from topickin.topics.matching import id_sources, rows_at, word_sources

_SAMPLES = 15


@dataclass(frozen=True, eq=False)
class Carrier:
    """Takes chains of the corpus `old` to `new`."""

    old: Corpus
    new: Corpus
    origins: np.ndarray
    """For each token of `new`, its position in `old`, or `NEW`."""

    @cached_property
    def added(self) -> np.ndarray:
        """The positions of the new tokens."""
        return np.flatnonzero(self.origins == NEW)

    @property
    def changed(self) -> int:
        """How many tokens came or went."""
        return 2 * len(self.added) + len(self.old.words) - len(self.new.words)

    def assignments(self, chain: Estimate) -> np.ndarray:
        """Each token's topic in the chain, or `MISSING`."""
        assert chain.assignments is not None
        partial = chain.assignments.view(np.int16).take(self.origins)
        partial[self.added] = MISSING
        return partial

    def extended(self, chain: Estimate, weights: np.ndarray | None, seed: int, sweeps: int) -> Estimate:
        """The chain with the new tokens sampled and counted. All others keep their topics."""
        corpus, topics, partial = self.new, len(chain.priors.alpha), self.assignments(chain)
        draws = list(sample_missing(corpus, weights, partial, chain.priors, seed, sweeps))
        samples = np.stack(draws[: sweeps // 3 : -max(1, sweeps * 2 // 3 // _SAMPLES)], axis=1)
        partial[self.added] = samples[:, 0]
        assignments = partial.view(np.uint16)
        shares = (
            np.ones(len(samples), np.float32) if weights is None else weights[self.added]
        ) / samples.shape[1]

        def counts(old: SparseRows, sources: np.ndarray, rows: np.ndarray, totals: np.ndarray) -> SparseRows:
            order = np.argsort(rows, kind="stable")
            order = order[rows[order] >= 0]
            starts = starts_of(np.bincount(rows[order], minlength=len(sources))) * samples.shape[1]
            more = SparseRows.summed(
                starts, samples[order].ravel(), shares[order].repeat(samples.shape[1]), topics
            )
            return _added(_with_totals(rows_at(old, sources), totals - more.row_sums()), more)

        first = user_token_count(corpus)
        word_totals = count_ids(corpus.words, corpus.modality_starts[-1], weights)[first:]
        words = counts(
            chain.word_counts, self._word_sources, corpus.words[self.added].astype(int) - first, word_totals
        )
        estimate = Estimate(chain.priors, words, None, assignments)
        if chain.document_counts is None:
            return estimate
        sources, owners = self._document_sources, np.searchsorted(corpus.indptr, self.added, "right") - 1
        touched = (sources < 0) | (corpus.lengths != self.old.lengths[sources])
        touched[owners] = True
        if not corpus.is_collective:
            folded = folded_in(corpus, weights, estimate, touched)
            return replace(estimate, document_counts=spliced(chain.document_counts, sources, touched, folded))
        documents = counts(chain.document_counts, sources, owners, document_weights(corpus, weights, None))
        return self._refolded(replace(estimate, document_counts=documents), weights, touched)

    def averaged(
        self, before: Estimate, after: Estimate, weights: np.ndarray | None, memory: float
    ) -> Estimate:
        """`after` with some `memory` of `before`. Words and items that lost a token have none of it."""
        lost_words = self.old.words[self._lost].astype(int) - user_token_count(self.old)
        past = rows_at(before.word_counts, _without(self._word_sources, lost_words))
        after = replace(after, word_counts=with_memory(after.word_counts, past, memory))
        if not self.new.is_collective:
            return after
        lost_items = np.searchsorted(self.old.indptr, self._lost, "right") - 1
        past = rows_at(before.item_counts, _without(self._document_sources, lost_items))
        after = replace(after, document_counts=with_memory(after.item_counts, past, memory))
        return self._refolded(after, weights, np.ones(len(self.new.documents), bool))

    def _refolded(self, chain: Estimate, weights: np.ndarray | None, among: np.ndarray) -> Estimate:
        """Fold in those of some items that have no user: their few, heavy words are slow to change topic."""
        items = among & (self._item_users == 0)
        if not items.any():
            return chain
        folded = folded_in(self.new, weights, chain, items)
        return replace(
            chain, document_counts=spliced(chain.item_counts, np.arange(len(items)), items, folded)
        )

    @cached_property
    def _item_users(self) -> np.ndarray:
        return users_per_item(self.new)

    @cached_property
    def _lost(self) -> np.ndarray:
        """The positions in `old` of the tokens that went."""
        lost = np.ones(len(self.old.words), bool)
        lost[np.delete(self.origins, self.added)] = False
        return np.flatnonzero(lost)

    @cached_property
    def _word_sources(self) -> np.ndarray:
        return word_sources(self.old, self.new)

    @cached_property
    def _document_sources(self) -> np.ndarray:
        return id_sources(self.old.documents, self.new.documents)


def folded_in(corpus: Corpus, weights: np.ndarray | None, chain: Estimate, chosen: np.ndarray) -> SparseRows:
    """The topic counts of the `chosen` documents, from their words alone."""
    assert chain.assignments is not None
    bare = replace(corpus, items=ItemTable())
    texts, tokens = keep_documents(bare, chosen), np.flatnonzero(chosen.repeat(corpus.lengths))
    is_word = texts.words >= user_token_count(corpus)
    texts, tokens = keep_tokens(texts, is_word), tokens[is_word]
    chains = [replace(chain, assignments=chain.assignments[tokens])]
    return averaging.text_counts(texts, None if weights is None else weights[tokens], chains)[0]


def with_memory(counts: SparseRows, past: SparseRows, memory: float) -> SparseRows:
    """The counts with up to the share `memory` of each row from `past`. The totals stay.

    The old mean counts are many more samples of nearly the same topics, so they take noise away.
    """
    totals = counts.row_sums()
    kept = memory * np.minimum(totals, past.row_sums())
    return _added(_with_totals(counts, totals - kept), _with_totals(past, kept))


def _without(sources: np.ndarray, gone: np.ndarray) -> np.ndarray:
    return np.where(np.isin(sources, gone), -1, sources)


def _with_totals(counts: SparseRows, totals: np.ndarray) -> SparseRows:
    scaled = counts.scaled(np.maximum(totals, 0) / np.maximum(counts.row_sums(), 1e-30))
    return scaled.keep(scaled.values > 1e-6)


def _added(first: SparseRows, second: SparseRows) -> SparseRows:
    touched = second.sizes > 0
    both = SparseRows.side_by_side([counts.take(np.flatnonzero(touched)) for counts in (first, second)])
    sums = SparseRows.summed(both.indptr, both.columns % first.width, both.values, first.width)
    return spliced(first, np.arange(len(first)), touched, sums)


def spliced(old: SparseRows, sources: np.ndarray, touched: np.ndarray, fresh: SparseRows) -> SparseRows:
    """The rows of `old` at `sources`, but where `touched` is true, those of `fresh` in turn."""
    rows = np.where(touched, len(old) + touched.cumsum() - 1, sources)
    both = SparseRows.stacked([old, fresh])
    return both if np.array_equal(rows, np.arange(len(both))) else both.take(rows)
