"""Documents as word counts, and their TF-IDF vectors."""

import numpy as np

from topickin.data.arrays import count_ids
from topickin.data.corpus import Corpus, user_token_count
from topickin.data.scattered import by_pieces
from topickin.data.sparse_rows import SparseRows

_LEAD_BONUS, _LEAD_WORDS = 20, 3
"""The first word's bonus, in tokens, and the place at which half of it is left."""


@by_pieces()
def word_bags(corpus: Corpus, weights: np.ndarray | None = None) -> SparseRows:
    """Documents x words: counts, or summed `weights`, for every modality but users."""
    first, end = user_token_count(corpus), int(corpus.modality_starts[-1])
    bags = SparseRows.summed(corpus.indptr, corpus.words, weights, end)
    if not first:
        return bags
    bags = bags.keep(bags.columns >= first)
    return SparseRows(bags.indptr, bags.columns - np.uint32(first), bags.values, end - first)


def inverse_frequencies(bags: SparseRows) -> np.ndarray:
    """Each word's inverse document frequency."""
    return smoothed_idf(count_ids(bags.columns, bags.width), len(bags))


def smoothed_idf(frequencies: np.ndarray, documents: int) -> np.ndarray:
    """Inverse document frequencies, from the number of documents that hold each word."""
    return np.log((1 + documents) / (1 + frequencies)).astype(np.float32) + 1


def tfidf(bags: SparseRows, idf: np.ndarray) -> SparseRows:
    """TF-IDF rows of unit length, with sublinear term frequencies."""
    return bags.with_values((1 + np.log(bags.values)) * idf[bags.columns]).unit_rows()


def lead_bags(corpus: Corpus) -> SparseRows:
    """`word_bags` of a corpus of texts, in which opening words count more: they tend to name the subject."""
    has_order = [modality.text is not None and not modality.text.separator for modality in corpus.modalities]
    places = np.arange(len(corpus.words)) - corpus.indptr[:-1].repeat(corpus.lengths)
    bonus = _LEAD_BONUS * _LEAD_WORDS / (_LEAD_WORDS + places.astype(np.float32))
    return word_bags(corpus, 1 + bonus * np.repeat(has_order, np.diff(corpus.modality_starts))[corpus.words])


def weighted_rows(bags: SparseRows, word_weights: np.ndarray) -> SparseRows:
    """Like `tfidf`, for `lead_bags`."""
    return bags.with_values(np.sqrt(bags.values) * word_weights[bags.columns]).unit_rows()
