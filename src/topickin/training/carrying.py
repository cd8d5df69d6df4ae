"""Carrying a model's chains over to a revised corpus, whose words and documents may be numbered anew."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from topickin.data.arrays import count_ids, starts_of
from topickin.data.corpus import Corpus, ItemTable, user_token_count
from topickin.data.sparse_rows import SparseRows
from topickin.data.subsets import keep_documents
from topickin.data.updating.merging import NEW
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
        if corpus.is_collective:
            totals = document_weights(corpus, weights, None)
            return replace(estimate, document_counts=counts(chain.document_counts, sources, owners, totals))
        touched = (sources < 0) | (corpus.lengths != self.old.lengths[sources])
        touched[owners] = True
        tokens = touched.repeat(corpus.lengths)
        (fresh,) = averaging.text_counts(
            keep_documents(replace(corpus, items=ItemTable()), touched),
            None if weights is None else weights[tokens],
            [replace(estimate, assignments=assignments[tokens])],
        )
        return replace(estimate, document_counts=spliced(chain.document_counts, sources, touched, fresh))

    def averaged(self, before: Estimate, after: Estimate, memory: float) -> Estimate:
        """`with_memory` of `before`, but for the words that lost a token: a removed row leaves no trace."""
        return with_memory(after, rows_at(before.word_counts, self._intact_word_sources), memory)

    @cached_property
    def _word_sources(self) -> np.ndarray:
        return word_sources(self.old, self.new)

    @cached_property
    def _intact_word_sources(self) -> np.ndarray:
        lost = np.ones(len(self.old.words), bool)
        lost[np.delete(self.origins, self.added)] = False
        damaged = self.old.words[lost].astype(int) - user_token_count(self.old)
        return np.where(np.isin(self._word_sources, damaged), -1, self._word_sources)

    @cached_property
    def _document_sources(self) -> np.ndarray:
        return id_sources(self.old.documents, self.new.documents)


def with_memory(chain: Estimate, past: SparseRows, memory: float) -> Estimate:
    """The chain with up to the share `memory` of each word's counts from `past`. The totals stay.

    The old mean counts are many more samples of nearly the same topics, so they take noise away.
    """
    totals = chain.word_counts.row_sums()
    kept = memory * np.minimum(totals, past.row_sums())
    counts = _added(_with_totals(chain.word_counts, totals - kept), _with_totals(past, kept))
    return replace(chain, word_counts=counts)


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
