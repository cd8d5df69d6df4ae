"""Documents as word counts, and their TF-IDF vectors."""

import numpy as np

from topickin.data.arrays import count_ids
from topickin.data.corpus import Corpus, user_token_count
from topickin.data.scattered import by_pieces
from topickin.data.sparse_rows import SparseRows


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
