"""Turn the samples of a finished run into the mean counts that a model keeps."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from topickin.data.arrays import pieces
from topickin.data.bag_of_words import word_bags
from topickin.data.corpus import Corpus, user_token_count
from topickin.data.scattered import added, by_pieces
from topickin.data.sparse_rows import SparseRows
from topickin.data.weighting import pair_weights, word_scales
from topickin.lda.gibbs.counting import tally
from topickin.lda.gibbs.grid import choose_unit, in_units
from topickin.lda.inference import fold_in, pad_topics
from topickin.lda.posterior import LEAST_SHARE, Estimate, word_probabilities
from topickin.lda.run import State
from topickin.parallel import run_all

_MOST_FOLDED_TOPICS = 256  # folding in is dense, so with more topics it would cost more than the sampling did
_TOPICS_OF_A_SHORT_TEXT = 32


def estimate_chains(
    corpus: Corpus,
    weights: np.ndarray | None,
    state: State,
    assignments: tuple[np.ndarray, ...],
    unit: float,
    threads: int,
) -> tuple[Estimate, ...]:
    """Each chain's `Estimate`, with the counts of texts."""
    chains = mean_counts(state, assignments, unit, threads)
    if corpus.is_log or corpus.is_collective:
        return chains
    counts = text_counts(corpus, weights, chains, threads, folds_in=state.sweep > 0)
    return tuple(replace(chain, document_counts=its) for chain, its in zip(chains, counts, strict=True))


def mean_counts(
    state: State, assignments: tuple[np.ndarray, ...], unit: float, threads: int
) -> tuple[Estimate, ...]:
    """Each chain's means of the sums in `state`. Those are released, to save memory."""
    scale = np.float32(state.samples * unit)

    def estimate(chain: int) -> Estimate:
        assert state.word_sums is not None
        documents = None if state.document_sums is None else _divided(state.document_sums[chain], scale)
        return Estimate(
            state.priors[chain], _divided(state.word_sums[chain], scale), documents, assignments[chain]
        )

    chains = tuple(run_all(estimate, range(len(assignments)), threads))
    state.word_sums = state.document_sums = None
    return chains


def text_counts(
    corpus: Corpus,
    weights: np.ndarray | None,
    chains: Sequence[Estimate],
    threads: int = 1,
    folds_in: bool = True,
) -> list[SparseRows]:
    """For each chain, the documents x topics counts of a corpus of plain texts.

    They are folded in under the chain's mean topics, which is less noisy than a sample. With very many
    topics, or without `folds_in`, they are those of the chain's assignments.
    """
    topics = len(chains[0].priors.alpha)
    if not folds_in or topics > _MOST_FOLDED_TOPICS:
        samples = [chain.assignments for chain in chains if chain.assignments is not None]
        return [_count_documents_by_topic(corpus, weights, sample, topics) for sample in samples]
    bags = word_bags(corpus, weights)
    return [
        _fold_in_documents(
            bags,
            word_probabilities(corpus, chain.word_counts, chain.priors.beta),
            chain.priors.alpha,
            threads,
        )
        for chain in chains
    ]


def item_counts(
    corpus: Corpus, weights: np.ndarray | None, assignments: np.ndarray, topics: int
) -> SparseRows:
    """The topic counts of one sample, items x topics, in units of weight."""
    if not corpus.is_log:
        return _count_documents_by_topic(corpus, weights, assignments, topics)
    unit = choose_unit(corpus, weights)
    counts = None if weights is None else in_units(weights, unit)
    return _divided(_count_words_by_topic(corpus, counts, assignments, topics), np.float32(unit))


def public_word_scales(corpus: Corpus) -> np.ndarray | None:
    """Each word's factor from TF-IDF and the balancing of modalities, without users; None if all are 1."""
    scales = word_scales(corpus, corpus.weighting, pair_weights(corpus, corpus.weighting))
    return None if scales is None else scales[user_token_count(corpus) :].copy()


def _divided(sums: np.ndarray, scale: np.float32) -> SparseRows:
    rows = SparseRows.from_dense(sums)
    return rows.with_values(rows.values / scale)


@by_pieces(SparseRows.stacked)
def _count_documents_by_topic(
    corpus: Corpus, weights: np.ndarray | None, assignments: np.ndarray, topics: int
) -> SparseRows:
    return SparseRows.summed(corpus.indptr, assignments, weights, topics)


@by_pieces(added)
def _count_words_by_topic(
    corpus: Corpus, counts: np.ndarray | None, assignments: np.ndarray, topics: int
) -> np.ndarray:
    table = np.zeros((corpus.modality_starts[-1], topics), np.int32)
    tally(corpus.words, assignments, counts, table)
    return table


@by_pieces(SparseRows.stacked)
def _fold_in_documents(bags: SparseRows, phi: np.ndarray, alpha: np.ndarray, threads: int) -> SparseRows:
    """Expected topic counts, documents x topics, without their negligible entries."""
    padded_phi = pad_topics(phi)

    def fold(rows: slice) -> SparseRows:
        batch = bags.take(rows)
        counts = fold_in(batch, padded_phi, alpha)
        if counts.shape[1] > _TOPICS_OF_A_SHORT_TEXT:  # flat mixtures would fill documents x topics
            short = batch.sizes < _TOPICS_OF_A_SHORT_TEXT
            ranked = np.argsort(-counts[short], kind="stable")
            counts[np.flatnonzero(short)[:, None], ranked[:, _TOPICS_OF_A_SHORT_TEXT:]] = 0
        return SparseRows.from_dense(counts, LEAST_SHARE)

    return SparseRows.stacked(run_all(fold, pieces(bags.indptr, 20_000, 5_000) or [slice(0)], threads))
