"""From a finished run to the counts that a model keeps."""

import numpy as np

from topickin.corpus.arrays import count_ids, pieces
from topickin.corpus.corpus import Corpus, Weighting
from topickin.corpus.frequency import word_frequencies
from topickin.corpus.sparse_rows import SparseRows
from topickin.corpus.weighting import pair_weighting, token_weights
from topickin.model.estimates import word_bags, word_probabilities
from topickin.model.trained import Estimate, first_public_word
from topickin.parallel import run_all
from topickin.ranking.alike import LEAST_SHARE
from topickin.sampler.counting import tally
from topickin.sampler.folding import fold_in, widen
from topickin.sampler.grid import choose_unit, in_units
from topickin.training.run import State

_MOST_FOLDED_TOPICS = 256  # folding in is dense, so with more topics it would cost more than the sampling did


def estimate_chains(
    corpus: Corpus,
    weights: np.ndarray | None,
    state: State,
    assignments: tuple[np.ndarray, ...],
    unit: float,
    threads: int,
) -> tuple[Estimate, ...]:
    """Each chain's mean counts. The state's sums are used up."""
    assert state.word_sums is not None
    topics, scale = state.word_sums.shape[-1], np.float32(state.samples * unit)
    folds = (
        not corpus.is_log and not corpus.is_collective and state.sweep > 0 and topics <= _MOST_FOLDED_TOPICS
    )
    bags = word_bags(corpus, weights) if folds else None
    estimates = []
    for chain, priors in enumerate(state.priors):
        words, documents = _means(state.word_sums[chain], scale), None
        if state.document_sums is not None:
            documents = _means(state.document_sums[chain], scale)
        elif bags is not None:
            fit = widen(word_probabilities(corpus, words, priors.beta))
            documents = _folded(bags, fit, priors.alpha, threads)
        elif not corpus.is_log:
            documents = item_counts(corpus, weights, assignments[chain], topics)
        estimates.append(Estimate(priors, words, documents, assignments[chain]))
    state.word_sums = state.document_sums = None
    return tuple(estimates)


def item_counts(
    corpus: Corpus, weights: np.ndarray | None, assignments: np.ndarray, topics: int
) -> SparseRows:
    """Items x topics in one sample."""
    if not corpus.is_log:
        return SparseRows.summed(corpus.starts, assignments, weights, topics)
    unit, table = choose_unit(weights), np.zeros((len(corpus.item_ids), topics), np.int32)
    tally(corpus.words, assignments, None if weights is None else in_units(weights, unit), table)
    return _means(table, np.float32(unit))


def count_item_users(corpus: Corpus) -> np.ndarray | None:
    if corpus.is_log:
        return word_frequencies(corpus)[0].copy()
    if not corpus.is_collective:
        return None
    bags = SparseRows.summed(corpus.starts, corpus.words, None, int(corpus.kind_starts[-1]))
    return bags.keep(bags.columns < first_public_word(corpus)).sizes


def measure_word_scales(
    corpus: Corpus, weights: np.ndarray | None, weighting: Weighting
) -> np.ndarray | None:
    """The part of a token's weight that depends on the whole corpus, for unseen documents to share."""
    if weights is None:
        return None
    words, own = int(corpus.kind_starts[-1]), token_weights(corpus, pair_weighting(weighting), False)
    scaled, plain = count_ids(corpus.words, words, weights), count_ids(corpus.words, words, own)
    scales = np.divide(scaled, plain, out=np.ones(words), where=plain > 0)
    if (scales == 1).all():
        return None
    return scales[first_public_word(corpus) :].astype(np.float32)


def _means(sums: np.ndarray, scale: np.float32) -> SparseRows:
    rows = SparseRows.from_dense(sums)
    return rows.with_values(rows.values / scale)


def _folded(bags: SparseRows, fit: np.ndarray, alpha: np.ndarray, threads: int) -> SparseRows:
    def fold(rows: slice) -> SparseRows:
        return SparseRows.from_dense(fold_in(bags.take(rows), fit, alpha), LEAST_SHARE)

    return SparseRows.stacked(run_all(fold, pieces(bags.starts, 20_000, 5_000), threads))
