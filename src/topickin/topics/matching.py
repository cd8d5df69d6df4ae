"""Matching the words and the topics of two models, which need not have seen the same data."""

import numpy as np

from topickin.data.corpus import Corpus, word_rows
from topickin.data.id_map import IdMap
from topickin.data.sparse_rows import SparseRows

SAME_TOPIC = 0.5
"""The similarity from which two topics count as one."""


def id_sources(old: IdMap, new: IdMap, exact: bool = False) -> np.ndarray:
    """The position in `old` of each of `new`, or -1."""
    if new.packed.startswith(old.packed):  # as after an update, which then needs no look-up
        return np.r_[np.arange(len(old)), np.full(len(new) - len(old), -1)]
    return old.positions(new, exact)


def word_sources(old: Corpus, new: Corpus) -> np.ndarray:
    """For each row of a words x topics table of `new`, the row of the same word in one of `old`, or -1."""
    old_rows, sources = word_rows(old), []
    for modality in (new.modalities[at] for at in word_rows(new)):
        matches = [at for at in old_rows if old.modalities[at].role == modality.role]
        if len(matches) > 1 or len(word_rows(new)) > 1:
            matches = [at for at in matches if old.modalities[at].name == modality.name]
        found = np.full(len(modality.vocabulary), -1)
        if matches:
            found = id_sources(old.modalities[matches[0]].vocabulary, modality.vocabulary, not new.is_log)
            found[found >= 0] += old_rows[matches[0]].start
        sources.append(found)
    return np.concatenate(sources)


def rows_at(counts: SparseRows, sources: np.ndarray) -> SparseRows:
    """The rows of `counts` at `sources`; an empty one for -1."""
    return SparseRows(np.r_[counts.indptr, counts.indptr[-1]], *counts.arrays[1:], counts.width).take(sources)


def topic_similarities(old: SparseRows, new: SparseRows, sources: np.ndarray) -> np.ndarray:
    """Old topics x new topics, from two words x topics tables: the Hellinger affinity, from 0 to 1."""
    old, new = rows_at(root_distributions(old), sources), root_distributions(new)
    return (old.to_scipy().T @ new.to_scipy()).toarray().clip(max=1)


def root_distributions(counts: SparseRows) -> SparseRows:
    """Words x topics: the square roots of p(word | topic), whose products are Hellinger affinities."""
    totals = np.maximum(counts.column_sums(), 1e-30)
    return counts.with_values(np.sqrt(counts.values / totals[counts.columns]))


def match_topics(similarities: np.ndarray) -> np.ndarray:
    """For each old topic, its new one or -1: the one-to-one matching with the most similarity."""
    from scipy.optimize import linear_sum_assignment

    close = np.where(similarities >= SAME_TOPIC, similarities, 0)
    olds, news = linear_sum_assignment(close, maximize=True)
    new_of_old = np.full(len(similarities), -1)
    new_of_old[olds] = np.where(close[olds, news] > 0, news, -1)
    return new_of_old
