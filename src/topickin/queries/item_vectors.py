"""The vectors by which items are compared, each table built when a query first needs it."""

import numpy as np

from topickin.data.bag_of_words import inverse_frequencies, lead_bags, tfidf, weighted_rows, word_bags
from topickin.data.sparse_rows import SparseRows
from topickin.data.top_k import row_shares
from topickin.queries.topic_tables import edited_counts
from topickin.queries.view import View, derived
from topickin.similarity.neighbours import Neighbours, profiles, topic_focus


@derived()
def neighbour_index(view: View) -> Neighbours:
    """The nearest-neighbour index behind `similar(by="alike")`. It follows the edits of the topics."""
    fitted = view.trained.similarity
    if fitted.item_shares is None:
        rows = profiles(
            _item_counts(view), fitted.shrinkage if view.corpus.is_log else 0.0, chain_focus(view)
        )
    else:
        rows = profiles([edited_counts(view, chain, own) for chain, own in enumerate(fitted.item_shares)])
    return Neighbours(rows, compared_texts(view) if fitted.text_weight else None, fitted.text_weight)


@derived()
def compared_texts(view: View) -> SparseRows:
    """Items x words: the unit rows whose cosine `alike` adds. A word counts less for its hidden topics."""
    weights = view.trained.similarity.word_weights
    rows = text_vectors(view) if weights is None else weighted_rows(lead_bags(view.corpus), weights)
    return without_hidden(view, rows).unit_rows() if view.trained.edits.hidden else rows


def without_hidden(view: View, rows: SparseRows) -> SparseRows:
    """Rows x words, with each word scaled by the share of it that is in no hidden topic."""
    if not view.trained.edits.hidden:
        return rows
    return rows.with_values(rows.values * _visible_shares(view)[rows.columns])


@derived()
def _visible_shares(view: View) -> np.ndarray:
    return edited_counts(view, 0, row_shares(view.trained.chains[0].word_counts)).row_sums()


@derived()
def chain_focus(view: View) -> list[np.ndarray] | None:
    """For each chain, how much its topics count in `alike`. A log has no boilerplate to discount."""
    return None if view.corpus.is_log else [topic_focus(counts) for counts in _item_counts(view)]


def _item_counts(view: View) -> list[SparseRows]:
    return [
        edited_counts(view, number, chain.item_counts) for number, chain in enumerate(view.trained.chains)
    ]


@derived()
def percent_rows(view: View) -> tuple[SparseRows, SparseRows]:
    """Each item's topic shares in the last sample, in percent: items x topics, and topics x items."""
    counts = edited_counts(view, 0, view.trained.item_sample)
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
def _bags(view: View) -> SparseRows:
    return word_bags(view.corpus)
