"""The vectors by which items are compared, each table built when a query first needs it."""

import numpy as np

from topickin.data.bag_of_words import inverse_frequencies, tfidf, word_bags
from topickin.data.sparse_rows import SparseRows
from topickin.queries.view import View, derived
from topickin.similarity.neighbours import Neighbours, profiles, topic_focus

_SHRINKAGE = 3.0  # pseudo-counts, in rows of the log: the mixture of an item with few users is noisy


@derived()
def neighbour_index(view: View) -> Neighbours:
    """The nearest-neighbour index behind `similar(by="alike")`."""
    trained = view.trained
    shrinkage, text_weight = _SHRINKAGE if view.corpus.is_log else 0.0, trained.similarity.text_weight
    counts = [chain.item_counts for chain in trained.chains]
    texts = text_vectors(view) if text_weight else None
    return Neighbours(profiles(counts, shrinkage, chain_focus(view)), texts, text_weight)


@derived()
def chain_focus(view: View) -> list[np.ndarray] | None:
    """For each chain, how much its topics count in `alike`. A log has no boilerplate to discount."""
    if view.corpus.is_log:
        return None
    return [topic_focus(chain.item_counts) for chain in view.trained.chains]


@derived()
def percent_rows(view: View) -> tuple[SparseRows, SparseRows]:
    """Each item's topic shares in the last sample, in percent: items x topics, and topics x items."""
    counts = view.trained.item_sample
    rows = counts.scaled(100 / np.maximum(counts.row_sums(), 1e-30))
    return rows, rows.transposed()


@derived()
def word_idf(view: View) -> np.ndarray:
    """Each word's inverse document frequency."""
    return inverse_frequencies(_bags(view))


@derived()
def text_vectors(view: View) -> SparseRows:
    """Items x words: TF-IDF rows of unit length."""
    return tfidf(_bags(view), word_idf(view))


@derived()
def word_norms(view: View) -> np.ndarray:
    """The length of each column of `text_vectors`."""
    texts = text_vectors(view)
    return np.sqrt(np.maximum(texts.with_values(texts.values**2).column_sums(), 1e-30))


@derived()
def _bags(view: View) -> SparseRows:
    return word_bags(view.corpus)
